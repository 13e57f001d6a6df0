//! The verbs that open, list, show and close a session's tabs.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Cx, Drive, Nothing, Result, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::spec;
use crate::call::{PageReport, TabArgs, TabCall, parse_address};
use crate::cdp::target::ActivateTarget;
use crate::page::Dialog;
use crate::session::{Session, Sessions, session_for_call};

const MAX_LISTED_URL_LENGTH: usize = 300;

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(focus_window_spec(), focus_window),
        Verb::new(open_tab_spec(), open_tab),
        Verb::new(list_tabs_spec(), list_tabs),
        Verb::new(switch_tab_spec(), switch_tab),
        Verb::new(close_tab_spec(), close_tab),
    ]
}

#[derive(Serialize, JsonSchema)]
struct TabList {
    /// The session's tabs, oldest first.
    tabs: Vec<TabSummary>,
}

/// One tab in a list.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TabSummary {
    /// The tab's id.
    tab_id: u64,
    /// Its page's address.
    url: String,
    /// Its page's title.
    title: String,
    /// It is the session's current tab.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    current: bool,
    /// It has crashed. browser_reload loads it again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    crashed: bool,
    /// Its page's open dialog.
    #[serde(skip_serializing_if = "Option::is_none")]
    dialog: Option<Dialog>,
}

/// Describes a session's tabs from what is known already, so that no tab can hold the list up.
pub fn summarize_tabs(session: &Session) -> Vec<TabSummary> {
    let current_id = session.current_tab().ok().map(|tab| tab.id);
    let mut summaries = Vec::new();
    for tab in session.tabs() {
        let state = tab.state.borrow();
        summaries.push(TabSummary {
            tab_id: tab.id,
            url: clipped(&state.url, MAX_LISTED_URL_LENGTH),
            title: state.title.clone(),
            current: current_id == Some(tab.id),
            crashed: state.is_crashed,
            dialog: state.dialog.clone(),
        });
    }
    summaries
}

fn focus_window_spec() -> VerbSpec {
    spec("browser_focus_window", "Bring a tab and its window to the front.")
        .changes()
        .drive(Drive::Foreground)
}

async fn focus_window(cx: Cx, args: TabArgs) -> Result<Nothing> {
    let call = TabCall::without_content(cx, &args).await?;
    call.browser()
        .send(ActivateTarget { target_id: &call.tab.target_id })
        .await?;
    Ok(Nothing {})
}

fn open_tab_spec() -> VerbSpec {
    spec("browser_open_tab", "Open a tab, and make it the current one.")
        .example(r#"{"url":"https://example.com"}"#)
        .changes()
        .timeout(60)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenTabArgs {
    /// The session, needed only when your thread has several.
    session_id: Option<String>,
    /// The address to open. Default: a blank page.
    url: Option<String>,
}

async fn open_tab(cx: Cx, args: OpenTabArgs) -> Result<PageReport> {
    let url = args.url.as_deref().map(parse_address).transpose()?;
    let session = session_for_call(&cx, args.session_id.as_deref()).await?;
    let previous_tab_id = session.current_tab_id();
    let tab = session.open_tab().await?;

    let call = TabCall::new(cx, session, tab);
    let Some(url) = url else {
        return Ok(call.report_page().await);
    };
    let page = call.navigate(&url).await;

    // A call that fails leaves the session as it was.
    if page.is_err() {
        call.session.set_current_tab_id(previous_tab_id);
        call.browser().close_tab(&call.tab).await?;
    }
    page
}

fn list_tabs_spec() -> VerbSpec {
    spec("browser_list_tabs", "List a session's tabs.")
}

async fn list_tabs(cx: Cx, args: TabArgs) -> Result<TabList> {
    let session = session_for_call(&cx, args.session_id.as_deref()).await?;
    session.browser.refresh_titles().await;
    Ok(TabList { tabs: summarize_tabs(&session) })
}

fn switch_tab_spec() -> VerbSpec {
    spec("browser_switch_tab", "Make a tab the current one, and show it.")
        .example(r#"{"tabId":2}"#)
        .changes()
        .drive(Drive::Foreground)
}

async fn switch_tab(cx: Cx, args: TabArgs) -> Result<TabList> {
    let call = TabCall::without_content(cx, &args).await?;
    call.session.set_current_tab_id(call.tab.id);
    call.browser()
        .send(ActivateTarget { target_id: &call.tab.target_id })
        .await?;
    Ok(TabList { tabs: summarize_tabs(&call.session) })
}

fn close_tab_spec() -> VerbSpec {
    spec("browser_close_tab", "Close a tab. The last one takes its session with it.").changes()
}

async fn close_tab(cx: Cx, args: TabArgs) -> Result<TabList> {
    let call = TabCall::without_content(cx, &args).await?;
    call.browser().close_tab(&call.tab).await?;
    if call.session.tabs().is_empty() {
        call.cx.host.state::<Sessions>().close(&call.session).await?;
    }
    Ok(TabList { tabs: summarize_tabs(&call.session) })
}
