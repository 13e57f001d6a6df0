//! Listening on a tunnel's port, and connecting to the service that it leads to.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use adom_log::LogError;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use crate::backoff::Backoff;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const PROBE_ATTEMPTS: u32 = 4;
const PROBE_RETRY_DELAY: Duration = Duration::from_millis(700);
const FIRST_REBIND_DELAY: Duration = Duration::from_millis(100);
const MAX_REBIND_DELAY: Duration = Duration::from_secs(5);

/// Listens on loopback at the first of `ports` that is free, and checks that it can be reached.
pub async fn listen(ports: impl IntoIterator<Item = u16>) -> io::Result<TcpListener> {
    let mut last_error = io::ErrorKind::AddrNotAvailable.into();
    for port in ports {
        match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
            Ok(listener) => {
                timeout(CONNECT_TIMEOUT, check_reachable(&listener)).await??;
                return Ok(listener);
            }
            Err(error) => last_error = error,
        }
    }
    Err(last_error)
}

/// Makes one connection to `listener`, and accepts it.
async fn check_reachable(listener: &TcpListener) -> io::Result<()> {
    let address = listener.local_addr()?;
    tokio::try_join!(TcpStream::connect(address), listener.accept())?;
    Ok(())
}

/// Listens on a port that a tunnel had before, waiting for as long as something else holds it.
pub async fn listen_again(port: u16) -> TcpListener {
    let mut backoff = Backoff::new(FIRST_REBIND_DELAY, MAX_REBIND_DELAY);
    loop {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        match bound.or_debug("a tunnel's port is not free yet") {
            Some(listener) => return listener,
            None => sleep(backoff.next_delay()).await,
        }
    }
}

/// Fails unless the program at the other end of a loopback connection runs as our own user.
pub(super) async fn require_same_user(client: &TcpStream) -> io::Result<()> {
    let peer = client.peer_addr()?;
    let local = client.local_addr()?;
    let lookup = tokio::task::spawn_blocking(move || adom_os::is_same_user(peer, local));
    let is_same_user = lookup.await??;
    if !is_same_user {
        let message = "it is another user's, or was closed at once";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    Ok(())
}

/// Connects to `host_and_port`, but only if every address that it resolves to is allowed.
///
/// The daemon uses `is_allowed` to refuse its own ports. The relay allows every address.
pub async fn dial(
    host_and_port: &str,
    is_allowed: impl Fn(SocketAddr) -> bool,
) -> io::Result<TcpStream> {
    timeout(CONNECT_TIMEOUT, resolve_and_connect(host_and_port, is_allowed)).await?
}

async fn resolve_and_connect(
    host_and_port: &str,
    is_allowed: impl Fn(SocketAddr) -> bool,
) -> io::Result<TcpStream> {
    let addresses: Vec<_> = tokio::net::lookup_host(host_and_port).await?.collect();
    if !addresses.iter().copied().all(is_allowed) {
        let message = "that port is Adom Bridge's own";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    TcpStream::connect(addresses.as_slice()).await
}

/// Checks that a service listens at `host_and_port`, giving it a moment to finish starting.
pub async fn probe(host_and_port: &str, is_allowed: impl Fn(SocketAddr) -> bool) -> io::Result<()> {
    let mut attempt = 1;
    loop {
        let Err(error) = dial(host_and_port, &is_allowed).await else { return Ok(()) };
        let may_be_starting = error.kind() == io::ErrorKind::ConnectionRefused;
        let should_retry = may_be_starting && attempt < PROBE_ATTEMPTS;
        if !should_retry {
            return Err(error);
        }
        sleep(PROBE_RETRY_DELAY).await;
        attempt += 1;
    }
}
