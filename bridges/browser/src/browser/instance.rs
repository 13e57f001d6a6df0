//! A running browser, and the opening and closing of its tabs.
//!
//! An *isolated* browser is one that the bridge launched, as opposed to the owner's everyday one. A
//! *session* is one agent's set of tabs. A *target* is the DevTools protocol's word for a tab, a
//! frame or a worker, and a *protocol session* is its channel to one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
use adom_log::LogError;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::sync::watch;
use tokio::time::timeout;

use super::isolation::Isolation;
use super::temp_folder::create_temp_folder;
use crate::cdp::runtime::Evaluate;
use crate::cdp::target::{AttachToTarget, CloseTarget, CreateTarget, GetTargets, TargetInfo};
use crate::cdp::{BROWSER_SESSION, Client, Command, browser_closed};
use crate::network::Guard;
use crate::page::{RefCounter, Tab};
use crate::secrets::Secrets;

const MAX_TABS: usize = 100;
const FIRST_LOAD_TIMEOUT: Duration = Duration::from_secs(5);
const CLOSE_TAB_TIMEOUT: Duration = Duration::from_secs(10);

/// A browser that the bridge is connected to.
pub struct Browser {
    pub client: Arc<Client>,
    /// The guard, downloads and process of an isolated browser. The owner's browser has none.
    pub isolation: Option<Isolation>,
    /// The tabs that the bridge is attached to, oldest first.
    pub tabs: watch::Sender<Vec<Arc<Tab>>>,
    pub secrets: Secrets,
    /// The tab that each protocol session belongs to. A tab has one for its main frame, and one for
    /// each frame that runs in another process.
    pub(super) tabs_by_cdp_session: Mutex<HashMap<String, Arc<Tab>>>,
    pub(super) last_tab_id: AtomicU64,
    pub(super) ref_counter: RefCounter,
    files_folder: Mutex<Option<TempDir>>,
}

impl Browser {
    /// Makes a browser with no tabs. No pipe or socket carries its messages yet.
    pub(super) fn new(client: Arc<Client>, isolation: Option<Isolation>) -> Arc<Self> {
        Arc::new(Self {
            client,
            isolation,
            tabs: watch::Sender::default(),
            secrets: Secrets::default(),
            tabs_by_cdp_session: Mutex::default(),
            last_tab_id: AtomicU64::new(0),
            ref_counter: RefCounter::default(),
            files_folder: Mutex::default(),
        })
    }

    /// Says whether this is the owner's everyday browser, and not an isolated one.
    pub fn is_owners(&self) -> bool {
        self.isolation.is_none()
    }

    /// Returns an isolated browser's [`Isolation`], and fails for the owner's browser.
    pub fn require_isolation(&self) -> Result<&Isolation> {
        self.isolation.as_ref().ok_or_else(|| {
            Error::new(Code::UNSUPPORTED, "That is not offered in the owner's own browser.")
        })
    }

    /// Returns the guard on an isolated browser's network.
    pub fn guard(&self) -> Option<&Guard> {
        Some(&self.isolation.as_ref()?.guard)
    }

    /// Returns the name of an isolated browser's lasting profile, if it has one.
    pub fn profile(&self) -> Option<&str> {
        self.isolation.as_ref()?.profile.as_deref()
    }

    /// Says whether the browser is connected and has not been asked to exit.
    pub fn is_open(&self) -> bool {
        let is_stopping = self
            .isolation
            .as_ref()
            .is_some_and(|isolation| isolation.stop_requested.is_raised());
        !self.client.is_closed() && !is_stopping
    }

    /// Returns a folder for uploads and recordings, which is deleted when the browser closes.
    pub fn files_folder(&self, data_folder: &Path) -> Result<PathBuf> {
        let mut slot = self.files_folder.lock();
        if let Some(folder) = &*slot {
            return Ok(folder.path().to_owned());
        }
        let folder = create_temp_folder(data_folder)?;
        let path = folder.path().to_owned();
        *slot = Some(folder);
        Ok(path)
    }

    /// Sends a command to the browser itself, which answers however busy its tabs are.
    pub async fn send<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.client.send(BROWSER_SESSION, command).await
    }

    /// Sends a command to the browser itself, and does not wait for its reply.
    pub fn send_and_forget<C: Command>(&self, command: C) {
        self.client.send_and_forget(BROWSER_SESSION, command);
    }

    /// Returns the tab with this target id, if the bridge is attached to it.
    pub(super) fn tab_of_target(&self, target_id: &str) -> Option<Arc<Tab>> {
        let tabs = self.tabs.borrow();
        tabs.iter().find(|tab| tab.target_id == target_id).cloned()
    }

    /// Passes a target's address and title on to its tab, if it has one.
    pub(super) fn update_tab(&self, target: &TargetInfo) {
        if let Some(tab) = self.tab_of_target(&target.target_id) {
            tab.update_url_and_title(target);
        }
    }

    /// Asks for the tabs' titles, because they can change with no event. If the request fails, the
    /// tabs keep their old titles.
    pub async fn refresh_titles(&self) {
        let list = self
            .send(GetTargets {})
            .await
            .or_debug("cannot list a browser's targets");
        for target in list.unwrap_or_default().target_infos {
            self.update_tab(&target);
        }
    }

    /// Opens a blank tab for a session, either next to `neighbor` or in a new window.
    pub async fn open_tab(&self, session_number: u64, neighbor: Option<&Tab>) -> Result<Arc<Tab>> {
        if self.tabs.borrow().len() >= MAX_TABS {
            let error = Error::new(Code::BUSY, format!("A browser may have {MAX_TABS} tabs."));
            return Err(error.hint("Close one first."));
        }

        // A browser context is a profile. Unless the neighbor's profile is named, the owner's
        // browser opens the tab in whichever profile was used last.
        let browser_context_id = match neighbor {
            Some(neighbor) if self.is_owners() => Some(neighbor.browser_context_id.as_str()),
            _ => None,
        };
        let command =
            CreateTarget { url: "about:blank", new_window: neighbor.is_none(), browser_context_id };
        let created = self.send(command).await?;
        self.adopt_tab(session_number, &created.target_id).await
    }

    /// Gives a new tab to a session, and waits until it is ready for use.
    pub async fn adopt_tab(&self, session_number: u64, target_id: &str) -> Result<Arc<Tab>> {
        // An isolated browser attaches to its new tabs by itself.
        if self.is_owners() {
            self.send(AttachToTarget::new(target_id)).await?;
        }
        let tab = tokio::select! {
            tab = self.wait_for_tab(target_id) => tab,
            () = self.client.wait_until_closed() => None,
        };
        let tab = tab.ok_or_else(browser_closed)?;
        tab.assign_to_session(session_number);

        // Chromium can crash a tab that navigates before its first page has loaded. So this waits
        // until that page answers, and then until it has loaded.
        tab.send(Evaluate::PING).await?;
        tab.wait_for_load(FIRST_LOAD_TIMEOUT).await;
        Ok(tab)
    }

    async fn wait_for_tab(&self, target_id: &str) -> Option<Arc<Tab>> {
        let mut changes = self.tabs.subscribe();
        loop {
            if let Some(tab) = self.tab_of_target(target_id) {
                return Some(tab);
            }
            changes.changed().await.ok()?;
        }
    }

    /// Closes a tab, and waits until it has gone.
    pub async fn close_tab(&self, tab: &Tab) -> Result<()> {
        // Closing the last tab makes the browser exit, so a reply may never come.
        self.send_and_forget(CloseTarget { target_id: &tab.target_id });
        let closed = timeout(CLOSE_TAB_TIMEOUT, tab.wait_until(|state| state.is_closed)).await;
        closed.map_err(|_| Error::new(Code::TIMED_OUT, "The tab did not close."))
    }

    /// Makes an isolated browser save its profile and exit. For the owner's browser, it only
    /// disconnects.
    pub async fn close(&self) {
        match &self.isolation {
            Some(isolation) => {
                isolation.stop_requested.raise();
                isolation.exited.wait().await;
            }
            None => self.client.close(),
        }
    }

    /// Fails whatever still waits on the browser, and frees its tabs and files.
    pub fn on_disconnected(&self) {
        self.client.close();
        self.tabs_by_cdp_session.lock().clear();
        *self.files_folder.lock() = None;
        for tab in self.tabs.send_replace(Vec::new()) {
            tab.mark_closed();
        }
    }
}
