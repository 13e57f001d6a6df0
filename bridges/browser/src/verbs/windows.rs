//! The verbs that open, list and close sessions, each of which has a window.
//!
//! A *session* is one agent's set of tabs. It is in an *isolated* browser, which the bridge
//! launches, or in the owner's own, which the arguments call *native*. A *thread* is the name that
//! an agent gives its conversation.

use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::desktop::{FlashWindow, ListWindows};
use adom_bridge_sdk::{Code, Cx, Drive, Error, Nothing, Result, Verb, VerbSpec};
use adom_log::LogError;
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::spec;
use super::tabs::{TabSummary, summarize_tabs};
use crate::call::{PageReport, TabArgs, TabCall, parse_address};
use crate::launch::isolated::LaunchOptions;
use crate::launch::native::{self, NativeOptions};
use crate::network::Side;
use crate::session::{Agent, Session, SessionKey, Sessions, session_for_call};

const MAX_SESSION_ID_LENGTH: usize = 100;
const MAX_PROFILE_LENGTH: usize = 64;
const REFRESH_TITLES_TIMEOUT: Duration = Duration::from_secs(2);

/// Returns the verbs of this module.
pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(open_window_spec(), open_window),
        Verb::new(close_window_spec(), close_window),
        Verb::new(list_windows_spec(), list_windows),
        Verb::new(alert_window_spec(), alert_window),
    ]
}

fn open_window_spec() -> VerbSpec {
    let summary = "Open a browser window of your own on the desktop, apart from the owner's.";
    let notes = "Public addresses need no permission; the desktop's loopback and local network \
                 ask. A session that is open is reused. Its pages and cookies go when it closes, \
                 unless it has a `profile`.";
    spec("browser_open_window", summary)
        .notes(notes)
        .example(r#"{"sessionId":"s1","url":"https://example.com"}"#)
        .changes()
        .drive(Drive::Foreground)
        .timeout(90)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenWindowArgs {
    /// Your own name for the session. Other threads' names are apart from yours.
    session_id: Option<String>,
    /// The address to open.
    url: Option<String>,
    /// A name under which sign-ins are kept.
    profile: Option<String>,
    /// The machine that localhost means. With `agent`, it is your own.
    from: Option<Side>,
    /// Show no window.
    headless: Option<bool>,
    /// The owner's own chrome, chromium, edge or brave. It needs `execute`; use it only when asked.
    native_browser: Option<String>,
    /// A profile of the owner's browser, by its id from desktop_list_browsers.
    native_profile: Option<String>,
    /// Allow the owner's browser to be closed and opened again.
    #[serde(default)]
    native_relaunch: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenWindowResult {
    #[serde(flatten)]
    page: PageReport,
    /// The browser shows no window.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    headless: bool,
    /// The owner's browser was started for this session.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    launched_fresh: bool,
}

/// A session that is ready for use.
struct OpenSession {
    session: Arc<Session>,
    launched_owners_browser: bool,
}

async fn open_window(cx: Cx, args: OpenWindowArgs) -> Result<OpenWindowResult> {
    let url = args.url.as_deref().map(parse_address).transpose()?;
    let key = SessionKey::of(&cx, args.session_id.as_deref());
    if !(1..=MAX_SESSION_ID_LENGTH).contains(&key.id.len()) {
        let message = format!("`sessionId` has 1 to {MAX_SESSION_ID_LENGTH} characters.");
        return Err(Error::invalid(message));
    }

    let sessions = cx.host.state::<Sessions>();
    let is_new_session = sessions.get(&key).is_none();
    let wants_owners_browser = args.native_browser.is_some() || args.native_profile.is_some();
    let OpenSession { session, launched_owners_browser } = if wants_owners_browser {
        open_in_owners_browser(&cx, key, args).await?
    } else {
        open_in_isolated_browser(&cx, key, args).await?
    };

    let isolation = session.browser.isolation.as_ref();
    let headless = isolation.is_some_and(|isolation| isolation.is_headless);
    let tab = session.current_tab()?;
    let call = TabCall::new(cx, session, tab);
    let page = match url {
        Some(url) => call.navigate(&url).await,
        None => Ok(call.report_page().await),
    };

    // A call that fails leaves no window behind.
    if page.is_err() && is_new_session {
        sessions.close(&call.session).await?;
    }
    Ok(OpenWindowResult { page: page?, headless, launched_fresh: launched_owners_browser })
}

async fn open_in_isolated_browser(
    cx: &Cx,
    key: SessionKey,
    args: OpenWindowArgs,
) -> Result<OpenSession> {
    let options = LaunchOptions {
        profile: args.profile.as_deref().map(parse_profile_name).transpose()?,
        headless: args.headless.unwrap_or(false),
        localhost: args.from.unwrap_or(Side::Desktop),
    };
    let sessions = cx.host.state::<Sessions>();
    let session = sessions.open_isolated(cx.clone(), key, options).await?;
    Ok(OpenSession { session, launched_owners_browser: false })
}

/// Checks a profile's name, and returns it in lower case. The name becomes a folder's name, and
/// some disks do not tell letter cases apart.
fn parse_profile_name(name: &str) -> Result<String> {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    let is_valid = (1..=MAX_PROFILE_LENGTH).contains(&name.len()) && name.chars().all(is_allowed);
    if !is_valid {
        return Err(Error::invalid(format!(
            "`profile` is 1 to {MAX_PROFILE_LENGTH} letters, digits, dashes or underscores."
        )));
    }
    Ok(name.to_lowercase())
}

async fn open_in_owners_browser(
    cx: &Cx,
    key: SessionKey,
    args: OpenWindowArgs,
) -> Result<OpenSession> {
    if args.from == Some(Side::Agent) || args.profile.is_some() {
        return Err(Error::invalid("`from` and `profile` are not for the owner's own browser."));
    }

    let sessions = cx.host.state::<Sessions>();
    if let Some(existing) = sessions.get(&key) {
        if !existing.browser.is_owners() {
            return Err(Error::new(Code::SESSION_IN_USE, "That session is in another browser.")
                .hint("Choose another sessionId."));
        }
        // The session is looked up again, because that also gets the permission to use it.
        let session = session_for_call(cx, Some(&key.id)).await?;
        return Ok(OpenSession { session, launched_owners_browser: false });
    }

    let options = NativeOptions {
        browser: args.native_browser.unwrap_or_else(|| "chrome".to_owned()),
        profile: args.native_profile,
        may_relaunch: args.native_relaunch,
    };
    let window = native::open_window(cx, options).await?;
    let session = sessions.add(key, window.browser);
    session.browser.adopt_tab(session.number, &window.target_id).await?;
    Ok(OpenSession { session, launched_owners_browser: window.was_launched })
}

fn close_window_spec() -> VerbSpec {
    spec("browser_close_window", "Close a session and its tabs.").changes()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CloseWindowArgs {
    /// The session, needed only when the thread has several.
    session_id: Option<String>,
    /// Another thread, to close a session that it has left open.
    thread: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CloseWindowResult {
    /// The session that was closed.
    session_id: String,
}

async fn close_window(cx: Cx, args: CloseWindowArgs) -> Result<CloseWindowResult> {
    let mut agent = Agent::of(&cx);
    if let Some(thread) = args.thread {
        // `browser_list_windows` shows a thread that has no name as the empty string.
        agent.thread = if thread.is_empty() { None } else { Some(thread) };
    }

    let sessions = cx.host.state::<Sessions>();
    let session = sessions.find(&agent, args.session_id.as_deref())?;
    sessions.close(&session).await?;
    Ok(CloseWindowResult { session_id: session.key.id.clone() })
}

fn list_windows_spec() -> VerbSpec {
    let summary = "List the sessions of every thread on your relay, with their tabs.";
    spec("browser_list_windows", summary)
}

#[derive(Serialize, JsonSchema)]
struct ListWindowsResult {
    /// The open sessions.
    windows: Vec<SessionSummary>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SessionSummary {
    /// The session's name.
    session_id: String,
    /// The thread that opened it.
    thread: String,
    /// The name under which its sign-ins are kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<String>,
    /// It is in the owner's own browser, whose tabs are not listed here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    native: bool,
    /// Its tabs.
    tabs: Vec<TabSummary>,
}

async fn list_windows(cx: Cx, _: Nothing) -> Result<ListWindowsResult> {
    let mut sessions = cx.host.state::<Sessions>().of_relay(cx.principal());
    sessions.retain(|session| !session.key.is_for_extension());

    let refreshes = join_all(sessions.iter().map(|session| session.browser.refresh_titles()));
    let refreshed = tokio::time::timeout(REFRESH_TITLES_TIMEOUT, refreshes).await;
    refreshed.or_debug("a browser did not give its titles in time");

    let windows = sessions.iter().map(|session| summarize_session(session)).collect();
    Ok(ListWindowsResult { windows })
}

fn summarize_session(session: &Session) -> SessionSummary {
    let native = session.browser.is_owners();
    SessionSummary {
        session_id: session.key.id.clone(),
        thread: session.key.agent.thread.clone().unwrap_or_default(),
        profile: session.browser.profile().map(str::to_owned),
        native,
        tabs: if native { Vec::new() } else { summarize_tabs(session) },
    }
}

fn alert_window_spec() -> VerbSpec {
    let summary =
        "Ask for the owner's attention to a session's window, without taking their focus.";
    spec("browser_alert_window", summary).changes()
}

async fn alert_window(cx: Cx, args: TabArgs) -> Result<Nothing> {
    let call = TabCall::without_content(cx, &args).await?;
    let pid = call.browser().require_isolation()?.pid;
    let title = call.tab.state.borrow().title.clone();

    let mut windows = call.cx.send(ListWindows {}).await?.windows;
    windows.retain(|window| window.pid == Some(pid));
    // A window's title starts with that of the tab it shows. If the tab is behind another, any
    // window of its browser will do.
    let showing_the_tab = windows.iter().find(|window| window.title.starts_with(&title));
    let Some(window) = showing_the_tab.or(windows.first()) else {
        return Err(Error::new(Code::WINDOW_NOT_FOUND, "The session has no window on the screen.")
            .hint("notify_user gets the owner's attention."));
    };
    call.cx.send(FlashWindow { hwnd: window.hwnd }).await
}
