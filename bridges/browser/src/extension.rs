//! The way in for the extension, which passes protocol commands to the tabs that the owner allows.
//!
//! Its folder is closed to agents and other users. Each run of the bridge writes a port and two secrets there, one
//! for each side to prove itself with.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Error, Host, Result};
use adom_protocol::secret;
use futures_util::{SinkExt, StreamExt};
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OnceCell, watch};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;

use crate::browser::Browser;
use crate::network::OwnPorts;
use crate::sessions::{Key, Session, Sessions};

const FILES: [(&str, &str); 2] = [
    ("manifest.json", include_str!("../extension/manifest.json")),
    ("worker.js", include_str!("../extension/worker.js")),
];
/// The extension tries again every second while it has a tab.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
struct Extension {
    listening: OnceCell<()>,
    browser: watch::Sender<Option<Arc<Browser>>>,
}

/// Gives the folder that the owner is to load.
pub async fn listen(host: &Host) -> Result<PathBuf> {
    let (extension, folder) = (host.state::<Extension>(), host.data_folder().join("extension"));
    let start = || async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (port, secrets) =
            (listener.local_addr()?.port(), [(); 2].map(|()| secret::random_hex::<32>()));
        host.state::<OwnPorts>().0.lock().insert(port);
        std::fs::create_dir_all(&folder)?;
        let pairing =
            json!({ "port": port, "extensionSecret": secrets[0], "bridgeSecret": secrets[1] })
                .to_string();
        FILES
            .into_iter()
            .chain([("pairing.json", pairing.as_str())])
            .try_for_each(|(name, content)| {
                adom_os::store::write(&folder.join(name), content.as_bytes())
            })?;
        let extension = extension.clone();
        tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        _ = timeout(PATIENCE, extension.admit(stream, &secrets)).await
                    }
                    Err(_) => tokio::time::sleep(PATIENCE).await,
                }
            }
        });
        Ok::<_, Error>(())
    };
    extension.listening.get_or_try_init(start).await?;
    Ok(folder)
}

impl Extension {
    async fn admit(&self, stream: TcpStream, [theirs, ours]: &[String; 2]) -> Option<()> {
        stream.set_nodelay(true).ok()?;
        let mut socket = tokio_tungstenite::accept_async(stream).await.ok()?;
        // One browser at a time: a second keeps trying, and gets its turn when the first has no tab left.
        let is_free = self
            .browser
            .borrow()
            .as_ref()
            .is_none_or(|browser| !browser.is_open());
        (secret::matches(socket.next().await?.ok()?.to_text().ok()?, theirs) && is_free)
            .then_some(())?;
        socket.send(Message::text(ours)).await.ok()?;
        self.browser.send_replace(Some(Browser::over(socket)));
        Some(())
    }
}

/// Every thread has one, on the same tabs.
pub async fn session(cx: &Cx) -> Result<Arc<Session>> {
    listen(&cx.host).await?;
    let mut connected = cx.host.state::<Extension>().browser.subscribe();
    let with_tabs = async {
        let browser = connected
            .wait_for(|browser| browser.as_ref().is_some_and(|browser| browser.is_open()))
            .await
            .ok()?
            .clone()?;
        browser
            .tabs
            .subscribe()
            .wait_for(|tabs| !tabs.is_empty())
            .await
            .ok()?;
        Some(browser)
    };
    let browser = timeout(PATIENCE, with_tabs).await.ok().flatten().ok_or_else(|| {
        Error::new(Code::NO_ALLOWED_TAB, "The owner has allowed no tab.").hint("Ask them to click the Adom Bridge extension's button in one. If they lack it, call nbrowser_pair.")
    })?;
    let (sessions, key) = (cx.host.state::<Sessions>(), Key::of(cx, Some("")));
    Ok(sessions.get(&key).unwrap_or_else(|| sessions.add(key, browser)))
}
