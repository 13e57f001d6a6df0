//! The desktop's end of one tunnel.
//!
//! A forward tunnel listens on a port here, and leads to the agent's side. A *reverse* tunnel lets
//! the agent's side reach an address from here.

use std::sync::atomic::{AtomicBool, Ordering};

use adom_link::tunnel::{TunnelEnd, listen_again};
use adom_protocol::tunnel::{TunnelId, TunnelView};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::process::Child;

use super::links::Links;
use crate::principal::{Origin, Principal};

/// An open tunnel.
pub struct Tunnel {
    /// The relay that it belongs to.
    pub principal: Principal,
    /// The id that both of its ends know it by.
    pub id: TunnelId,
    /// The loopback port that it listens on here. A reverse tunnel has none.
    pub port: Option<u16>,
    /// The address that it leads to: on the agent's side, or on the desktop's side for a reverse
    /// tunnel.
    pub(super) target: String,
    /// What carries and counts its connections.
    pub(super) end: TunnelEnd,
    relay_name: String,
    is_listening: AtomicBool,
    /// The remote desktop client that was started on it.
    client: Mutex<Option<Child>>,
}

impl Tunnel {
    pub(super) fn new(origin: &Origin, id: TunnelId, target: String, port: Option<u16>) -> Self {
        Self {
            principal: origin.principal,
            id,
            port,
            target,
            end: TunnelEnd::new(id.to_string()),
            relay_name: origin.name.clone(),
            is_listening: AtomicBool::new(port.is_some()),
            client: Mutex::default(),
        }
    }

    /// Keeps the process of the client that uses the tunnel, to report whether it is still running.
    pub fn set_client(&self, client: Child) {
        *self.client.lock() = Some(client);
    }

    pub(super) fn is_reverse(&self) -> bool {
        self.port.is_none()
    }

    /// Describes the tunnel for the owner, in one line.
    pub(super) fn description(&self) -> String {
        let Self { target, relay_name, .. } = self;
        match self.port {
            Some(port) => format!("port {port} here leads to {target} at {relay_name}"),
            None => format!("{relay_name} may reach {target} from here"),
        }
    }

    /// Describes the tunnel for an agent.
    pub(super) fn view(&self, links: &Links) -> TunnelView {
        let is_listening = self.is_listening.load(Ordering::SeqCst);
        TunnelView {
            tunnel_id: self.id,
            to: self.target.clone(),
            reverse: self.is_reverse(),
            local_port: self.port,
            listening: if self.is_reverse() { None } else { Some(is_listening) },
            relay_connected: links.get(self.principal).is_some(),
            conn_count: self.end.connections(),
            client_alive: self.is_client_alive(),
            ..TunnelView::default()
        }
    }

    /// Says whether the remote desktop client is running, or returns `None` if none was started.
    fn is_client_alive(&self) -> Option<bool> {
        let exit = self.client.lock().as_mut()?.try_wait();
        let has_not_exited = matches!(exit, Ok(None));
        Some(has_not_exited)
    }

    /// Forwards the connections to `port` over the relay's link, until the tunnel is closed.
    pub(super) async fn listen(&self, links: &Links, listener: TcpListener, port: u16) {
        tokio::select! {
            () = self.keep_listening(links, listener, port) => {}
            () = self.end.closed() => {}
        }
    }

    async fn keep_listening(&self, links: &Links, mut listener: TcpListener, port: u16) {
        loop {
            if let Some(link) = links.get(self.principal) {
                self.is_listening.store(true, Ordering::SeqCst);
                tokio::select! {
                    // `accept` ends only when the tunnel is closed.
                    () = self.end.accept(&listener, || Some(link.clone())) => return,
                    _ = link.ended() => {}
                }
            }

            // The port is closed while the link is down, so that a client is refused and not left
            // hanging.
            self.is_listening.store(false, Ordering::SeqCst);
            drop(listener);
            links.wait_until_up(self.principal).await;
            listener = listen_again(port).await;
        }
    }
}
