//! Routes calls from agents to desktops. It stores none, and does not know what a desktop's verbs mean.

mod api;
mod door;
mod fleet;
pub mod loopback;
mod plain;
mod store;
pub mod tunnels;
pub mod verbs;

use std::net::SocketAddr;
use std::sync::Arc;

use adom_link::handshake::Identity;
use anyhow::Context;
use axum::serve::ListenerExt;
pub use store::Store;
use tokio::net::TcpListener;

use crate::fleet::Fleet;

/// Word that the relay was restarted, for the desktops that come back to it.
#[derive(Clone, Debug)]
pub struct RestartNotice {
    pub text: String,
    /// Only the desktop of this name is told.
    pub only_for: Option<String>,
}

pub struct Settings {
    /// Where desktops connect.
    pub link: SocketAddr,
    /// Where agents call.
    pub api: SocketAddr,
    /// Replaces the stored API token.
    pub api_token: Option<String>,
    pub notice: Option<RestartNotice>,
}

struct Shared {
    identity: Identity,
    api_token: String,
    link: SocketAddr,
    fleet: Fleet,
    tunnels: tunnels::Tunnels,
    leases: loopback::Leases,
}

pub struct Relay {
    shared: Arc<Shared>,
    link: TcpListener,
    api: TcpListener,
}

impl Relay {
    pub async fn bind(store: Store, settings: Settings) -> anyhow::Result<Self> {
        let listen = async |address: SocketAddr, variable: &str| {
            TcpListener::bind(address).await.with_context(|| {
                format!("cannot listen on {address} ({variable} picks another port)")
            })
        };
        let link = listen(settings.link, "ADOM_WS_PORT").await?;
        let api = listen(settings.api, "ADOM_HTTP_PORT").await?;
        if let Some(token) = &settings.api_token {
            store.set_api_token(token)?;
        }
        let shared = Shared {
            identity: store.identity()?,
            api_token: store.api_token()?,
            link: link.local_addr()?,
            leases: loopback::Leases::load(&store)?,
            fleet: Fleet::load(store, settings.notice)?,
            tunnels: tunnels::Tunnels::default(),
        };
        let shared = Arc::new(shared);
        tunnels::restore(&shared)?;
        Ok(Self { shared, link, api })
    }

    pub fn link_address(&self) -> SocketAddr {
        self.shared.link
    }

    pub fn api_address(&self) -> std::io::Result<SocketAddr> {
        self.api.local_addr()
    }

    pub async fn serve(self) -> std::io::Result<()> {
        tokio::spawn(door::serve(self.link, self.shared.clone()));
        let listener = self.api.tap_io(|connection| drop(connection.set_nodelay(true)));
        axum::serve(listener, api::router(self.shared)).await
    }
}
