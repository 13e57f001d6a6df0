//! Starting a relay: binding its two ports, and giving each of its parts what it needs.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use adom_log::LogError;
use anyhow::Context;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use crate::admission::{Admission, RestartNotice};
use crate::desktops::Desktops;
use crate::http_api::HttpApi;
use crate::link_port::LinkPort;
use crate::loopback::Leases;
use crate::store::Store;
use crate::tunnels::Tunnels;
use crate::verbs::Verbs;

/// The choices that are made when a relay starts.
pub struct Settings {
    /// The address that desktops connect to.
    pub link: SocketAddr,
    /// The address that agents call.
    pub api: SocketAddr,
    /// An API token that replaces the stored one.
    pub api_token: Option<String>,
    /// What to tell the desktops that come back, if this relay replaces one that ended.
    pub notice: Option<RestartNotice>,
}

/// A relay whose ports are bound, but which answers nothing until [`Relay::serve`] runs.
pub struct Relay {
    link_address: SocketAddr,
    link_listener: TcpListener,
    /// What serves the connections that `link_listener` accepts.
    link_port: LinkPort,
    api_listener: TcpListener,
    api: HttpApi,
}

impl Relay {
    /// Binds both ports, and loads the pairings, tunnels and leases that `store` holds.
    pub async fn bind(store: Store, settings: Settings) -> anyhow::Result<Self> {
        let link_listener = listen(settings.link, "ADOM_WS_PORT").await?;
        let api_listener = listen(settings.api, "ADOM_HTTP_PORT").await?;
        let link_address = link_listener.local_addr()?;

        if let Some(token) = &settings.api_token {
            store.set_api_token(token)?;
        }
        let identity = store.identity()?;
        let api_token = store.api_token()?;

        let desktops = Arc::new(Desktops::new(store.pairings()?));
        let leases = Arc::new(Leases::load(store.leases_file())?);
        let tunnels = Arc::new(Tunnels::restore(store.tunnels_file(), desktops.clone())?);
        let admission = Arc::new(Admission::new(store.clone(), desktops.clone(), settings.notice));

        let link_port = LinkPort {
            identity,
            admission: admission.clone(),
            desktops: desktops.clone(),
            tunnels: tunnels.clone(),
            leases: leases.clone(),
        };
        let verbs = Arc::new(Verbs {
            store: store.clone(),
            admission,
            desktops: desktops.clone(),
            tunnels,
            leases,
            link_port: link_address.port(),
        });
        let api = HttpApi { token: api_token, store, desktops, verbs };
        Ok(Self { link_address, link_listener, link_port, api_listener, api })
    }

    /// Returns the address that desktops connect to, with the port that was actually bound.
    pub fn link_address(&self) -> SocketAddr {
        self.link_address
    }

    /// Returns the address that agents call, with the port that was actually bound.
    pub fn api_address(&self) -> io::Result<SocketAddr> {
        self.api_listener.local_addr()
    }

    /// Serves desktops and agents for as long as the process runs.
    pub async fn serve(self) -> io::Result<()> {
        tokio::spawn(self.link_port.serve(self.link_listener));

        let api_listener = self.api_listener.tap_io(|connection| {
            connection
                .set_nodelay(true)
                .or_debug("cannot turn off Nagle's algorithm");
        });
        axum::serve(api_listener, self.api.into_router()).await
    }
}

/// Binds a port. `port_variable` names the environment variable that the error should suggest.
async fn listen(address: SocketAddr, port_variable: &str) -> anyhow::Result<TcpListener> {
    let bound = TcpListener::bind(address).await;
    bound
        .with_context(|| format!("cannot listen on {address} ({port_variable} picks another port)"))
}
