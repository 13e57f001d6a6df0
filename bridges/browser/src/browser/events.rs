//! Handling a browser's events: tabs that come and go, downloads, and paused requests.
//!
//! An event is handled as soon as it is read. So it has taken effect before any reply that follows
//! it is delivered.
//!
//! An *isolated* browser is one that the bridge launched, as opposed to the owner's everyday one.
//! Its *guard* decides which addresses and files its pages may reach. A *session* is one agent's
//! set of tabs. A `cdp_session` is something else: the DevTools protocol's channel to one *target*,
//! which is a tab, a frame or a worker.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::instance::Browser;
use crate::cdp::browser::{CancelDownload, DownloadStart};
use crate::cdp::diagnostics::{EnableInspector, EnableLog};
use crate::cdp::emulation::SetFocusEmulationEnabled;
use crate::cdp::fetch::{ContinueRequest, FailRequest, PausedRequest, RequestPattern};
use crate::cdp::runtime::RunIfWaitingForDebugger;
use crate::cdp::target::{AttachToTarget, SetAutoAttach, TargetInfo, TargetKind};
use crate::cdp::{self, Event, SessionEvent};
use crate::page::{NO_SESSION, Tab};

/// How many bytes of response bodies the browser keeps for each tab.
const RESPONSE_BUFFER_BYTES: usize = 32 << 20;

impl Browser {
    /// Handles one message from the browser, which is a reply or an event.
    pub(super) fn handle_message(&self, json: &str) {
        let Some(SessionEvent { cdp_session, event }) = self.client.receive(json) else {
            return;
        };
        // A saved password has protocol sessions of its own, in which it pauses every request.
        let swap = self.secrets.swaps.lock().get(&cdp_session).cloned();
        if let Some(swap) = swap
            && matches!(event, Event::RequestPaused { .. })
        {
            return swap.on_paused(cdp_session, json);
        }
        let source_tab = self.tabs_by_cdp_session.lock().get(&cdp_session).cloned();
        match event {
            Event::Attached { session_id, target_info } => {
                self.on_attached(source_tab, &session_id, &target_info);
            }
            Event::Detached { session_id } => self.on_detached(&session_id),
            Event::TargetChanged { target_info } => self.update_tab(&target_info),
            Event::TargetCreated { target_info } => self.on_target_created(&target_info),
            Event::DownloadStarting(start) => self.on_download_starting(&start),
            Event::DownloadProgress(progress) => {
                if let Some(isolation) = &self.isolation {
                    isolation.downloads.record_progress(progress);
                }
            }
            Event::RequestPaused(paused) => self.on_request_paused(cdp_session, paused),
            event => {
                if let Some(tab) = source_tab {
                    tab.handle_event(&cdp_session, event);
                }
            }
        }
    }

    /// Attaches to a tab of the owner's browser only if one of the bridge's tabs opened it.
    fn on_target_created(&self, target: &TargetInfo) {
        if self.is_owners() && self.tab_of_target(&target.opener_id).is_some() {
            self.send_and_forget(AttachToTarget::new(&target.target_id));
        }
    }

    /// Sets up a new tab, frame or worker. It stays paused until it is set up, so that nothing runs
    /// unguarded. `parent_tab` is the tab that a frame or a worker runs in. A new tab has none.
    fn on_attached(&self, parent_tab: Option<Arc<Tab>>, cdp_session: &str, target: &TargetInfo) {
        if let Some(guard) = self.guard() {
            let paused = guard.paused_patterns().iter();
            let patterns = paused.map(|&url_pattern| RequestPattern { url_pattern }).collect();
            self.client
                .send_and_forget(cdp_session, cdp::fetch::Enable { patterns });
        }

        let mut new_tab = None;
        match parent_tab {
            None if self.is_new_tab(target) => {
                let tab = self.create_tab(cdp_session, target);
                self.subscribe(cdp_session, tab.clone());
                new_tab = Some(tab);
            }
            Some(tab) if target.kind == TargetKind::Iframe => {
                let frame_id = target.target_id.clone();
                tab.frame_sessions.lock().insert(frame_id, cdp_session.to_owned());
                self.subscribe(cdp_session, tab);
            }
            _ => {}
        }
        self.client.send_and_forget(cdp_session, RunIfWaitingForDebugger {});

        // Calls see the tab only from here on, so their commands follow those that set it up.
        if let Some(tab) = new_tab {
            self.tabs.send_modify(|tabs| tabs.push(tab));
        }
    }

    fn is_new_tab(&self, target: &TargetInfo) -> bool {
        // Only a special page, such as a prerendered one, has a subtype.
        let is_ordinary_page = target.kind == TargetKind::Page && target.subtype.is_none();
        is_ordinary_page && self.tab_of_target(&target.target_id).is_none()
    }

    /// Makes a tab, which belongs to the same session as the tab that opened it.
    fn create_tab(&self, cdp_session: &str, target: &TargetInfo) -> Arc<Tab> {
        let id = self.last_tab_id.fetch_add(1, Ordering::SeqCst) + 1;
        let opener = self.tab_of_target(&target.opener_id);
        let client = self.client.clone();
        let ref_counter = self.ref_counter.clone();
        let tab = Tab::new(id, client, cdp_session, target, ref_counter, opener.as_deref());
        if let Some(opener) = opener {
            tab.assign_to_session(opener.session_number());
        }
        Arc::new(tab)
    }

    /// Switches on the events of `cdp_session`, and routes them to `tab`.
    fn subscribe(&self, cdp_session: &str, tab: Arc<Tab>) {
        self.tabs_by_cdp_session.lock().insert(cdp_session.to_owned(), tab);

        let client = &self.client;
        client.send_and_forget(cdp_session, cdp::page::Enable {});
        client.send_and_forget(cdp_session, cdp::runtime::Enable {});
        client.send_and_forget(cdp_session, EnableLog {});
        client.send_and_forget(cdp_session, EnableInspector {});
        let enable_network = cdp::network::Enable {
            max_total_buffer_size: RESPONSE_BUFFER_BYTES,
            // The bridge never reads the body of a request.
            max_post_data_size: 0,
        };
        client.send_and_forget(cdp_session, enable_network);
        client.send_and_forget(cdp_session, SetAutoAttach::PAUSED);
        // This makes a tab behave as if it had the focus, even while it is covered or hidden.
        client.send_and_forget(cdp_session, SetFocusEmulationEnabled { enabled: true });
    }

    fn on_detached(&self, cdp_session: &str) {
        let tab = self.tabs_by_cdp_session.lock().remove(cdp_session);
        let Some(tab) = tab else {
            return;
        };
        tab.frame_sessions.lock().retain(|_, other| other != cdp_session);
        // If only one of its frames has gone, the tab itself stays.
        let is_frame = tab.cdp_session != cdp_session;
        if is_frame {
            return;
        }

        self.tabs_by_cdp_session.lock().retain(|_, other| other.id != tab.id);
        self.tabs.send_modify(|tabs| tabs.retain(|other| other.id != tab.id));

        // A browser whose last window the owner has closed must not linger unseen.
        let was_last_tab = self.tabs.borrow().is_empty();
        if was_last_tab && let Some(isolation) = &self.isolation {
            isolation.stop_requested.raise();
        }
        tab.mark_closed();
    }

    fn on_download_starting(&self, start: &DownloadStart) {
        let Some(isolation) = &self.isolation else {
            return;
        };
        let session_number = self.session_of_frame(&start.frame_id);
        let is_admitted = isolation.downloads.admit(start, session_number);
        if !is_admitted {
            self.send_and_forget(CancelDownload { guid: &start.guid });
        }
    }

    fn session_of_frame(&self, frame_id: &str) -> u64 {
        let tabs = self.tabs.borrow();
        match tabs.iter().find(|tab| tab.has_frame(frame_id)) {
            Some(tab) => tab.session_number(),
            None => NO_SESSION,
        }
    }

    /// Lets a page's paused request go on, if the guard allows it.
    fn on_request_paused(&self, cdp_session: String, paused: PausedRequest) {
        let Some(isolation) = &self.isolation else {
            return;
        };
        let guard = isolation.guard.clone();
        let client = self.client.clone();
        tokio::spawn(async move {
            let is_allowed = guard.allows(&paused).await;
            let request_id = paused.request_id;
            if is_allowed {
                client.send_and_forget(&cdp_session, ContinueRequest { request_id });
            } else {
                client.send_and_forget(&cdp_session, FailRequest::access_denied(request_id));
            }
        });
    }
}
