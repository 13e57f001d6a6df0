//! The part of SOCKS 5 (RFC 1928) that a browser uses: connecting, with no authentication.

use std::io;
use std::net::IpAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const VERSION: u8 = 5;
const NO_AUTHENTICATION: u8 = 0;
const CONNECT_COMMAND: u8 = 1;
const RESERVED: u8 = 0;

const IPV4_ADDRESS: u8 = 1;
const DOMAIN_NAME: u8 = 3;
const IPV6_ADDRESS: u8 = 4;

const SUCCEEDED: u8 = 0;
const GENERAL_FAILURE: u8 = 1;

/// What a client asks to be connected to.
pub struct Destination {
    /// A domain name, or an IP address without brackets.
    pub host: String,
    pub port: u16,
}

/// Answers a client's greeting, and reads its request.
pub async fn read_request(client: &mut TcpStream) -> io::Result<Destination> {
    let version = client.read_u8().await?;
    if version != VERSION {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let _offered_methods = read_with_length(client).await?;
    client.write_all(&[VERSION, NO_AUTHENTICATION]).await?;

    let [version, command, _reserved, address_type] = read_array(client).await?;
    if version != VERSION || command != CONNECT_COMMAND {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let host = read_host(client, address_type).await?;
    let port = client.read_u16().await?;
    Ok(Destination { host, port })
}

/// Tells the client that it is connected. Its own data follows.
pub async fn reply_connected(client: &mut TcpStream) -> io::Result<()> {
    reply(client, SUCCEEDED).await
}

/// Tells the client that it will not be connected.
pub async fn reply_failed(client: &mut TcpStream) -> io::Result<()> {
    reply(client, GENERAL_FAILURE).await
}

async fn reply(client: &mut TcpStream, status: u8) -> io::Result<()> {
    // The zeros stand for the proxy's outgoing address and port, which a browser does not read.
    let reply = [VERSION, status, RESERVED, IPV4_ADDRESS, 0, 0, 0, 0, 0, 0];
    client.write_all(&reply).await
}

async fn read_host(client: &mut TcpStream, address_type: u8) -> io::Result<String> {
    match address_type {
        IPV4_ADDRESS => {
            let octets: [u8; 4] = read_array(client).await?;
            Ok(IpAddr::from(octets).to_string())
        }
        IPV6_ADDRESS => {
            let octets: [u8; 16] = read_array(client).await?;
            Ok(IpAddr::from(octets).to_string())
        }
        DOMAIN_NAME => {
            let name = read_with_length(client).await?;
            Ok(String::from_utf8_lossy(&name).into_owned())
        }
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

async fn read_array<const N: usize>(client: &mut TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}

/// Reads one byte that gives a length, and then that many bytes.
async fn read_with_length(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let length = client.read_u8().await?;
    let mut bytes = vec![0; usize::from(length)];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}
