//! Knowing which pages a script of an agent may have tampered with. Those are *scripted*.
//!
//! A script can reach the tabs that opened its own, and those that its own has opened. Such tabs
//! are a *family*. A script in one makes all of them scripted, and so is any page that they load
//! while another of them still is.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

/// What the tabs of one family share.
#[derive(Default)]
pub struct Family {
    tab_ids: HashSet<u64>,
    scripted_tab_ids: HashSet<u64>,
    /// How many scripts have been sent that may not have started yet.
    pending_scripts: usize,
}

impl Family {
    /// Returns the family of a new tab, which is that of its opener if it has one.
    pub(super) fn of_new_tab(id: u64, openers: Option<&Arc<Mutex<Self>>>) -> Arc<Mutex<Self>> {
        let shared = openers.cloned().unwrap_or_default();
        let mut family = shared.lock();
        family.tab_ids.insert(id);
        if !family.scripted_tab_ids.is_empty() {
            family.scripted_tab_ids.insert(id);
        }
        drop(family);
        shared
    }

    /// Records that a tab has replaced its page with one that a server sent.
    pub(super) fn on_page_from_server(&mut self, id: u64) {
        let is_out_of_reach = self.scripted_tab_ids.iter().all(|scripted| *scripted == id);
        if is_out_of_reach && self.pending_scripts == 0 {
            self.scripted_tab_ids.clear();
        }
    }

    /// Says whether a script may have tampered with the page of this tab.
    pub(super) fn is_scripted(&self, id: u64) -> bool {
        self.scripted_tab_ids.contains(&id)
    }

    /// Records that a script is about to be sent to one of the tabs.
    pub(super) fn on_script_pending(&mut self) {
        self.scripted_tab_ids = self.tab_ids.clone();
        self.pending_scripts += 1;
    }

    /// Records that a pending script has started, or never will.
    pub(super) fn on_script_started(&mut self) {
        self.pending_scripts -= 1;
    }

    pub(super) fn on_closed(&mut self, id: u64) {
        self.tab_ids.remove(&id);
        self.scripted_tab_ids.remove(&id);
    }
}
