//! Running an action on a page, and reporting what it led to.
//!
//! A click may start a navigation, open a tab or a dialog, or start a download. The report tells
//! the agent of all that in the same reply, which saves it a call to find out.
//!
//! To *observe* is to compare *snapshots*, which are text outlines of the page, from before and
//! after the action. A page has *settled* when its document has stopped changing for a moment.

use std::time::Duration;

use adom_accessibility::outline::{self, Outline};
use adom_bridge_sdk::Result;
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tab_call::{TabArgs, TabCall};
use crate::page::Dialog;
use crate::page::operations::WaitUntilSettled;

/// How long to wait for a page to load, when an action has started a navigation.
const LOAD_TIMEOUT: Duration = Duration::from_secs(10);
const WAIT_UNTIL_SETTLED: WaitUntilSettled = WaitUntilSettled { quiet_ms: 200, timeout_ms: 2000 };
const MAX_CHANGED_LINES: usize = 40;
const MAX_LINES_OF_NEW_PAGE: usize = 80;
const ALL_LINES: usize = usize::MAX;

/// The arguments that every action takes.
#[derive(Deserialize, JsonSchema)]
pub struct ActionArgs {
    #[serde(flatten)]
    pub tab: TabArgs,
    /// Wait for the page to settle, and say what changed.
    #[serde(default)]
    observe: bool,
}

/// An action's own result, with what else it led to.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActionReport<T> {
    #[serde(flatten)]
    pub outcome: T,
    /// The tab's address, if it has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    /// The page's open dialog. Answer it with browser_dialog.
    #[serde(skip_serializing_if = "Option::is_none")]
    dialog: Option<Dialog>,
    /// The ids of the tabs that have opened.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    new_tabs: Vec<u64>,
    /// A download has begun. Wait for it with browser_downloads.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    downloading: bool,
    /// The connections and files that the page did not get.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failed: Vec<String>,
    /// What changed in the page, given with `observe`.
    #[serde(skip_serializing_if = "Option::is_none")]
    observed: Option<Observation>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Observation {
    /// The snapshot lines that differ: + is new, ~ has changed and - has gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed: Vec<String>,
    /// The snapshot of the new page, if the tab has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    snapshot: Option<String>,
    /// Some lines are left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// The page was still changing after 2 s.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsettled: bool,
}

/// How things stood just before an action.
struct StartingPoint {
    /// The whole page, if the caller observes it and it could be read.
    snapshot: Option<Outline>,
    url: String,
    /// How many navigations the tab had begun.
    navigation_count: u64,
    /// How many of those had brought a new document.
    document_count: u64,
    newest_tab_id: u64,
    download_count: u64,
}

impl TabCall {
    /// Runs an action that uses the tab's mouse or keyboard, once no other call is using them.
    pub async fn run_input<T>(
        &self,
        args: &ActionArgs,
        action: impl Future<Output = Result<T>>,
    ) -> Result<ActionReport<T>> {
        let _input = self.tab.input_lock.lock().await;
        self.run_action(args, action).await
    }

    /// Runs an action, waits for any navigation that it starts, and reports what it led to.
    pub async fn run_action<T>(
        &self,
        args: &ActionArgs,
        action: impl Future<Output = Result<T>>,
    ) -> Result<ActionReport<T>> {
        let start = self.record_start(args).await;
        let outcome = action.await?;

        let mut observed = None;
        if args.observe {
            observed = self.observe(&start).await;
        } else {
            self.wait_for_navigation(&start).await;
        }

        let mut new_tabs: Vec<u64> = self.session.tabs().iter().map(|tab| tab.id).collect();
        // Tab ids count upwards, so a higher id is a tab that opened during the action.
        new_tabs.retain(|id| *id > start.newest_tab_id);

        let mut failed = self.take_network_failures();
        if self.has_navigated(&start) {
            failed.extend(self.tab.state.borrow().load_failure());
        }

        let url = self.tab.url();
        let dialog = self.tab.state.borrow().dialog.clone();
        Ok(ActionReport {
            outcome,
            url: if url == start.url { None } else { Some(url) },
            dialog,
            new_tabs,
            downloading: self.download_count() != start.download_count,
            failed,
            observed,
        })
    }

    async fn record_start(&self, args: &ActionArgs) -> StartingPoint {
        let mut snapshot = None;
        if args.observe {
            snapshot = self.try_snapshot(ALL_LINES).await;
        }
        let newest_tab_id = self.session.tabs().last().map(|tab| tab.id).unwrap_or_default();
        let url = self.tab.url();
        let download_count = self.download_count();

        let state = self.tab.state.borrow();
        StartingPoint {
            snapshot,
            url,
            navigation_count: state.navigation_count,
            document_count: state.document_count,
            newest_tab_id,
            download_count,
        }
    }

    fn download_count(&self) -> u64 {
        match &self.browser().isolation {
            Some(isolation) => isolation.downloads.started_count(),
            None => 0,
        }
    }

    fn has_navigated(&self, start: &StartingPoint) -> bool {
        self.tab.state.borrow().navigation_count != start.navigation_count
    }

    async fn wait_for_navigation(&self, start: &StartingPoint) {
        if self.has_navigated(start) {
            self.tab.wait_for_load(LOAD_TIMEOUT).await;
        }
    }

    /// Lets the page settle, and describes how it differs. Returns `None` if it cannot be read.
    async fn observe(&self, start: &StartingPoint) -> Option<Observation> {
        let settled = self.wait_until_settled().await;
        let is_settled = settled.or_debug("cannot watch a page settle").unwrap_or(false);
        self.wait_for_navigation(start).await;

        let is_same_document = self.tab.state.borrow().document_count == start.document_count;
        if !is_same_document {
            return self.observe_new_page().await;
        }
        let Some(before) = &start.snapshot else {
            return self.observe_new_page().await;
        };
        // A navigation cuts short the wait for the page to settle. That does not mean that the page
        // keeps changing.
        let unsettled = !is_settled && !self.has_navigated(start);

        let after = self.try_snapshot(ALL_LINES).await?;
        let mut changed = outline::differences(&before.lines, &after.lines);
        let truncated = changed.len() > MAX_CHANGED_LINES;
        changed.truncate(MAX_CHANGED_LINES);
        Some(Observation { changed, snapshot: None, truncated, unsettled })
    }

    async fn observe_new_page(&self) -> Option<Observation> {
        let snapshot = self.try_snapshot(MAX_LINES_OF_NEW_PAGE).await?;
        Some(Observation {
            snapshot: Some(outline::text(&snapshot.lines)),
            truncated: snapshot.truncated,
            ..Observation::default()
        })
    }

    async fn wait_until_settled(&self) -> Result<bool> {
        let document = self.tab.document().await?;
        document.run(WAIT_UNTIL_SETTLED).await
    }

    /// Takes a snapshot if the page allows it. A failure, such as one caused by an open dialog,
    /// gives `None` and does not fail the action.
    async fn try_snapshot(&self, max_lines: usize) -> Option<Outline> {
        self.tab.snapshot(max_lines).await.or_debug("cannot observe a page")
    }
}
