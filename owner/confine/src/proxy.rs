//! The HTTP proxy that is a confined command's only way to the network.
//!
//! It looks a name up, checks that every address is public, and connects to those very addresses.
//! If the daemon itself has to use a proxy, the request is passed on to that one.

use std::io;
use std::time::Duration;

use adom_log::LogError;
use adom_os::network::{connect_to_any, is_public, resolve};
use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional_with_sizes};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::obstacle::{Obstacle, Obstacles};

const MAX_CONNECTIONS: usize = 256;
const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 128;
const COPY_BUFFER_BYTES: usize = 64 << 10;
/// The limit on reading a request's head, and again on connecting to the server.
const TIMEOUT: Duration = Duration::from_secs(30);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);
const HTTP_PORT: u16 = 80;
/// The headers that are meant for this proxy, and are not passed on.
const HOP_HEADERS: &[&str] = &["connection", "proxy-authorization", "proxy-connection"];

const TUNNEL_IS_OPEN: &[u8] = b"HTTP/1.1 200 Connection established\r\n\r\n";
const NOT_PUBLIC: &[u8] = b"HTTP/1.1 403 Confined commands reach only public addresses\r\n\
                            Content-Length: 0\r\nConnection: close\r\n\r\n";
const UNREACHABLE: &[u8] =
    b"HTTP/1.1 502 Cannot reach that host\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

/// The first request on a connection.
struct ProxyRequest {
    method: String,
    /// The whole address, or for `CONNECT` just a host and a port.
    target: Uri,
    host: String,
    port: u16,
    /// The header lines to pass on, each with its line end.
    headers: Vec<u8>,
    /// What the client has sent after the head.
    early_bytes: Vec<u8>,
}

/// Serves the command's proxy until the returned set is dropped.
pub fn start(listener: std::net::TcpListener, obstacles: &Obstacles) -> io::Result<JoinSet<()>> {
    let mut tasks = JoinSet::new();
    if Handle::try_current().is_ok() {
        listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(listener)?;
        tasks.spawn(serve(listener, obstacles.clone()));
    }
    Ok(tasks)
}

/// Serves `listener` until this future is dropped, which also ends every connection.
async fn serve(listener: TcpListener, obstacles: Obstacles) {
    let mut connections = JoinSet::new();
    loop {
        let has_room = connections.len() < MAX_CONNECTIONS;
        let accepted = tokio::select! {
            Some(_finished) = connections.join_next() => continue,
            accepted = listener.accept(), if has_room => accepted,
        };
        let Some((client, _)) = accepted.or_debug("cannot accept a command's connection") else {
            sleep(ACCEPT_RETRY_DELAY).await;
            continue;
        };

        let obstacles = obstacles.clone();
        connections.spawn(async move {
            let served = serve_connection(client, &obstacles).await;
            served.or_debug("a confined command's connection failed");
        });
    }
}

async fn serve_connection(mut client: TcpStream, obstacles: &Obstacles) -> io::Result<()> {
    let request = timeout(TIMEOUT, read_request(&mut client)).await??;
    let upstream = request.upstream_proxy();
    let mut server = match timeout(TIMEOUT, connect(&request, upstream.as_ref())).await {
        Ok(Ok(Some(server))) => server,
        Ok(Ok(None)) => {
            obstacles.add(Obstacle::LocalAddress(format!("{}:{}", request.host, request.port)));
            return client.write_all(NOT_PUBLIC).await;
        }
        Ok(Err(_)) | Err(_) => return client.write_all(UNREACHABLE).await,
    };

    if request.is_tunnel() && upstream.is_none() {
        client.write_all(TUNNEL_IS_OPEN).await?;
    } else {
        server.write_all(&request.head_for(upstream.as_ref())).await?;
    }
    server.write_all(&request.early_bytes).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    copy_bidirectional_with_sizes(&mut client, &mut server, COPY_BUFFER_BYTES, COPY_BUFFER_BYTES)
        .await?;
    Ok(())
}

/// Connects to the request's server, or to `upstream`. Returns `None` if the server is not public.
async fn connect(
    request: &ProxyRequest,
    upstream: Option<&Intercept>,
) -> io::Result<Option<TcpStream>> {
    let addresses = match resolve(&request.host, request.port).await {
        Ok(addresses) => addresses,
        // A network that has a proxy often cannot look up the internet's names by itself.
        Err(_) if upstream.is_some() && request.host.contains('.') => Vec::new(),
        Err(cause) => return Err(cause),
    };
    if !addresses.iter().all(is_public) {
        return Ok(None);
    }

    let Some(upstream) = upstream else {
        return connect_to_any(addresses).await.map(Some);
    };
    let proxy = upstream.uri();
    let port = proxy.port_u16().unwrap_or(HTTP_PORT);
    let proxy_addresses = resolve(proxy.host().unwrap_or_default(), port).await?;
    connect_to_any(proxy_addresses).await.map(Some)
}

async fn read_request(client: &mut TcpStream) -> io::Result<ProxyRequest> {
    let mut received = Vec::new();
    while received.len() < MAX_HEAD_BYTES {
        let count = client.read_buf(&mut received).await?;
        if count == 0 {
            break;
        }
        if let Some(request) = ProxyRequest::parse(&received)? {
            return Ok(request);
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}

impl ProxyRequest {
    /// Parses the start of a connection. Returns `None` if the head is not yet whole.
    fn parse(received: &[u8]) -> io::Result<Option<Self>> {
        let mut header_slots = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Request::new(&mut header_slots);
        let status = head.parse(received).map_err(io::Error::other)?;
        let httparse::Status::Complete(head_length) = status else { return Ok(None) };

        let target: Uri = head.path.unwrap_or_default().parse().map_err(io::Error::other)?;
        let host = target.host().ok_or(io::ErrorKind::InvalidData)?.to_owned();
        let mut headers = Vec::new();
        for header in head.headers.iter() {
            if !HOP_HEADERS.contains(&header.name.to_lowercase().as_str()) {
                headers.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
        }
        Ok(Some(Self {
            method: head.method.unwrap_or_default().to_owned(),
            port: target.port_u16().unwrap_or(HTTP_PORT),
            target,
            host,
            headers,
            early_bytes: received[head_length..].to_vec(),
        }))
    }

    fn is_tunnel(&self) -> bool {
        self.method == "CONNECT"
    }

    /// Finds the proxy that the daemon's environment names for this request's server.
    fn upstream_proxy(&self) -> Option<Intercept> {
        let scheme = if self.is_tunnel() { "https" } else { "http" };
        let server = format!("{scheme}://{}:{}", self.host, self.port);
        Matcher::from_env().intercept(&server.parse().ok()?)
    }

    /// Writes the head that is sent on, either to `upstream` or to the server itself.
    fn head_for(&self, upstream: Option<&Intercept>) -> Vec<u8> {
        let target = match (upstream, self.target.path_and_query()) {
            (None, Some(path)) => path.to_string(),
            _ => self.target.to_string(),
        };
        let mut head = format!("{} {target} HTTP/1.1\r\n", self.method).into_bytes();
        head.extend(&self.headers);
        if let Some(credentials) = upstream.and_then(Intercept::basic_auth) {
            head.extend([b"Proxy-Authorization: ", credentials.as_bytes(), b"\r\n"].concat());
        }
        // Only a connection's first request is checked, so it has to be the last too.
        if !self.is_tunnel() {
            head.extend(b"Connection: close\r\n");
        }
        head.extend(b"\r\n");
        head
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_plain_request_goes_to_its_server_without_what_was_meant_for_the_proxy() {
        let received = b"POST http://example.com:81/a?b HTTP/1.1\r\nHost: example.com:81\r\n\
                         Proxy-Connection: keep-alive\r\n\r\nbody";

        let request = ProxyRequest::parse(received).unwrap().unwrap();

        assert_eq!((request.host.as_str(), request.port), ("example.com", 81));
        let head = String::from_utf8(request.head_for(None)).unwrap();
        assert_eq!(head, "POST /a?b HTTP/1.1\r\nHost: example.com:81\r\nConnection: close\r\n\r\n");
        assert_eq!(request.early_bytes, b"body");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_tunnels_request_is_incomplete_until_its_blank_line(
            host in "[a-z]{1,8}\\.[a-z]{2,3}|\\[::1\\]",
            port in 1..=u16::MAX,
            missing_bytes in 1..20usize,
        ) {
            let head = format!("CONNECT {host}:{port} HTTP/1.1\r\n\r\n").into_bytes();

            let partial = ProxyRequest::parse(&head[..head.len() - missing_bytes]).unwrap();
            prop_assert!(partial.is_none());
            let whole = ProxyRequest::parse(&head).unwrap().unwrap();
            prop_assert_eq!((whole.host, whole.port), (host, port));
        }
    }
}
