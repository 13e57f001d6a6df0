//! Listening for the extension in the owner's browser. That extension passes the bridge's commands
//! on to the tabs that the owner allows.
//!
//! The extension's folder is closed to agents and to other users. Each run of the bridge writes a
//! port and two secrets there, so that the bridge and the extension can each prove who they are.

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Host, Result};
use adom_log::LogError;
use adom_os::store;
use adom_protocol::secret;
use futures_util::{SinkExt, StreamExt};
use serde::Serialize;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OnceCell, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::browser::Browser;
use crate::network::OwnPorts;

const MANIFEST: &str = include_str!("../../extension/manifest.json");
const WORKER: &str = include_str!("../../extension/worker.js");

/// How long a call waits for the extension. Once the owner has allowed a tab, the extension tries
/// to connect every second.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(4);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_secs(4);

/// The bridge's state for the extension.
#[derive(Default)]
struct Extension {
    /// When the bridge began to listen for the extension.
    listening: OnceCell<Instant>,
    /// The browser whose extension connected last. It may have disconnected since.
    browser: watch::Sender<Option<Arc<Browser>>>,
}

/// The content of `pairing.json`, which the extension reads before each attempt to connect.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Pairing {
    port: u16,
    extension_secret: String,
    bridge_secret: String,
}

/// Returns the folder from which the owner loads the extension. The first call also writes the
/// extension's files there, and starts to listen.
pub async fn listen(host: &Host) -> Result<PathBuf> {
    let folder = host.data_folder().join("extension");
    let extension = host.state::<Extension>();
    extension
        .listening
        .get_or_try_init(|| start_listening(host, &folder))
        .await?;
    Ok(folder)
}

/// Returns the owner's browser, which shows the bridge only the tabs that the owner has allowed.
pub async fn connected_browser(host: &Host) -> Result<Arc<Browser>> {
    listen(host).await?;
    let extension = host.state::<Extension>();
    match timeout(CONNECT_TIMEOUT, extension.wait_for_tab()).await {
        Ok(Some(browser)) => Ok(browser),
        _ => Err(no_tab_error()),
    }
}

/// Fails unless the owner has allowed a tab. It waits only if the bridge has just begun to listen.
pub async fn check_has_tab(host: &Host) -> Result<()> {
    listen(host).await?;
    let extension = host.state::<Extension>();
    let listening_since = extension.listening.get().copied().unwrap_or_else(Instant::now);
    match timeout_at(listening_since + CONNECT_TIMEOUT, extension.wait_for_tab()).await {
        Ok(Some(_browser)) => Ok(()),
        _ => Err(no_tab_error()),
    }
}

fn no_tab_error() -> Error {
    Error::new(Code::NO_ALLOWED_TAB, "The owner has allowed no tab.").hint(
        "Ask them to click the Adom Bridge extension's button in one. If they lack it, call \
         nbrowser_pair.",
    )
}

async fn start_listening(host: &Host, folder: &Path) -> Result<Instant> {
    let any_free_port = 0;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, any_free_port)).await?;
    let pairing = Pairing {
        port: listener.local_addr()?.port(),
        extension_secret: secret::random_hex::<32>(),
        bridge_secret: secret::random_hex::<32>(),
    };
    // This keeps pages in the bridge's own browsers from connecting to the port.
    host.state::<OwnPorts>().add(pairing.port);

    let pairing_json = serde_json::to_vec(&pairing).map_err(Error::internal)?;
    std::fs::create_dir_all(folder)?;
    store::write(&folder.join("manifest.json"), MANIFEST.as_bytes())?;
    store::write(&folder.join("worker.js"), WORKER.as_bytes())?;
    store::write(&folder.join("pairing.json"), &pairing_json)?;

    tokio::spawn(host.state::<Extension>().accept_connections(listener, pairing));
    Ok(Instant::now())
}

impl Extension {
    async fn accept_connections(self: Arc<Self>, listener: TcpListener, pairing: Pairing) {
        loop {
            let accepted = listener.accept().await.or_warn("cannot accept the extension");
            let Some((stream, _)) = accepted else {
                sleep(ACCEPT_RETRY_DELAY).await;
                continue;
            };
            match timeout(HANDSHAKE_TIMEOUT, self.handshake(stream, &pairing)).await {
                Ok(Ok(())) => {}
                Ok(Err(_)) => tracing::debug!("the extension's handshake failed"),
                Err(_) => tracing::debug!("the extension's handshake timed out"),
            }
        }
    }

    /// Exchanges secrets with a client, and makes it the connected browser.
    ///
    /// It hangs up if the secret is wrong, or if another browser is connected.
    async fn handshake(&self, stream: TcpStream, pairing: &Pairing) -> tungstenite::Result<()> {
        stream.set_nodelay(true)?;
        let mut socket = tokio_tungstenite::accept_async(stream).await?;
        let Some(greeting) = socket.next().await else {
            return Ok(());
        };
        let is_authentic = secret::matches(greeting?.to_text()?, &pairing.extension_secret);

        // A second browser keeps trying to connect, and gets its turn when the first has no tab
        // left.
        let is_taken = is_connected(&self.browser.borrow());
        if !is_authentic || is_taken {
            return Ok(());
        }

        socket.send(Message::text(&pairing.bridge_secret)).await?;
        self.browser.send_replace(Some(Browser::over_websocket(socket)));
        Ok(())
    }

    /// Waits until a browser is connected and has announced a tab, and returns that browser.
    async fn wait_for_tab(&self) -> Option<Arc<Browser>> {
        let mut connections = self.browser.subscribe();
        let browser = connections.wait_for(is_connected).await.ok()?.clone()?;

        let mut tabs = browser.tabs.subscribe();
        tabs.wait_for(|tabs| !tabs.is_empty()).await.ok()?;
        Some(browser)
    }
}

fn is_connected(browser: &Option<Arc<Browser>>) -> bool {
    browser.as_ref().is_some_and(|browser| browser.is_open())
}
