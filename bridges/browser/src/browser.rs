//! One running browser, and its tabs.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::sync::{SetOnce, watch};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use crate::cdp::{self, Cdp, text};
use crate::downloads::Downloads;
use crate::network::Guard;
use crate::shapes::Target;
use crate::tab::Tab;

const MAX_TABS: usize = 100;

pub struct Browser {
    pub cdp: Arc<Cdp>,
    /// `None` for the owner's own, whose network and downloads are left alone.
    pub isolation: Option<Isolation>,
    pub tabs: watch::Sender<Vec<Arc<Tab>>>,
    /// The tab of each protocol session, which is its own or that of a frame in it.
    pub by_session: Mutex<HashMap<String, Arc<Tab>>>,
    /// Numbers for tabs and refs, so that a ref is never taken for another tab's.
    pub last_tab: AtomicU64,
    pub last_ref: AtomicU64,
    files: Mutex<Option<tempfile::TempDir>>,
}

/// What a browser of our own has.
pub struct Isolation {
    pub guard: Arc<Guard>,
    pub downloads: Arc<Downloads>,
    pub profile: Option<String>,
    pub is_headless: bool,
    pub pid: u32,
    pub stop: SetOnce<()>,
    pub exited: SetOnce<()>,
}

impl Browser {
    pub fn new(cdp: Arc<Cdp>, isolation: Option<Isolation>) -> Arc<Self> {
        Arc::new(Self {
            cdp,
            isolation,
            tabs: watch::Sender::default(),
            by_session: Mutex::default(),
            last_tab: 0.into(),
            last_ref: 0.into(),
            files: Mutex::default(),
        })
    }

    /// The owner's own, through its debugging port or the extension.
    pub fn over(socket: WebSocketStream<TcpStream>) -> Arc<Self> {
        let ((cdp, mut outgoing), (mut sink, mut stream)) = (Cdp::new(), socket.split());
        let this = Self::new(cdp, None);
        let browser = this.clone();
        tokio::spawn(async move {
            let write = async {
                while let Some(command) = outgoing.recv().await
                    && sink.send(Message::text(command)).await.is_ok()
                {}
            };
            let read = async {
                while let Some(Ok(message)) = stream.next().await {
                    browser.hear(message.to_text().unwrap_or_default());
                }
            };
            tokio::select! {
                () = write => {}
                () = read => {}
                _ = browser.cdp.closed.wait() => {}
            }
            browser.ended();
        });
        this
    }

    pub fn is_open(&self) -> bool {
        !self.cdp.closed.initialized()
            && self
                .isolation
                .as_ref()
                .is_none_or(|isolation| !isolation.stop.initialized())
    }

    pub fn ended(&self) {
        self.cdp.close();
        self.by_session.lock().clear();
        self.files.lock().take();
        self.tabs
            .send_replace(Vec::new())
            .iter()
            .for_each(|tab| tab.note_closed());
    }

    /// For files that must last as long as the browser does.
    pub fn uploads_folder(&self, cx: &adom_bridge_sdk::Cx) -> Result<std::path::PathBuf> {
        let mut files = self.files.lock();
        let folder = files
            .take()
            .map_or_else(|| crate::launch::run_folder(cx.host.data_folder()), Ok)?;
        Ok(files.insert(folder).path().to_owned())
    }

    pub fn isolated(&self) -> Result<&Isolation> {
        self.isolation.as_ref().ok_or_else(|| {
            Error::new(Code::UNSUPPORTED, "That is not offered in the owner's own browser.")
        })
    }

    pub async fn send(&self, method: &str, params: Value) -> Result<Value> {
        self.cdp.send("", method, params).await
    }

    /// A title can change with no event. The browser itself answers, so no tab can hold this up.
    pub async fn refresh_titles(&self) {
        self.targets()
            .await
            .iter()
            .flatten()
            .for_each(|target| self.note_target(target));
    }

    pub async fn targets(&self) -> Result<Vec<Target>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Listed {
            target_infos: Vec<Target>,
        }
        Ok(self
            .cdp
            .send::<Listed>("", "Target.getTargets", json!({}))
            .await?
            .target_infos)
    }

    /// A blank tab, for the session with that number.
    pub async fn open_tab(&self, owner: u64, beside: Option<&Tab>) -> Result<Arc<Tab>> {
        if self.tabs.borrow().len() >= MAX_TABS {
            return Err(Error::new(Code::BUSY, format!("A browser may have {MAX_TABS} tabs."))
                .hint("Close one first."));
        }
        let mut params = json!({ "url": "about:blank" });
        match beside {
            None => params["newWindow"] = true.into(),
            // Otherwise it would open in whichever of the owner's profiles was used last.
            Some(tab) if self.isolation.is_none() => {
                params["browserContextId"] = tab.context.as_str().into()
            }
            Some(_) => {}
        }
        self.adopt(owner, text(&self.send("Target.createTarget", params).await?["targetId"]))
            .await
    }

    pub async fn adopt(&self, owner: u64, target: &str) -> Result<Arc<Tab>> {
        if self.isolation.is_none() {
            self.send("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))
                .await?;
        }
        let (mut tabs, find) = (self.tabs.subscribe(), |tabs: &Vec<Arc<Tab>>| {
            tabs.iter().find(|tab| tab.target == target).cloned()
        });
        let found = tokio::select! {
            tabs = tabs.wait_for(|tabs| find(tabs).is_some()) => tabs.ok().and_then(|tabs| find(&tabs)),
            _ = self.cdp.closed.wait() => None,
        };
        let tab = found.ok_or_else(cdp::gone)?;
        tab.owner.store(owner, Ordering::SeqCst);
        // Chromium can crash a tab that is sent elsewhere before its first page is there.
        tab.send("Runtime.evaluate", json!({ "expression": "0" })).await?;
        tab.loaded(Duration::from_secs(5)).await;
        Ok(tab)
    }

    pub async fn close_tab(&self, tab: &Tab) -> Result<()> {
        // The last tab takes the browser with it, and so the answer.
        self.cdp
            .tell("", "Target.closeTarget", json!({ "targetId": tab.target }));
        let closed =
            timeout(Duration::from_secs(10), tab.wait_until(|state| state.is_closed)).await;
        closed.map_err(|_| Error::new(Code::TIMED_OUT, "The tab did not close."))
    }

    /// Ours ends, saving its profile first. The owner's is only let go of.
    pub async fn close(&self) {
        let Some(isolation) = &self.isolation else { return self.cdp.close() };
        let _ = isolation.stop.set(());
        isolation.exited.wait().await;
    }
}
