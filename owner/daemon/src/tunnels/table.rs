//! Opening, finding and closing tunnels.

use std::net::SocketAddr;
use std::sync::Arc;

use adom_link::tunnel::{dial, listen, read_tunnel_id, refuse};
use adom_link::{Link, Stream};
use adom_protocol::tunnel::{Leg, TunnelId, TunnelView};
use adom_protocol::{Code, DIRECT_PORTS, Error, Result};
use parking_lot::Mutex;
use tokio::net::TcpListener;

use super::links::Links;
use super::tunnel::Tunnel;
use crate::principal::{Origin, Principal};

const MAX_PER_RELAY: usize = 64;
/// Binding this port gets any free one from the system.
const ANY_PORT: u16 = 0;

/// Which side of a tunnel listens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// The desktop listens, on this port if it is free.
    Forward { preferred_port: u16 },
    /// The relay listens, and the desktop dials the target.
    Reverse,
}

/// Every open tunnel.
#[derive(Default)]
pub struct Tunnels {
    open: Mutex<Vec<Arc<Tunnel>>>,
    pub(super) links: Arc<Links>,
    /// Held while a tunnel is being opened, so that two calls cannot both open one id.
    opening: tokio::sync::Mutex<()>,
}

impl Tunnels {
    /// Gives a relay's tunnels the link that has just come up.
    pub fn set_link(&self, principal: Principal, link: Link) {
        self.links.insert(principal, link);
    }

    /// Opens a tunnel to `target`, or returns the same tunnel if it is open already.
    pub async fn open(
        &self,
        origin: &Origin,
        id: TunnelId,
        target: String,
        direction: Direction,
    ) -> Result<Arc<Tunnel>> {
        let _opening = self.opening.lock().await;
        let relay_tunnels = self.find(|tunnel| tunnel.principal == origin.principal);
        if let Some(existing) = relay_tunnels.iter().find(|tunnel| tunnel.id == id) {
            let has_same_direction = existing.is_reverse() == (direction == Direction::Reverse);
            if existing.target != target || !has_same_direction {
                return Err(Error::invalid("That tunnelId is another tunnel's."));
            }
            return Ok(existing.clone());
        }
        if relay_tunnels.len() >= MAX_PER_RELAY {
            let message = format!("A relay may have {MAX_PER_RELAY} tunnels.");
            return Err(Error::new(Code::BUSY, message).hint("Close one first."));
        }

        let Direction::Forward { preferred_port } = direction else {
            let no_local_port = None;
            return Ok(self.add(Tunnel::new(origin, id, target, no_local_port)));
        };
        let listener = bind(preferred_port).await?;
        let port = listener.local_addr()?.port();
        let tunnel = self.add(Tunnel::new(origin, id, target, Some(port)));

        let listening = tunnel.clone();
        let links = self.links.clone();
        tokio::spawn(async move { listening.listen(&links, listener, port).await });
        Ok(tunnel)
    }

    fn add(&self, tunnel: Tunnel) -> Arc<Tunnel> {
        let tunnel = Arc::new(tunnel);
        self.open.lock().push(tunnel.clone());
        tunnel
    }

    /// Lists the tunnels that match, oldest first.
    pub fn find(&self, matches: impl Fn(&Tunnel) -> bool) -> Vec<Arc<Tunnel>> {
        let open = self.open.lock();
        open.iter().filter(|tunnel| matches(tunnel)).cloned().collect()
    }

    /// Closes the tunnels that match, with their connections, and returns them.
    pub fn close(&self, matches: impl Fn(&Tunnel) -> bool) -> Vec<Arc<Tunnel>> {
        let closed: Vec<_> = self.open.lock().extract_if(.., |tunnel| matches(tunnel)).collect();
        for tunnel in &closed {
            tunnel.end.close();
        }
        closed
    }

    /// Describes each tunnel for the owner, in one line.
    pub fn descriptions(&self) -> Vec<String> {
        self.open.lock().iter().map(|tunnel| tunnel.description()).collect()
    }

    /// Describes a tunnel for an agent.
    pub fn view(&self, tunnel: &Tunnel) -> TunnelView {
        tunnel.view(&self.links)
    }

    /// Says whether a tunnel listens on this loopback port.
    pub(super) fn listens_on(&self, port: u16) -> bool {
        self.open.lock().iter().any(|tunnel| tunnel.port == Some(port))
    }

    /// Serves a stream that a relay has opened for one connection through a reverse tunnel.
    ///
    /// The stream can name only a tunnel that was allowed for that relay. The tunnel's target is
    /// resolved afresh, and only the addresses for which `is_allowed` holds are dialled.
    pub async fn serve_stream(
        &self,
        principal: Principal,
        mut stream: Stream,
        is_allowed: impl Fn(SocketAddr) -> bool,
    ) {
        let requested_id = read_tunnel_id(&mut stream).await;
        let matching = self.find(|tunnel| {
            let has_requested_id = requested_id.as_ref() == Some(&tunnel.end.id);
            has_requested_id && tunnel.principal == principal && tunnel.is_reverse()
        });
        match matching.first() {
            Some(tunnel) => tunnel.end.serve(stream, dial(&tunnel.target, is_allowed)).await,
            None => refuse(stream, "the desktop has no such tunnel").await,
        }
    }
}

async fn bind(preferred_port: u16) -> Result<TcpListener> {
    // Local programs look for the direct API on its ports, and must not find an agent's server.
    let ports = [preferred_port, ANY_PORT]
        .into_iter()
        .filter(|port| !DIRECT_PORTS.contains(port));
    listen(ports).await.map_err(|cause| Leg::LocalBind.failed(cause))
}
