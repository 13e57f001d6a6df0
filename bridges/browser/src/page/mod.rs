//! The tab that one call works on.

mod element;
pub mod keys;
mod navigation;
mod tree;

use std::sync::Arc;
use std::time::Duration;

use adom_accessibility::outline::{self, Line};
use adom_bridge_sdk::{Class, Cx, PermissionRequest, Result};
pub use element::{Locator, Point};
pub use navigation::{Arrived, address};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
pub use tree::Refs;

use crate::extension;
use crate::sessions::{Key, Session, Sessions};
use crate::tab::{DIALOG_OPEN, Dialog, Tab};

const AFTER_ACTION: Duration = Duration::from_secs(10);
const MAX_CHANGES: usize = 40;
const MAX_LINES_OF_NEW_PAGE: usize = 80;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Where {
    /// Needed only when your thread has several.
    pub session_id: Option<String>,
    /// Default: the session's current tab.
    pub tab_id: Option<u64>,
}

pub struct Page {
    pub cx: Arc<Cx>,
    pub session: Arc<Session>,
    pub tab: Arc<Tab>,
}

/// What an action led to.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Acted<T> {
    #[serde(flatten)]
    pub outcome: T,
    /// Given when it has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    /// Answer it with browser_dialog.
    #[serde(skip_serializing_if = "Option::is_none")]
    dialog: Option<Dialog>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    new_tabs: Vec<u64>,
    /// Wait for it with browser_downloads.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    downloading: bool,
    /// Connections and files that the page did not get.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failed: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    observed: Option<Observed>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Observed {
    /// Snapshot lines: + is new, ~ has changed and - has gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed: Vec<String>,
    /// Of a new page.
    #[serde(skip_serializing_if = "Option::is_none")]
    snapshot: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// It was still changing after 2 s.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsettled: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct Action {
    #[serde(flatten)]
    pub place: Where,
    /// Wait for the page to settle, and say what changed.
    #[serde(default)]
    pub observe: bool,
}

pub async fn session(cx: &Cx, id: Option<&str>) -> Result<Arc<Session>> {
    if cx.verb.starts_with("nbrowser_") {
        return extension::session(cx).await;
    }
    let session = cx.host.state::<Sessions>().find(Key::of(cx, id), id.is_some())?;
    if session.browser.isolation.is_none() {
        cx.need(PermissionRequest {
            classes: vec![Class::Execute],
            show: Some(format!("{}, in your own browser.", cx.verb)),
            ..PermissionRequest::default()
        })
        .await?;
    }
    Ok(session)
}

impl Page {
    pub fn new(cx: Cx, session: Arc<Session>, tab: Arc<Tab>) -> Self {
        let cx = Arc::new(cx);
        session
            .browser
            .isolation
            .iter()
            .for_each(|isolation| isolation.guard.lend(&cx));
        Self { cx, session, tab }
    }

    /// For a verb that sees nothing of what the tab shows.
    pub async fn unseen(cx: Cx, place: &Where) -> Result<Self> {
        let session = session(&cx, place.session_id.as_deref()).await?;
        let tab = session.tab(place.tab_id)?;
        Ok(Self::new(cx, session, tab))
    }

    /// The owner may have opened a file in the window, so one that it shows is cleared first.
    pub async fn at(cx: Cx, place: &Where) -> Result<Self> {
        let this = Self::unseen(cx, place).await?;
        let shown = url::Url::parse(&this.tab.state.borrow().url)
            .ok()
            .filter(|url| url.scheme() == "file");
        if let Some((isolation, url)) = this.session.browser.isolation.as_ref().zip(shown) {
            isolation.guard.clear(&this.cx, &url).await?;
        }
        Ok(this)
    }

    /// In the owner's own browser the call has far more already.
    pub async fn need_private(&self, why: &str) -> Result<()> {
        if self.session.browser.isolation.is_some() {
            self.cx
                .need(PermissionRequest {
                    classes: vec![Class::Private],
                    show: Some(why.into()),
                    ..PermissionRequest::default()
                })
                .await?;
        }
        Ok(())
    }

    pub fn failures(&self) -> Vec<String> {
        self.session
            .browser
            .isolation
            .iter()
            .flat_map(|isolation| std::mem::take(&mut *isolation.guard.failures.lock()))
            .collect()
    }

    /// Runs `act` with the tab's input to itself, and sees through a navigation that it starts.
    pub async fn acting<T>(
        &self,
        observes: bool,
        act: impl Future<Output = Result<T>>,
    ) -> Result<Acted<T>> {
        let _turn = self.tab.input_turn.lock().await;
        self.following(observes, act).await
    }

    /// [`Self::acting`], for what may go on beside other input.
    pub async fn following<T>(
        &self,
        observes: bool,
        act: impl Future<Output = Result<T>>,
    ) -> Result<Acted<T>> {
        let before = if observes {
            self.snapshot(None, usize::MAX, 0).await.ok().map(|(lines, _)| lines)
        } else {
            None
        };
        let (url, navigations, last_tab) = (
            self.tab.url(),
            self.tab.state.borrow().navigations,
            self.session.tabs().last().map_or(0, |tab| tab.id),
        );
        let (documents, downloads) = (self.tab.state.borrow().documents, self.downloads_begun());
        let outcome = act.await?;
        let has_left = || self.tab.state.borrow().navigations != navigations;
        let is_settled = !observes || self.settle().await;
        if has_left() {
            self.tab.loaded(AFTER_ACTION).await;
        }
        let observed = if observes {
            self.observe(
                before.filter(|_| self.tab.state.borrow().documents == documents),
                is_settled || has_left(),
            )
            .await
        } else {
            None
        };
        let dialog = self.tab.state.borrow().dialog.clone();
        let new_tabs = self
            .session
            .tabs()
            .iter()
            .map(|tab| tab.id)
            .filter(|id| *id > last_tab)
            .collect();
        Ok(Acted {
            outcome,
            url: Some(self.tab.url()).filter(|now| *now != url),
            dialog,
            new_tabs,
            downloading: self.downloads_begun() != downloads,
            failed: self
                .failures()
                .into_iter()
                .chain(self.unreachable().filter(|_| has_left()))
                .collect(),
            observed,
        })
    }

    fn downloads_begun(&self) -> u64 {
        self.session.browser.isolation.as_ref().map_or(0, |isolation| {
            isolation.downloads.begun.load(std::sync::atomic::Ordering::SeqCst)
        })
    }

    async fn settle(&self) -> bool {
        let settling = async {
            self.document()
                .await?
                .run(&self.tab, "settle", json!([200, 2000]))
                .await
        };
        settling.await.is_ok_and(|is_settled| is_settled == true)
    }

    async fn observe(&self, before: Option<Vec<Line>>, is_settled: bool) -> Option<Observed> {
        let (lines, is_cut) = self
            .snapshot(
                None,
                if before.is_some() {
                    usize::MAX
                } else {
                    MAX_LINES_OF_NEW_PAGE
                },
                0,
            )
            .await
            .ok()?;
        let Some(before) = before else {
            return Some(Observed {
                snapshot: Some(outline::text(&lines)),
                truncated: is_cut,
                ..Observed::default()
            });
        };
        let mut changed = outline::differences(&before, &lines);
        let truncated = changed.len() > MAX_CHANGES;
        changed.truncate(MAX_CHANGES);
        Some(Observed { changed, truncated, unsettled: !is_settled, snapshot: None })
    }

    /// Sends input events in one go. One that opens a dialog or closes the tab has arrived, though it is never answered.
    pub async fn dispatch(&self, method: &str, events: Vec<serde_json::Value>) -> Result<()> {
        self.tab.check()?;
        let sent: Vec<_> = events
            .into_iter()
            .map(|event| {
                self.tab
                    .send_in::<serde_json::Value>(&self.tab.session, method, event)
            })
            .collect();
        match futures_util::future::try_join_all(sent).await {
            Err(why) if why.code != DIALOG_OPEN && !self.tab.state.borrow().is_closed => Err(why),
            _ => Ok(()),
        }
    }
}
