//! The desktop's ends of tunnels. They outlive a link, but not the daemon.

mod loopback;
pub mod rdp;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use adom_link::tunnel::{self, End};
use adom_link::{Link, Stream};
use adom_protocol::tunnel::{Leg, TunnelId, TunnelView};
use adom_protocol::{Code, DIRECT_PORTS, Error, Result};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::principal::Origin;
use crate::{Daemon, Principal};

const MAX_PER_RELAY: usize = 64;

pub struct Tunnel {
    pub principal: Principal,
    pub id: TunnelId,
    relay: String,
    to: String,
    /// The port that it listens on here. A reverse tunnel has none.
    pub port: Option<u16>,
    end: End,
    is_listening: AtomicBool,
    pub client: Mutex<Option<tokio::process::Child>>,
}

#[derive(Default)]
pub struct Tunnels {
    open: Mutex<Vec<Arc<Tunnel>>>,
    links: watch::Sender<HashMap<Principal, Link>>,
    opening: tokio::sync::Mutex<()>,
    loopbacks: Mutex<HashMap<Principal, adom_protocol::bridge::AgentLoopback>>,
}

impl Daemon {
    pub(crate) fn tunnels(&self) -> Arc<Tunnels> {
        self.shared()
    }

    /// A reverse tunnel to one of these would let a relay call as `local`, or use another relay's tunnel.
    pub(crate) fn is_own_port(&self, address: SocketAddr) -> bool {
        let (ip, port) = (address.ip().to_canonical(), address.port());
        let is_listened_on = self.direct_port.get() == Some(&port)
            || self
                .tunnels()
                .open
                .lock()
                .iter()
                .any(|tunnel| tunnel.port == Some(port))
            || self.tunnels().loopbacks.lock().values().any(|door| door.port == port)
            || self.bridges.listen_on(port);
        (ip.is_loopback() || ip.is_unspecified())
            && (is_listened_on || DIRECT_PORTS.contains(&port))
    }
}

impl Tunnels {
    pub fn link_is_up(&self, principal: Principal, link: Link) {
        self.links.send_modify(|links| {
            links.retain(|_, link| link.is_up());
            links.insert(principal, link);
        });
    }

    pub fn find(&self, fits: impl Fn(&Tunnel) -> bool) -> Vec<Arc<Tunnel>> {
        self.open
            .lock()
            .iter()
            .filter(|tunnel| fits(tunnel))
            .cloned()
            .collect()
    }

    pub fn close(&self, fits: impl Fn(&Tunnel) -> bool) -> Vec<Arc<Tunnel>> {
        self.open
            .lock()
            .extract_if(.., |tunnel| fits(tunnel))
            .inspect(|tunnel| tunnel.end.close())
            .collect()
    }

    /// For the owner.
    pub fn descriptions(&self) -> Vec<String> {
        let describe = |tunnel: &Arc<Tunnel>| match tunnel.port {
            Some(port) => format!("port {port} here leads to {} at {}", tunnel.to, tunnel.relay),
            None => format!("{} may reach {} from here", tunnel.relay, tunnel.to),
        };
        self.open.lock().iter().map(describe).collect()
    }

    /// Opens a tunnel, or gives the one that is open with this id. With no `preferred_port` it is a reverse one.
    pub async fn open(
        self: &Arc<Self>,
        origin: &Origin,
        id: TunnelId,
        to: String,
        preferred_port: Option<u16>,
    ) -> Result<Arc<Tunnel>> {
        let _opening = self.opening.lock().await;
        let theirs = self.find(|tunnel| tunnel.principal == origin.principal);
        if let Some(existing) = theirs.iter().find(|tunnel| tunnel.id == id) {
            let is_same = existing.to == to && existing.port.is_some() == preferred_port.is_some();
            return if is_same {
                Ok(existing.clone())
            } else {
                Err(Error::invalid("That tunnelId is another tunnel's."))
            };
        } else if theirs.len() >= MAX_PER_RELAY {
            return Err(Error::new(
                Code::BUSY,
                format!("A relay may have {MAX_PER_RELAY} tunnels."),
            )
            .hint("Close one first."));
        }
        let listener = match preferred_port {
            // Local programs look for the direct API on those ports, and must not find an agent's server there.
            Some(port) => Some(
                tunnel::listen([port, 0].into_iter().filter(|port| !DIRECT_PORTS.contains(port)))
                    .await,
            ),
            None => None,
        };
        let listener = listener.transpose().map_err(|cause| Leg::LocalBind.failed(cause))?;
        let tunnel = Arc::new(Tunnel {
            principal: origin.principal,
            id,
            relay: origin.name.clone(),
            to,
            port: listener
                .as_ref()
                .map(TcpListener::local_addr)
                .transpose()?
                .map(|address| address.port()),
            end: End::new(id.to_string()),
            is_listening: listener.is_some().into(),
            client: Mutex::default(),
        });
        self.open.lock().push(tunnel.clone());
        if let Some((listener, port)) = listener.zip(tunnel.port) {
            let (tunnels, tunnel) = (self.clone(), tunnel.clone());
            tokio::spawn(async move {
                tokio::select! {
                    () = tunnels.keep_listening(&tunnel, listener, port) => {}
                    () = tunnel.end.closed() => {}
                }
            });
        }
        Ok(tunnel)
    }

    pub fn view(&self, tunnel: &Tunnel) -> TunnelView {
        TunnelView {
            tunnel_id: tunnel.id,
            to: tunnel.to.clone(),
            reverse: tunnel.port.is_none(),
            local_port: tunnel.port,
            listening: tunnel.port.map(|_| tunnel.is_listening.load(Ordering::SeqCst)),
            relay_connected: self.link_of(tunnel.principal).is_some(),
            conn_count: tunnel.end.connections(),
            client_alive: tunnel
                .client
                .lock()
                .as_mut()
                .map(|client| matches!(client.try_wait(), Ok(None))),
            ..TunnelView::default()
        }
    }

    fn link_of(&self, principal: Principal) -> Option<Link> {
        self.links
            .borrow()
            .get(&principal)
            .filter(|link| link.is_up())
            .cloned()
    }

    /// The port is closed while the link is down, so that a client is refused rather than left hanging.
    async fn keep_listening(&self, tunnel: &Tunnel, mut listener: TcpListener, port: u16) {
        loop {
            if let Some(link) = self.link_of(tunnel.principal) {
                tunnel.is_listening.store(true, Ordering::SeqCst);
                tokio::select! {
                    () = tunnel.end.accept(&listener, || Some(link.clone())) => return,
                    _ = link.ended() => {}
                }
            }
            tunnel.is_listening.store(false, Ordering::SeqCst);
            drop(listener);
            let _ = self
                .links
                .subscribe()
                .wait_for(|links| links.get(&tunnel.principal).is_some_and(Link::is_up))
                .await;
            listener = tunnel::listen_again(port).await;
        }
    }
}

/// Serves a stream that a relay opened. It can name only a reverse tunnel that was allowed for that relay.
pub async fn answer(daemon: Arc<Daemon>, principal: Principal, mut stream: Stream) {
    let id = tunnel::asked_for(&mut stream).await;
    let known = daemon.tunnels().find(|tunnel| {
        tunnel.principal == principal
            && tunnel.port.is_none()
            && Some(&tunnel.end.id) == id.as_ref()
    });
    match known.first() {
        Some(tunnel) => {
            tunnel
                .end
                .serve(stream, tunnel::dial(&tunnel.to, |address| !daemon.is_own_port(address)))
                .await
        }
        None => tunnel::refuse(stream, "the desktop has no such tunnel").await,
    }
}
