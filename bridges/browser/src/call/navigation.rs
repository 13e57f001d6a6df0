//! Taking a tab to another page, and reporting where it has arrived.
//!
//! A browser that the bridge launched has a *guard*, which decides what its pages may reach. The
//! owner's own browser has none.

use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::timeout;
use url::Url;

use super::tab_call::TabCall;
use crate::cdp::Command;
use crate::cdp::page::{Navigate, Navigation};
use crate::cdp::runtime::Evaluate;
use crate::network::{Side, is_loopback};
use crate::page::{Dialog, MAX_TITLE_LENGTH};

const LOAD_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a reload, or a step through the history, may take to begin.
const START_TIMEOUT: Duration = Duration::from_secs(5);
const TITLE_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_QUOTED_URL_LENGTH: usize = 200;

/// The identity that the daemon gives to callers on the owner's computer itself.
const LOCAL_PRINCIPAL: &str = "local";
/// The browser's error for a response such as a 404 with no body. The server did answer, so this
/// does not count as a failed navigation.
const EMPTY_ERROR_RESPONSE: &str = "ERR_HTTP_RESPONSE_CODE_FAILURE";

const OWNERS_COMPUTER_HINT: &str = "That address is on the owner's computer. For your own server, \
                                    open a window with \"from\":\"agent\".";
const DOWNLOAD_HINT: &str = "It is a download; browser_downloads waits for it.";

/// The page that a tab has arrived at.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PageReport {
    /// The session's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    session_id: String,
    /// The tab's id.
    tab_id: u64,
    /// The page's address.
    url: String,
    /// The page's title.
    title: String,
    /// The HTTP status with which the page came.
    #[serde(skip_serializing_if = "Option::is_none")]
    http_status: Option<u64>,
    /// The page was still loading after 20 s, and can be used meanwhile.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    loading: bool,
    /// The page's open dialog. Answer it with browser_dialog.
    #[serde(skip_serializing_if = "Option::is_none")]
    dialog: Option<Dialog>,
    /// The connections and files that the page did not get.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failed: Vec<String>,
    /// What to do next, if the result may be a surprise.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

impl TabCall {
    /// Gets permission for an address that the agent named. It may ask the owner.
    pub async fn authorize(&self, url: &Url) -> Result<()> {
        if let Some(password) = url.password() {
            self.browser().secrets.typed.remember(password);
        }
        let Some(guard) = self.browser().guard() else {
            return Ok(());
        };
        let Err(error) = guard.authorize(&self.cx, url).await else {
            return Ok(());
        };

        let mut hints = Vec::new();
        hints.extend(error.hint.as_deref());
        hints.extend(self.wrong_machine_hint(url));
        let hint = hints.join(" ");
        Err(error.hint(hint))
    }

    /// Returns a hint if `url` leads to the owner's computer, because the agent may have meant its
    /// own machine.
    fn wrong_machine_hint(&self, url: &Url) -> Option<&'static str> {
        let side_of_localhost = match self.browser().guard() {
            Some(guard) => guard.localhost(),
            None => Side::Desktop,
        };
        let is_desktop_server = is_loopback(url) && side_of_localhost == Side::Desktop;
        let is_on_desktop = url.scheme() == "file" || is_desktop_server;
        let is_agent_elsewhere = self.cx.principal() != LOCAL_PRINCIPAL;
        if is_on_desktop && is_agent_elsewhere {
            Some(OWNERS_COMPUTER_HINT)
        } else {
            None
        }
    }

    /// Goes to an address, and waits for its page to load.
    pub async fn navigate(&self, url: &Url) -> Result<PageReport> {
        self.authorize(url).await?;
        self.tab.unblock().await?;
        // Earlier failures are thrown away, so that they are not reported as the new page's.
        self.take_network_failures();

        let navigation = match self.tab.send(Navigate { url: url.as_str() }).await {
            Ok(navigation) => navigation,
            // The old page asks whether to leave, and the report shows that dialog.
            Err(error) if error.code == Code::DIALOG_OPEN => Navigation::default(),
            Err(error) => return Err(error),
        };
        if navigation.is_download {
            let report = self.report_page().await;
            return Ok(PageReport { hint: Some(DOWNLOAD_HINT), ..report });
        }
        if let Some(cause) = navigation.error_text
            && !cause.contains(EMPTY_ERROR_RESPONSE)
        {
            return Err(self.navigation_error(url, cause).await);
        }

        let report = self.report_loaded_page().await?;
        Ok(PageReport { hint: self.wrong_machine_hint(url), ..report })
    }

    async fn navigation_error(&self, url: &Url, browsers_cause: String) -> Error {
        self.tab.wait_for_load(LOAD_TIMEOUT).await;

        // The browser knows only that its proxy failed, and the guard knows why.
        let cause = self.take_network_failures().pop().unwrap_or(browsers_cause);
        let url_text = clipped(url.as_str(), MAX_QUOTED_URL_LENGTH);
        let error =
            Error::new(Code::NAVIGATION_FAILED, format!("{url_text} did not load: {cause}."));
        match self.wrong_machine_hint(url) {
            Some(hint) => error.hint(hint),
            None => error,
        }
    }

    /// Sends a command that reloads or moves through the history, and waits for the page to load.
    pub async fn navigate_with(&self, command: impl Command) -> Result<PageReport> {
        let earlier_count = self.tab.state.borrow().navigation_count;
        self.tab.unblock().await?;
        self.tab.send_unchecked(command).await?;

        // The browser answers such a command before it has begun to load.
        let started = self.tab.wait_until(|state| {
            let has_begun = state.navigation_count != earlier_count;
            let is_blocked = state.dialog.is_some() || state.is_closed;
            has_begun || is_blocked
        });
        timeout(START_TIMEOUT, started)
            .await
            .or_debug("a navigation did not begin");
        self.report_loaded_page().await
    }

    /// Does what [`Self::report_page`] does, but fails if the tab or its page has failed.
    async fn report_loaded_page(&self) -> Result<PageReport> {
        let report = self.report_page().await;
        // An open dialog is not a failure, because the report shows it.
        if let Err(error) = self.tab.check_usable()
            && error.code != Code::DIALOG_OPEN
        {
            return Err(error);
        }

        let Some(failure) = self.tab.state.borrow().load_failure() else {
            return Ok(report);
        };
        let error = Error::new(Code::NAVIGATION_FAILED, format!("{failure}."));
        Err(error.with("failed", report.failed))
    }

    /// Waits for the tab's page to load, and describes it.
    pub async fn report_page(&self) -> PageReport {
        let has_loaded = self.tab.wait_for_load(LOAD_TIMEOUT).await;
        let fresh_title = self.read_title().await;
        let url = self.tab.url();
        let failed = self.take_network_failures();

        let state = self.tab.state.borrow();
        PageReport {
            session_id: self.session.key.id.clone(),
            tab_id: self.tab.id,
            url,
            title: fresh_title.unwrap_or_else(|| state.title.clone()),
            http_status: state.http_status,
            loading: !has_loaded,
            dialog: state.dialog.clone(),
            failed,
            hint: None,
        }
    }

    /// Asks the page for its title, because the event that brings the title may come later.
    async fn read_title(&self) -> Option<String> {
        let reply = timeout(TITLE_TIMEOUT, self.tab.send(Evaluate::new("document.title"))).await;
        let reply = reply.or_debug("a page did not give its title in time")?;
        let title = reply.or_debug("cannot read a page's title")?.result.value;
        Some(clipped(title.as_str().unwrap_or_default(), MAX_TITLE_LENGTH))
    }
}
