//! The tab that a call works on, together with its session and the call's permissions.
//!
//! A *session* is one agent's set of tabs in a browser. A browser that the bridge launched has a
//! *guard*, which decides what its pages may reach.

use std::sync::Arc;

use adom_bridge_sdk::{Class, Cx, PermissionRequest, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::browser::Browser;
use crate::page::Tab;
use crate::session::{Session, session_for_call};

/// The arguments with which a verb names a tab.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TabArgs {
    /// The session, needed only when your thread has several.
    pub session_id: Option<String>,
    /// The tab. Default: the session's current one.
    pub tab_id: Option<u64>,
}

/// One call on one tab.
pub struct TabCall {
    pub cx: Arc<Cx>,
    pub session: Arc<Session>,
    pub tab: Arc<Tab>,
}

impl TabCall {
    /// Starts a call on a known tab. While the call lasts, pages may load the files that the call
    /// may read.
    pub fn new(cx: Cx, session: Arc<Session>, tab: Arc<Tab>) -> Self {
        let cx = Arc::new(cx);
        if let Some(guard) = session.browser.guard() {
            guard.register_call(&cx);
        }
        Self { cx, session, tab }
    }

    /// Starts a call that learns nothing of what the tab shows, such as one that closes it.
    pub async fn without_content(cx: Cx, args: &TabArgs) -> Result<Self> {
        let session = session_for_call(&cx, args.session_id.as_deref()).await?;
        let tab = match args.tab_id {
            Some(id) => session.tab(id)?,
            None => session.current_tab()?,
        };
        Ok(Self::new(cx, session, tab))
    }

    /// Starts a call that reads or changes what the tab shows.
    ///
    /// The owner may have opened a file in the tab. Then the call needs permission to read it.
    pub async fn with_page_access(cx: Cx, args: &TabArgs) -> Result<Self> {
        let call = Self::without_content(cx, args).await?;
        let shown_url = Url::parse(&call.tab.state.borrow().url);
        if let Ok(url) = shown_url
            && url.scheme() == "file"
            && let Some(guard) = call.browser().guard()
        {
            guard.authorize(&call.cx, &url).await?;
        }
        Ok(call)
    }

    /// Returns the browser that the tab is in.
    pub fn browser(&self) -> &Browser {
        &self.session.browser
    }

    /// Gets the `private` permission. A call in the owner's browser skips this, because it already
    /// has `execute`, which allows far more.
    pub async fn need_private(&self, purpose: &str) -> Result<()> {
        if !self.browser().is_owners() {
            self.cx
                .need(PermissionRequest::for_class(Class::Private, purpose))
                .await?;
        }
        Ok(())
    }

    /// Returns the connections and files that pages were denied since this was last called.
    pub fn take_network_failures(&self) -> Vec<String> {
        match self.browser().guard() {
            Some(guard) => guard.activity.take_failures(),
            None => Vec::new(),
        }
    }
}
