//! One open tunnel, and the record of it that is stored.
//!
//! A *forward* tunnel listens on the desktop, and the relay connects to the service. A *reverse*
//! tunnel listens here, and the desktop connects.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use adom_link::tunnel::{self, TunnelEnd};
use adom_protocol::PublicKey;
use adom_protocol::tunnel::{TunnelId, TunnelView};
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

use crate::desktops::Desktops;

/// What is stored of a tunnel.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: TunnelId,
    pub desktop: PublicKey,
    #[serde(rename = "name")]
    pub desktop_name: String,
    /// The `host:port` of the service that the tunnel leads to.
    #[serde(rename = "to")]
    pub upstream: String,
    /// The port that the relay listens on. Only a reverse tunnel has one.
    pub reverse_port: Option<u16>,
}

impl Record {
    pub fn is_reverse(&self) -> bool {
        self.reverse_port.is_some()
    }
}

pub struct OpenTunnel {
    pub record: Record,
    pub end: TunnelEnd,
    /// This is false while a restored reverse tunnel waits for its port to be free.
    is_listening: AtomicBool,
}

impl OpenTunnel {
    /// Opens the relay's end of a tunnel.
    ///
    /// Only a reverse tunnel listens here. A new one is given its `listener`. One that is restored
    /// after a restart is given `None`, and binds the port in its record again.
    pub fn start(
        record: Record,
        listener: Option<TcpListener>,
        desktops: &Arc<Desktops>,
    ) -> Arc<Self> {
        let open_tunnel = Arc::new(Self {
            end: TunnelEnd::new(record.id.to_string()),
            is_listening: AtomicBool::new(listener.is_some()),
            record,
        });
        if let Some(port) = open_tunnel.record.reverse_port {
            tokio::spawn(open_tunnel.clone().listen(port, listener, desktops.clone()));
        }
        open_tunnel
    }

    /// Carries the connections to `port` over the desktop's link, until the tunnel is closed.
    async fn listen(
        self: Arc<Self>,
        port: u16,
        listener: Option<TcpListener>,
        desktops: Arc<Desktops>,
    ) {
        let listener = match listener {
            Some(listener) => listener,
            None => tokio::select! {
                listener = tunnel::listen_again(port) => listener,
                () = self.end.closed() => return,
            },
        };
        self.is_listening.store(true, Ordering::SeqCst);
        self.end
            .accept(&listener, || desktops.link_of(self.record.desktop))
            .await;
    }

    /// Describes the tunnel as far as the relay knows it.
    pub fn view(&self, desktops: &Desktops) -> TunnelView {
        let record = &self.record;
        let mut view = TunnelView {
            tunnel_id: record.id,
            target: record.desktop_name.clone(),
            to: record.upstream.clone(),
            reverse: record.is_reverse(),
            local_port: record.reverse_port,
            relay_connected: desktops.read().is_connected(record.desktop),
            conn_count: self.end.connections(),
            ..TunnelView::default()
        };
        if record.is_reverse() {
            view.listening = Some(self.is_listening.load(Ordering::SeqCst));
        }
        view
    }
}
