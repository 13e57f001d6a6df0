//! The SOCKS proxy through which an isolated browser makes every connection.
//!
//! An *isolated* browser is one that the bridge launched, as opposed to the owner's everyday one.
//! Its [`Guard`] holds the rules that the proxy applies.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::{Cx, Result};
use adom_log::LogError;
use adom_os::network::{connect_to_any, is_public, resolve};
use adom_protocol::bridge::{AgentLoopback, GetAgentLoopback};
use tokio::io::{AsyncWriteExt, BufReader, copy_bidirectional_with_sizes, copy_buf};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::guard::{Guard, Side};
use super::loopback::is_loopback_host;
use super::own_pages::forward_requests;
use super::socks::{self, Destination};

const MAX_CONNECTIONS: usize = 1000;
const COPY_BUFFER_BYTES: usize = 64 << 10;
/// The limit on reading the browser's request, and again on connecting to the server.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// Starts a proxy on a free loopback port. It runs until the returned guard is closed.
pub async fn start_proxy(cx: &Cx, localhost: Side) -> Result<Arc<Guard>> {
    let agent_loopback = match localhost {
        Side::Agent => Some(cx.send(GetAgentLoopback {}).await?),
        Side::Desktop => None,
    };
    let any_free_port = 0;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, any_free_port)).await?;
    let port = listener.local_addr()?.port();

    let guard = Arc::new(Guard::new(cx.host.clone(), port, agent_loopback));
    tokio::spawn(accept_connections(guard.clone(), listener));
    Ok(guard)
}

async fn accept_connections(guard: Arc<Guard>, listener: TcpListener) {
    let mut connections = JoinSet::new();
    loop {
        let has_room = connections.len() < MAX_CONNECTIONS;
        let accepted = tokio::select! {
            () = guard.closed.wait() => return,
            Some(_finished) = connections.join_next() => continue,
            accepted = listener.accept(), if has_room => accepted,
        };
        let Some((client, _)) = accepted.or_debug("cannot accept a browser's connection") else {
            sleep(ACCEPT_RETRY_DELAY).await;
            continue;
        };

        let guard = guard.clone();
        connections.spawn(async move {
            serve(&guard, client).await.or_debug("a proxied connection failed");
        });
    }
}

/// Serves one connection of the browser, until either end closes it.
async fn serve(guard: &Guard, mut client: TcpStream) -> io::Result<()> {
    client.set_nodelay(true)?;
    let destination = timeout(CONNECT_TIMEOUT, socks::read_request(&mut client)).await??;
    // The browser's own background requests are sent to a host that ends in `.invalid`. They are
    // refused, and are not reported to the agent.
    if destination.host.ends_with(".invalid") {
        return socks::reply_failed(&mut client).await;
    }

    let address = format!("{}:{}", destination.host, destination.port);
    guard.activity.record_host(&address);
    let connected = match timeout(CONNECT_TIMEOUT, connect(guard, &client, &destination)).await {
        Ok(connected) => connected,
        Err(elapsed) => Err(elapsed.into()),
    };
    let mut server = match connected {
        Ok(server) => server,
        Err(cause) => {
            guard.activity.record_failure(&address, cause);
            return socks::reply_failed(&mut client).await;
        }
    };

    socks::reply_connected(&mut client).await?;
    server.set_nodelay(true)?;
    if route_to_agent(guard, &destination).is_some() {
        let outcome = carry_own_pages_requests(&mut client, &mut server).await;
        // The refusal is recorded before the connection closes, so that the call can report it.
        if let Err(cause) = &outcome
            && cause.kind() == io::ErrorKind::PermissionDenied
        {
            guard.activity.record_failure(&address, cause);
        }
        return outcome;
    }
    copy_bidirectional_with_sizes(&mut client, &mut server, COPY_BUFFER_BYTES, COPY_BUFFER_BYTES)
        .await?;
    Ok(())
}

/// Carries a connection to the agent's machine, until it ends or a request on it is refused.
async fn carry_own_pages_requests(
    client: &mut TcpStream,
    server: &mut TcpStream,
) -> io::Result<()> {
    let (from_browser, mut to_browser) = client.split();
    let (from_server, mut to_server) = server.split();
    let mut from_browser = BufReader::with_capacity(COPY_BUFFER_BYTES, from_browser);
    let mut from_server = BufReader::with_capacity(COPY_BUFFER_BYTES, from_server);

    let responses = async {
        copy_buf(&mut from_server, &mut to_browser).await?;
        to_browser.shutdown().await
    };
    tokio::try_join!(forward_requests(&mut from_browser, &mut to_server), responses)?;
    Ok(())
}

/// Returns the route to the agent's machine, if that is where a destination is.
///
/// That is decided by the host's name, and not by its addresses, because any site can make its own
/// name resolve to a loopback address.
fn route_to_agent<'a>(guard: &'a Guard, destination: &Destination) -> Option<&'a AgentLoopback> {
    if is_loopback_host(&destination.host) {
        guard.agent_loopback.as_ref()
    } else {
        None
    }
}

/// Connects to the destination, if the guard's rules allow it.
async fn connect(
    guard: &Guard,
    client: &TcpStream,
    destination: &Destination,
) -> io::Result<TcpStream> {
    let addresses = resolve(&destination.host, destination.port).await?;
    let mut private = addresses.clone();
    private.retain(|address| !is_public(address));
    // Any user of this computer can connect to the proxy, but the owner's permission to reach
    // private addresses is only for the browser.
    if !private.is_empty() {
        require_same_user(client).await?;
    }

    if let Some(route) = route_to_agent(guard, destination) {
        return connect_to_agent(route, destination.port).await;
    }

    if !guard.has_allowed(&private) {
        return Err(refusal("it is not public; browser_navigate to it asks the owner"));
    }
    if guard.leads_to_own_port(&private).await {
        return Err(refusal("that port is Adom Bridge's own"));
    }
    connect_to_any(addresses).await
}

/// Refuses a client that another user of this computer runs.
///
/// A browser gives a SOCKS proxy no password, so the proxy can only check which user owns the
/// client's socket.
async fn require_same_user(client: &TcpStream) -> io::Result<()> {
    let peer = client.peer_addr()?;
    let local = client.local_addr()?;
    let lookup = tokio::task::spawn_blocking(move || adom_os::is_same_user(peer, local));
    let is_same_user = lookup.await??;
    if !is_same_user {
        return Err(refusal("another user asked for it"));
    }
    Ok(())
}

/// Connects to a loopback port of the agent's machine, by way of the daemon.
async fn connect_to_agent(route: &AgentLoopback, port: u16) -> io::Result<TcpStream> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, route.port)).await?;
    // The daemon expects its secret, and then the port to reach, before the browser's own bytes.
    let preamble = [route.secret.as_bytes(), &port.to_be_bytes()].concat();
    stream.write_all(&preamble).await?;
    Ok(stream)
}

fn refusal(reason: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, reason)
}
