//! Sessions and their tabs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Drive, Error, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{changing, looking};
use crate::page::{self, Arrived, Page, Where, address};
use crate::sessions::{Key, Session, Sessions};
use crate::tab::Dialog;
use crate::{launch, native};

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            changing("open_window", "Open a browser window of your own on the desktop, apart from the owner's.")
                .notes("Public addresses need no permission; the desktop's loopback and local network ask. A session that is open is reused. Its pages and cookies go when it closes, unless it has a `profile`.")
                .example(r#"{"sessionId":"s1","url":"https://example.com"}"#)
                .drive(Drive::Foreground).timeout(90),
            open_window,
        ),
        Verb::new(changing("close_window", "Close a session and its tabs."), close_window),
        Verb::new(looking("list_windows", "List the sessions of every thread on your relay, with their tabs."), list_windows),
        Verb::new(changing("alert_window", "Ask for the owner's attention to a session's window, without taking their focus."), alert_window),
    ]
}

pub fn tab_verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            changing("focus_window", "Bring a tab and its window to the front.")
                .drive(Drive::Foreground),
            focus_window,
        ),
        Verb::new(
            changing("open_tab", "Open a tab, and make it the current one.")
                .example(r#"{"url":"https://example.com"}"#)
                .timeout(60),
            open_tab,
        ),
        Verb::new(looking("list_tabs", "List a session's tabs."), list_tabs),
        Verb::new(
            changing("switch_tab", "Make a tab the current one, and show it.")
                .drive(Drive::Foreground)
                .example(r#"{"tabId":2}"#),
            switch_tab,
        ),
        Verb::new(
            changing("close_tab", "Close a tab. The last one takes its session with it."),
            close_tab,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Opening {
    /// Your own name for it. Other threads' names are apart from yours.
    session_id: Option<String>,
    url: Option<String>,
    /// A name under which sign-ins are kept.
    profile: Option<String>,
    /// With `agent`, localhost is your own machine.
    from: Option<Side>,
    /// Show no window.
    headless: Option<bool>,
    /// The owner's own chrome, chromium, edge or brave, which needs `execute`. Only when they ask for it.
    native_browser: Option<String>,
    /// An id from desktop_list_browsers.
    native_profile: Option<String>,
    /// It may be closed and opened again.
    #[serde(default)]
    native_relaunch: bool,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Side {
    Desktop,
    Agent,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Opened {
    #[serde(flatten)]
    page: Arrived,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    headless: bool,
    /// The owner's browser was started for it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    launched_fresh: bool,
}

/// It becomes a folder, on a disk that may not tell letter cases apart.
fn profile_name(given: &str) -> Result<String> {
    let is_plain = (1..=64).contains(&given.len())
        && given.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_plain.then(|| given.to_lowercase()).ok_or_else(|| {
        Error::invalid("`profile` is 1 to 64 letters, digits, dashes or underscores.")
    })
}

async fn open_window(cx: Cx, args: Opening) -> Result<Opened> {
    let (key, sessions, url) = (
        Key::of(&cx, args.session_id.as_deref()),
        cx.host.state::<Sessions>(),
        args.url.as_deref().map(address).transpose()?,
    );
    if !(1..=100).contains(&key.id.len()) {
        return Err(Error::invalid("`sessionId` has 1 to 100 characters."));
    }
    let (existing, from_agent) = (sessions.get(&key), args.from == Some(Side::Agent));
    let browser = args
        .native_browser
        .or(args.native_profile.as_ref().map(|_| "chrome".into()));
    let (session, launched_fresh) = match (browser, &existing) {
        (Some(_), _) if from_agent || args.profile.is_some() => {
            return Err(Error::invalid(
                "`from` and `profile` are not for the owner's own browser.",
            ));
        }
        (Some(_), Some(session)) if session.browser.isolation.is_some() => {
            return Err(Error::new(Code::SESSION_IN_USE, "That session is in another browser.")
                .hint("Choose another sessionId."));
        }
        (Some(_), Some(_)) => (page::session(&cx, Some(&key.id)).await?, false),
        (Some(browser), None) => {
            native::open(
                &cx,
                key,
                native::Wish {
                    browser,
                    profile: args.native_profile,
                    may_relaunch: args.native_relaunch,
                },
            )
            .await?
        }
        (None, _) => {
            let wish = launch::Wish {
                profile: args.profile.as_deref().map(profile_name).transpose()?,
                headless: args.headless,
                from_agent,
            };
            (sessions.clone().open_isolated(cx.clone(), key, wish).await?, false)
        }
    };
    let (tab, headless) = (
        session.tab(None)?,
        session
            .browser
            .isolation
            .as_ref()
            .is_some_and(|isolation| isolation.is_headless),
    );
    let page = Page::new(cx, session, tab);
    let arrived = match url {
        Some(url) => page.go_to(&url).await,
        None => Ok(page.arrive().await),
    };
    if arrived.is_err() && existing.is_none() {
        sessions.close(&page.session).await?;
    }
    Ok(Opened { page: arrived?, headless, launched_fresh })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Closing {
    session_id: Option<String>,
    /// For a session that another thread has left open.
    thread: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Closed {
    session_id: String,
}

async fn close_window(cx: Cx, Closing { session_id, thread }: Closing) -> Result<Closed> {
    let (own, sessions) = (Key::of(&cx, session_id.as_deref()), cx.host.state::<Sessions>());
    let key = Key {
        thread: thread
            .map_or(own.thread.clone(), |thread| Some(thread).filter(|thread| !thread.is_empty())),
        ..own
    };
    let session = sessions.find(key, session_id.is_some())?;
    sessions
        .close(&session)
        .await
        .map(|()| Closed { session_id: session.key.id.clone() })
}

#[derive(Serialize, JsonSchema)]
struct Windows {
    windows: Vec<Window>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Window {
    session_id: String,
    thread: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<String>,
    /// In the owner's own browser, whose tabs are not listed here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    native: bool,
    tabs: Vec<TabView>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TabView {
    tab_id: u64,
    url: String,
    title: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    current: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    crashed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    dialog: Option<Dialog>,
}

/// From what is known already, so that no tab can hold the list up.
fn views(session: &Session) -> Vec<TabView> {
    let current = session.tab(None).ok().map(|tab| tab.id);
    let view = |tab: &Arc<crate::tab::Tab>| {
        let state = tab.state.borrow();
        TabView {
            tab_id: tab.id,
            url: clipped(&state.url, 300),
            title: state.title.clone(),
            current: current == Some(tab.id),
            crashed: state.is_crashed,
            dialog: state.dialog.clone(),
        }
    };
    session.tabs().iter().map(view).collect()
}

async fn list_windows(cx: Cx, _: Nothing) -> Result<Windows> {
    let mut sessions = cx.host.state::<Sessions>().all();
    sessions
        .retain(|session| session.key.principal == cx.principal() && !session.key.id.is_empty());
    let refreshing = futures_util::future::join_all(
        sessions.iter().map(|session| session.browser.refresh_titles()),
    );
    let _ = tokio::time::timeout(std::time::Duration::from_secs(2), refreshing).await;
    let window = |session: &Arc<Session>| {
        let isolation = session.browser.isolation.as_ref();
        let tabs = isolation.map(|_| views(session)).unwrap_or_default();
        Window {
            session_id: session.key.id.clone(),
            thread: session.key.thread.clone().unwrap_or_default(),
            profile: isolation.and_then(|isolation| isolation.profile.clone()),
            native: isolation.is_none(),
            tabs,
        }
    };
    Ok(Windows { windows: sessions.iter().map(window).collect() })
}

async fn alert_window(cx: Cx, place: Where) -> Result<Nothing> {
    let page = Page::unseen(cx, &place).await?;
    let (pid, title) =
        (page.session.browser.isolated()?.pid, page.tab.state.borrow().title.clone());
    let listed: Value = page.cx.call("desktop_list_windows", Nothing {}).await?;
    let its: Vec<_> = listed["windows"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|window| window["pid"] == pid)
        .collect();
    let window = its
        .iter()
        .find(|window| crate::cdp::text(&window["title"]).starts_with(&title))
        .or(its.first());
    let window = window.ok_or_else(|| {
        Error::new(Code::WINDOW_NOT_FOUND, "The session has no window on the screen.")
            .hint("notify_user gets the owner's attention.")
    })?;
    page.cx
        .call("desktop_flash_window", json!({ "hwnd": window["hwnd"] }))
        .await
}

async fn focus_window(cx: Cx, place: Where) -> Result<Nothing> {
    let page = Page::unseen(cx, &place).await?;
    page.session
        .browser
        .send("Target.activateTarget", json!({ "targetId": page.tab.target }))
        .await
        .map(|_| Nothing {})
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewTab {
    session_id: Option<String>,
    url: Option<String>,
}

async fn open_tab(cx: Cx, NewTab { session_id, url }: NewTab) -> Result<Arrived> {
    let (url, session) = (
        url.as_deref().map(address).transpose()?,
        page::session(&cx, session_id.as_deref()).await?,
    );
    let (former, tab) = (session.current.load(Ordering::SeqCst), session.open_tab().await?);
    let page = Page::new(cx, session, tab);
    let Some(url) = url else { return Ok(page.arrive().await) };
    let arrived = page.go_to(&url).await;
    if arrived.is_err() {
        page.session.current.store(former, Ordering::SeqCst);
        page.session.browser.close_tab(&page.tab).await?;
    }
    arrived
}

#[derive(Serialize, JsonSchema)]
struct Tabs {
    tabs: Vec<TabView>,
}

async fn list_tabs(cx: Cx, place: Where) -> Result<Tabs> {
    let session = page::session(&cx, place.session_id.as_deref()).await?;
    session.browser.refresh_titles().await;
    Ok(Tabs { tabs: views(&session) })
}

async fn switch_tab(cx: Cx, place: Where) -> Result<Tabs> {
    let page = Page::unseen(cx, &place).await?;
    page.session.current.store(page.tab.id, Ordering::SeqCst);
    page.session
        .browser
        .send("Target.activateTarget", json!({ "targetId": page.tab.target }))
        .await?;
    Ok(Tabs { tabs: views(&page.session) })
}

async fn close_tab(cx: Cx, place: Where) -> Result<Tabs> {
    let Page { cx, session, tab } = Page::unseen(cx, &place).await?;
    session.browser.close_tab(&tab).await?;
    if session.tabs().is_empty() {
        cx.host.state::<Sessions>().close(&session).await?;
    }
    Ok(Tabs { tabs: views(&session) })
}
