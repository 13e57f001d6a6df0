//! A tab, and sending it commands without ever hanging on it.
//!
//! A page that has crashed, shows a dialog or runs an endless loop never answers. So a command
//! watches for those states while it waits for its reply. If one comes first, the command fails
//! with an error that names the state.
//!
//! A *session* is one agent's set of tabs. A `cdp_session` is something else: the DevTools
//! protocol's channel to one *target*, which is a tab, a frame or a worker.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use adom_log::LogError;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::frame::Frame;
use super::logs::{ConsoleMessage, LoggedRequest, RecentEntries};
use super::recording::Recording;
use super::refs::{RefCounter, Refs};
use super::scripts::Family;
use super::state::{MAX_TITLE_LENGTH, TabState};
use crate::cdp::page::HandleJavaScriptDialog;
use crate::cdp::runtime::{Evaluate, TerminateExecution};
use crate::cdp::target::TargetInfo;
use crate::cdp::{Client, Command};

/// The session number of a tab that the owner opened or allowed, which every session may use.
pub const NO_SESSION: u64 = 0;

const MAX_URL_LENGTH: usize = 2000;
/// How long a command may take before the page is pinged.
const PING_DELAY: Duration = Duration::from_secs(2);
/// How long the ping may take before the page counts as frozen.
const PING_TIMEOUT: Duration = Duration::from_secs(8);
/// How long stopping a frozen page's script may take.
const TERMINATE_TIMEOUT: Duration = Duration::from_secs(2);

/// One tab of a browser.
pub struct Tab {
    /// The number by which agents know the tab.
    pub id: u64,
    /// The browser's id for the tab, which is also the id of its main frame.
    pub target_id: String,
    /// The protocol session that reaches the main frame.
    pub cdp_session: String,
    /// The browser's id for the tab's profile.
    pub browser_context_id: String,
    pub state: watch::Sender<TabState>,
    /// The protocol session of each frame that runs in another process, by the frame's id.
    pub frame_sessions: Mutex<HashMap<String, String>>,
    pub console: Mutex<RecentEntries<ConsoleMessage>>,
    pub requests: Mutex<RecentEntries<LoggedRequest>>,
    pub recording: Mutex<Option<Recording>>,
    /// The lock that a call holds while it uses the tab's one mouse and one focus.
    pub input_lock: tokio::sync::Mutex<()>,
    pub(super) refs: Mutex<Refs>,
    pub(super) client: Arc<Client>,
    pub(super) family: Arc<Mutex<Family>>,
    session_number: AtomicU64,
}

impl Tab {
    /// Makes the tab for a target that has just been attached to. It belongs to no session yet.
    pub fn new(
        id: u64,
        client: Arc<Client>,
        cdp_session: &str,
        target: &TargetInfo,
        ref_counter: RefCounter,
        opener: Option<&Self>,
    ) -> Self {
        let tab = Self {
            id,
            target_id: target.target_id.clone(),
            cdp_session: cdp_session.to_owned(),
            browser_context_id: target.browser_context_id.clone(),
            state: watch::Sender::default(),
            frame_sessions: Mutex::default(),
            console: Mutex::default(),
            requests: Mutex::default(),
            recording: Mutex::default(),
            input_lock: tokio::sync::Mutex::default(),
            refs: Mutex::new(Refs::new(ref_counter)),
            client,
            family: Family::of_new_tab(id, opener.map(|opener| &opener.family)),
            session_number: AtomicU64::new(NO_SESSION),
        };
        tab.update_url_and_title(target);
        tab
    }

    /// Returns the number of the agent's session that the tab belongs to, or [`NO_SESSION`].
    pub fn session_number(&self) -> u64 {
        self.session_number.load(Ordering::SeqCst)
    }

    /// Gives the tab to the agent's session with this number.
    pub fn assign_to_session(&self, session_number: u64) {
        self.session_number.store(session_number, Ordering::SeqCst);
    }

    /// Records the address and the title that the browser reports.
    pub fn update_url_and_title(&self, target: &TargetInfo) {
        self.state.send_modify(|state| {
            state.url = target.url.clone();
            state.title = clipped(&target.title, MAX_TITLE_LENGTH);
        });
    }

    /// Records that the tab has closed, which fails the commands that wait on it.
    pub fn mark_closed(&self) {
        self.family.lock().on_closed(self.id);
        self.state.send_modify(|state| state.is_closed = true);
    }

    /// Returns the tab's address, cut to a length that suits a reply.
    pub fn url(&self) -> String {
        clipped(&self.state.borrow().url, MAX_URL_LENGTH)
    }

    /// Says whether the frame with this id is the main one, or one in a process of its own.
    pub fn has_frame(&self, frame_id: &str) -> bool {
        self.target_id == frame_id || self.frame_sessions.lock().contains_key(frame_id)
    }

    /// Says whether a script of an agent may have tampered with the page.
    pub fn is_scripted(&self) -> bool {
        self.family.lock().is_scripted(self.id)
    }

    pub(super) fn main_frame(&self) -> Arc<Frame> {
        Arc::new(Frame {
            id: self.target_id.clone(),
            cdp_session: self.cdp_session.clone(),
            iframe: None,
        })
    }

    /// Waits until the tab's state meets a condition.
    pub async fn wait_until(&self, condition: impl Fn(&TabState) -> bool) {
        let mut state = self.state.subscribe();
        state.wait_for(condition).await.or_debug("a tab's state has gone");
    }

    /// Waits until the page has loaded or cannot go on. Returns false if `limit` passes first.
    pub async fn wait_for_load(&self, limit: Duration) -> bool {
        let loaded = self.wait_until(|state| !state.is_loading || state.is_blocked());
        timeout(limit, loaded).await.is_ok()
    }

    /// Fails if the tab has closed, has crashed or shows a dialog.
    pub fn check_usable(&self) -> Result<()> {
        match self.state.borrow().blocking_error() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Sends a command to the main frame, as [`Self::send_in`] does.
    pub fn send<C: Command>(&self, command: C) -> impl Future<Output = Result<C::Reply>> {
        self.send_in(&self.cdp_session, command)
    }

    /// Sends a command to one of the tab's protocol sessions, and returns the future of its reply.
    ///
    /// The command is queued before this returns, unless the tab is known to be unable to answer.
    pub fn send_in<'a, C: Command>(
        &'a self,
        cdp_session: &'a str,
        command: C,
    ) -> impl Future<Output = Result<C::Reply>> {
        let reply = match self.check_usable() {
            Ok(()) => Ok(self.client.send(cdp_session, command)),
            Err(error) => Err(error),
        };
        async move { self.await_reply(cdp_session, reply?).await }
    }

    /// Sends a command that has no type of its own to the main frame.
    pub async fn send_untyped(&self, method: &str, params: Value) -> Result<Value> {
        self.check_usable()?;
        let reply = self.client.send_untyped(&self.cdp_session, method, params);
        self.await_reply(&self.cdp_session, reply).await
    }

    /// Sends a command whatever the tab's state, and waits for its reply however long that takes.
    pub async fn send_unchecked<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.client.send(&self.cdp_session, command).await
    }

    /// Sends a command whatever the tab's state, and does not wait for its reply.
    pub fn send_and_forget<C: Command>(&self, command: C) {
        self.client.send_and_forget(&self.cdp_session, command);
    }

    async fn await_reply<T>(
        &self,
        cdp_session: &str,
        reply: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let reply = tokio::select! {
            biased;
            reply = reply => reply,
            error = self.wait_until_blocked() => return Err(error),
            error = self.wait_until_frozen(cdp_session) => return Err(error),
        };
        if reply.is_err() {
            // The tab's state explains a failure better than the browser's refusal does.
            self.check_usable()?;
        }
        reply
    }

    async fn wait_until_blocked(&self) -> Error {
        // The state may change again before it is read, and then the wait starts over.
        loop {
            self.wait_until(TabState::is_blocked).await;
            if let Err(error) = self.check_usable() {
                return error;
            }
        }
    }

    /// Pings the page now and then, and returns once a ping goes unanswered.
    async fn wait_until_frozen(&self, cdp_session: &str) -> Error {
        loop {
            sleep(PING_DELAY).await;
            let ping = self.client.send(cdp_session, Evaluate::PING);
            let was_awaiting_server = self.state.borrow().is_awaiting_server;
            let is_answered = timeout(PING_TIMEOUT, ping).await.is_ok();

            // A slow server holds the ping back too, and that is no fault of the page.
            let was_held_back = was_awaiting_server || self.state.borrow().is_awaiting_server;
            if is_answered || was_held_back {
                continue;
            }

            tracing::info!(tab = self.id, "a page has stopped answering");
            self.state.send_modify(|state| state.is_frozen = true);
            return Error::new(Code::PAGE_FROZEN, "The page is not responding.")
                .hint("browser_reload stops its script; browser_close_tab gives up on it.");
        }
    }

    /// Clears whatever would keep the tab from navigating: a dialog, a crash or a frozen script.
    pub async fn unblock(&self) -> Result<()> {
        let has_dialog = self.state.borrow().dialog.is_some();
        if has_dialog {
            let dismiss = HandleJavaScriptDialog { accept: false, prompt_text: "" };
            self.send_unchecked(dismiss).await?;
        }
        // The caller navigates next, and that revives a crashed tab. But `send` refuses every
        // command while a dialog or a crash is on record, so both records are cleared now.
        self.state.send_modify(|state| {
            state.dialog = None;
            state.is_crashed = false;
        });

        let is_frozen = self.state.borrow().is_frozen;
        if is_frozen {
            let terminating = self.send_unchecked(TerminateExecution {});
            let terminated = timeout(TERMINATE_TIMEOUT, terminating).await;
            terminated.or_debug("a frozen page's script did not stop in time");
            self.state.send_modify(|state| state.is_frozen = false);
        }
        Ok(())
    }
}
