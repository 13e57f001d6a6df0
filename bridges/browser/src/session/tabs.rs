//! A session, and the tabs that it may use.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use adom_bridge_sdk::{Code, Error, Result};

use super::key::SessionKey;
use crate::browser::Browser;
use crate::page::{NO_SESSION, Tab};

/// An id that no tab has.
const NO_TAB: u64 = 0;

/// One agent's view of a browser. Several sessions may share the browser.
pub struct Session {
    pub key: SessionKey,
    /// The number that marks tabs and downloads as this session's.
    pub number: u64,
    pub browser: Arc<Browser>,
    /// The tab that a call without `tabId` means, or [`NO_TAB`] until one is chosen.
    current_tab_id: AtomicU64,
}

impl Session {
    pub(super) fn new(key: SessionKey, number: u64, browser: Arc<Browser>) -> Self {
        Self { key, number, browser, current_tab_id: AtomicU64::new(NO_TAB) }
    }

    /// Returns the session's own tabs and those that the owner opened or allowed, oldest first.
    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        let mut tabs = self.browser.tabs.borrow().clone();
        tabs.retain(|tab| [self.number, NO_SESSION].contains(&tab.session_number()));
        tabs
    }

    /// Returns only the tabs that the session opened, or that those tabs opened.
    pub(super) fn own_tabs(&self) -> Vec<Arc<Tab>> {
        let mut tabs = self.tabs();
        tabs.retain(|tab| tab.session_number() == self.number);
        tabs
    }

    /// Returns the id of the current tab, which may have closed.
    pub fn current_tab_id(&self) -> u64 {
        self.current_tab_id.load(Ordering::SeqCst)
    }

    /// Makes the tab with this id the current one.
    pub fn set_current_tab_id(&self, id: u64) {
        self.current_tab_id.store(id, Ordering::SeqCst);
    }

    /// Returns the tab with this id.
    pub fn tab(&self, id: u64) -> Result<Arc<Tab>> {
        self.tabs()
            .into_iter()
            .find(|tab| tab.id == id)
            .ok_or_else(no_such_tab)
    }

    /// Returns the current tab. If that has closed, the newest tab becomes the current one.
    pub fn current_tab(&self) -> Result<Arc<Tab>> {
        let tabs = self.tabs();
        let current_id = self.current_tab_id();
        let current = tabs.iter().find(|tab| tab.id == current_id);
        let tab = current.or(tabs.last()).ok_or_else(no_such_tab)?;

        // The choice is kept, so that a tab which opens later does not become current unasked.
        self.set_current_tab_id(tab.id);
        Ok(tab.clone())
    }

    /// Opens a blank tab next to the current one, and makes it the current one.
    pub async fn open_tab(&self) -> Result<Arc<Tab>> {
        let neighbor = self.current_tab().ok().filter(|tab| self.may_open_beside(tab));
        let tab = self.browser.open_tab(self.number, neighbor.as_deref()).await?;
        self.set_current_tab_id(tab.id);
        Ok(tab)
    }

    /// Says whether a new tab may share a window with `tab`. If not, it gets a window of its own.
    fn may_open_beside(&self, tab: &Tab) -> bool {
        if self.browser.is_owners() {
            return true;
        }
        // In a browser that the bridge launched, a tab with no session is one that the owner
        // opened. New tabs stay out of that window.
        tab.session_number() != NO_SESSION
    }
}

fn no_such_tab() -> Error {
    Error::new(Code::TAB_NOT_FOUND, "The session has no such tab.")
        .hint("browser_list_tabs shows them.")
}
