//! `desktop_list_windows` and `desktop_find_window`.

use adom_daemon::{Cx, Verb};
use adom_platform::{Applications, Window};
use adom_protocol::Result;
use adom_protocol::args::Nothing;
use schemars::JsonSchema;
use serde::Serialize;

use crate::errors::Explain;
use crate::geometry::Rect;
use crate::reply::{is_false, short_title};
use crate::spec;
use crate::window_query::{WindowQuery, no_such_window};

/// Declares the verbs that this file implements.
pub fn verbs() -> Vec<Verb> {
    let list_spec =
        spec::passive("windows", "desktop_list_windows", "List the open windows, topmost first.");
    let find_spec =
        spec::passive("windows", "desktop_find_window", "Find windows by part of their title.")
            .example(r#"{"titleContains":"KiCad"}"#);
    vec![Verb::new(list_spec, list), Verb::new(find_spec, find)]
}

#[derive(Serialize, JsonSchema)]
struct WindowList {
    /// How many windows are listed.
    count: usize,
    /// For a search: the window that other verbs would choose.
    #[serde(skip_serializing_if = "Option::is_none")]
    best: Option<WindowInfo>,
    /// The windows, topmost first.
    windows: Vec<WindowInfo>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct WindowInfo {
    /// The window's id.
    hwnd: u64,
    /// The window's title.
    title: String,
    /// The name of its application.
    app: String,
    /// The process that owns it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    /// Its bounds in screen pixels.
    rect: Rect,
    /// Its place in the stack; 0 is topmost.
    z: usize,
    /// It has the keyboard focus.
    #[serde(skip_serializing_if = "is_false")]
    focused: bool,
    /// It is minimized.
    #[serde(skip_serializing_if = "is_false")]
    minimized: bool,
    /// Its application is hidden from agents.
    #[serde(skip_serializing_if = "is_false")]
    hidden: bool,
}

impl WindowInfo {
    fn new(window: Window, z: usize, applications: &Applications) -> Self {
        let hidden = applications.is_hidden(&window.app);
        Self {
            hwnd: window.id.0,
            title: short_title(&window.title),
            app: window.app,
            pid: window.pid,
            rect: window.rect.into(),
            z,
            focused: window.focused,
            minimized: window.minimized,
            hidden,
        }
    }
}

async fn list(cx: Cx, _: Nothing) -> Result<WindowList> {
    let windows = cx.blocking(describe_windows).await?;
    Ok(WindowList { count: windows.len(), best: None, windows })
}

async fn find(cx: Cx, query: WindowQuery) -> Result<WindowList> {
    let all = cx.blocking(describe_windows).await?;
    let (matches, others): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|window| query.matches(Some(window.hwnd), &window.title));

    let best = query.best_of(&matches, |window| &window.title).cloned();
    if best.is_none() {
        // The error has the fields of a success too, with `best` as null.
        let titles = others.into_iter().map(|window| window.title);
        return Err(no_such_window(titles)
            .with("count", 0)
            .with("best", best)
            .with("windows", matches));
    }
    Ok(WindowList { count: matches.len(), best, windows: matches })
}

fn describe_windows(cx: &Cx) -> Result<Vec<WindowInfo>> {
    let windows = cx.desktop().windows().explained()?;
    let applications = cx.desktop().applications();
    let numbered = windows.into_iter().enumerate();
    Ok(numbered
        .map(|(z, window)| WindowInfo::new(window, z, &applications))
        .collect())
}
