//! A bridge's route to the loopback ports of an agent's machine.
//!
//! The browser uses it to open a page that the agent serves on its own `localhost`. The relay
//! decides whether each connection is allowed.
//!
//! A *route* is a port here and a secret. A bridge connects to that port, and sends the secret and
//! then, as two big-endian bytes, the port that it wants on the agent's machine.

use std::collections::HashMap;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use adom_link::tunnel::forward;
use adom_log::LogError;
use adom_protocol::bridge::AgentLoopback;
use adom_protocol::tunnel::LOOPBACK;
use adom_protocol::{Error, Result, secret};
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};

use super::links::Links;
use super::table::Tunnels;
use crate::gate::Gate;
use crate::principal::Principal;
use crate::support::wait::wait_at_most;

/// Binding this port gets any free one from the system.
const ANY_PORT: u16 = 0;
/// How long a connection has to send its secret and the port that it wants.
const HEADER_TIMEOUT: Duration = Duration::from_secs(5);
/// An accept that fails, as when no file descriptor is left, is tried again after this long.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// The route to each relay's machine, which is opened on first use and then stays open.
pub struct AgentLoopbacks {
    routes: Mutex<HashMap<Principal, AgentLoopback>>,
    links: Arc<Links>,
    gate: Arc<Gate>,
}

impl AgentLoopbacks {
    /// Makes an empty set of routes, which will use the same links as `tunnels`.
    pub fn new(tunnels: &Tunnels, gate: Arc<Gate>) -> Self {
        Self { routes: Mutex::default(), links: tunnels.links.clone(), gate }
    }

    /// Returns the route to the machine of the relay that is this principal.
    pub async fn route_to(self: &Arc<Self>, principal: Principal) -> Result<AgentLoopback> {
        if !matches!(principal, Principal::Relay(_)) {
            let message = "This call did not come through a relay, so its machine is the desktop.";
            return Err(Error::invalid(message).hint("Leave out `from`."));
        }
        // A bind cannot be awaited under the lock, so the port is bound first. If the route turns
        // out to exist already, this listener is simply dropped.
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, ANY_PORT)).await?;
        let port = listener.local_addr()?.port();

        let mut routes = self.routes.lock();
        if let Some(route) = routes.get(&principal) {
            return Ok(route.clone());
        }
        let route = AgentLoopback { port, secret: secret::random_hex::<16>() };
        routes.insert(principal, route.clone());
        tokio::spawn(self.clone().accept_all(listener, principal, route.secret.clone()));
        Ok(route)
    }

    /// Says whether a route listens on this loopback port.
    pub(super) fn listens_on(&self, port: u16) -> bool {
        self.routes.lock().values().any(|route| route.port == port)
    }

    async fn accept_all(
        self: Arc<Self>,
        listener: TcpListener,
        principal: Principal,
        secret: String,
    ) {
        loop {
            let accepted = listener.accept().await;
            match accepted.or_debug("cannot accept a connection to an agent's loopback") {
                Some((stream, _peer)) => {
                    tokio::spawn(self.clone().carry(stream, principal, secret.clone()));
                }
                None => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
            }
        }
    }

    /// Forwards one connection to the agent's machine, if it starts with the route's secret.
    async fn carry(self: Arc<Self>, mut stream: TcpStream, principal: Principal, secret: String) {
        let header = wait_at_most(HEADER_TIMEOUT, read_header(&mut stream, &secret)).await;
        let Some(Ok(port)) = header else {
            tracing::debug!("a connection to an agent's loopback lacked its secret");
            return;
        };
        // During a pause `forward` is given no link, which makes it refuse the connection.
        let link = if self.gate.is_paused() {
            None
        } else {
            self.links.get(principal)
        };
        // The relay takes this prefix and a port, in place of a tunnel's id, to mean that port on
        // its own loopback.
        let tunnel_id = format!("{LOOPBACK}{port}");
        forward(stream, link, tunnel_id).await;
    }
}

/// Checks the secret at the start of a connection, and returns the port that follows it.
async fn read_header(stream: &mut TcpStream, expected_secret: &str) -> io::Result<u16> {
    let mut given_secret = vec![0; expected_secret.len()];
    stream.read_exact(&mut given_secret).await?;
    let port = stream.read_u16().await?;
    if !secret::matches(&given_secret, expected_secret) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(port)
}
