//! The part of SOCKS 5 (RFC 1928) that a browser uses.

use std::io;
use std::net::IpAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

async fn bytes<const N: usize>(client: &mut TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    client.read_exact(&mut bytes).await.map(|_| bytes)
}

async fn counted(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await.map(|_| bytes)
}

/// The host and port that the client wants.
pub async fn request(client: &mut TcpStream) -> io::Result<(String, u16)> {
    let [5] = bytes(client).await? else { return Err(io::ErrorKind::InvalidData.into()) };
    counted(client).await?;
    client.write_all(&[5, 0]).await?;
    let host = match bytes(client).await? {
        [5, 1, _, 1] => IpAddr::from(bytes::<4>(client).await?).to_string(),
        [5, 1, _, 3] => String::from_utf8_lossy(&counted(client).await?).into_owned(),
        [5, 1, _, 4] => IpAddr::from(bytes::<16>(client).await?).to_string(),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    Ok((host, client.read_u16().await?))
}

pub async fn answer(client: &mut TcpStream, is_connected: bool) -> io::Result<()> {
    client
        .write_all(&[5, if is_connected { 0 } else { 1 }, 0, 1, 0, 0, 0, 0, 0, 0])
        .await
}
