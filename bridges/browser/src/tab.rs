//! A tab: what is known of it, and sending it commands without ever hanging on it.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::cdp::Cdp;
use crate::page::Refs;
use crate::shapes::Target;
use crate::verbs::Recording;

pub const DIALOG_OPEN: Code = Code::DIALOG_OPEN;
/// A command that takes this long raises the question, and a trivial one that then takes `FROZEN_AFTER` settles it.
const SUSPICIOUS: Duration = Duration::from_secs(2);
const FROZEN_AFTER: Duration = Duration::from_secs(8);
const KEPT_ENTRIES: usize = 1000;

pub struct Tab {
    pub id: u64,
    /// Also the id of its main frame.
    pub target: String,
    pub session: String,
    pub context: String,
    /// The number of its session. 0 is for one that the owner opened or allowed.
    pub owner: AtomicU64,
    pub cdp: Arc<Cdp>,
    pub state: watch::Sender<State>,
    /// The protocol session of each frame that runs in another process.
    pub remote_frames: Mutex<HashMap<String, String>>,
    pub refs: Mutex<Refs>,
    pub console: Mutex<Journal<Message>>,
    pub requests: Mutex<Journal<Request>>,
    pub recording: Mutex<Option<Recording>>,
    /// The mouse and the focus are one to a tab.
    pub input_turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
pub struct State {
    pub url: String,
    pub title: String,
    pub dialog: Option<Dialog>,
    pub is_crashed: bool,
    pub is_closed: bool,
    pub is_frozen: bool,
    /// The browser shows its own error page in its place.
    pub is_unreachable: bool,
    pub is_loading: bool,
    /// A navigation awaits its server, and the browser holds commands back meanwhile.
    pub is_leaving: bool,
    /// How many have begun, and how many of those brought a new document.
    pub navigations: u64,
    pub documents: u64,
    /// Of the main document.
    pub http_status: Option<u64>,
    pub drag: Option<Value>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Message {
    pub level: String,
    pub text: String,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub request_id: String,
    pub method: String,
    pub url: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    pub session: String,
}

/// The latest entries, and how many there have ever been.
pub struct Journal<T> {
    pub entries: VecDeque<T>,
    pub count: usize,
}

impl<T> Default for Journal<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), count: 0 }
    }
}

impl<T> Journal<T> {
    pub fn add(&mut self, entry: T) {
        self.entries
            .drain(..(self.entries.len() + 1).saturating_sub(KEPT_ENTRIES));
        self.entries.push_back(entry);
        self.count += 1;
    }
}

impl State {
    fn trouble(&self) -> Option<Error> {
        if self.is_closed {
            return Some(
                Error::new(Code::TAB_CLOSED, "The tab has closed.")
                    .hint("browser_list_tabs shows what is left."),
            );
        } else if self.is_crashed {
            return Some(
                Error::new(Code::PAGE_CRASHED, "The tab has crashed.")
                    .hint("browser_reload loads it again."),
            );
        }
        let error = |dialog: &Dialog| {
            Error::new(DIALOG_OPEN, format!("The page is waiting on its {} dialog.", dialog.kind))
                .with("dialog", dialog)
                .hint("browser_dialog answers it.")
        };
        self.dialog.as_ref().map(error)
    }
}

impl Tab {
    pub fn new(id: u64, cdp: Arc<Cdp>, session: &str, info: &Target, owner: u64) -> Self {
        let this = Self {
            id,
            target: info.target_id.clone(),
            session: session.into(),
            context: info.browser_context_id.clone(),
            owner: owner.into(),
            cdp,
            state: watch::Sender::default(),
            remote_frames: Mutex::default(),
            refs: Mutex::default(),
            console: Mutex::default(),
            requests: Mutex::default(),
            recording: Mutex::default(),
            input_turn: tokio::sync::Mutex::default(),
        };
        this.note_info(info);
        this
    }

    pub fn note_info(&self, info: &Target) {
        self.state.send_modify(|state| {
            (state.url, state.title) = (info.url.clone(), clipped(&info.title, 300))
        });
    }

    pub fn note_closed(&self) {
        self.state.send_modify(|state| state.is_closed = true);
    }

    pub fn url(&self) -> String {
        clipped(&self.state.borrow().url, 2000)
    }

    pub async fn wait_until(&self, holds: impl Fn(&State) -> bool) {
        let _ = self.state.subscribe().wait_for(holds).await;
    }

    /// Until it has loaded, or cannot go on. Says whether that was within `patience`.
    pub async fn loaded(&self, patience: Duration) -> bool {
        timeout(patience, self.wait_until(|state| !state.is_loading || state.trouble().is_some()))
            .await
            .is_ok()
    }

    pub fn check(&self) -> Result<()> {
        self.state.borrow().trouble().map_or(Ok(()), Err)
    }

    pub async fn send(&self, method: &str, params: Value) -> Result<Value> {
        self.send_in(&self.session, method, params).await
    }

    /// To the tab or one of its frames. It is sent at once, unless the tab is known to be in no state to answer.
    pub fn send_in<'a, T: DeserializeOwned>(
        &'a self,
        session: &'a str,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<'a, T> {
        let sent = self.check().map(|()| self.cdp.send(session, method, params));
        async move {
            tokio::select! {
                biased;
                answer = sent? => answer.map_err(|error| self.check().err().unwrap_or(error)),
                why = self.troubled() => Err(why),
                why = self.frozen(session) => Err(why),
            }
        }
    }

    async fn troubled(&self) -> Error {
        loop {
            self.wait_until(|state| state.trouble().is_some()).await;
            if let Some(why) = self.state.borrow().trouble() {
                return why;
            }
        }
    }

    async fn frozen(&self, session: &str) -> Error {
        loop {
            sleep(SUSPICIOUS).await;
            let probe =
                self.cdp
                    .send::<Value>(session, "Runtime.evaluate", json!({ "expression": "0" }));
            let was_leaving = self.state.borrow().is_leaving;
            if timeout(FROZEN_AFTER, probe).await.is_err()
                && !was_leaving
                && !self.state.borrow().is_leaving
            {
                self.state.send_modify(|state| state.is_frozen = true);
                return Error::new(Code::PAGE_FROZEN, "The page is not responding.")
                    .hint("browser_reload stops its script; browser_close_tab gives up on it.");
            }
        }
    }
}
