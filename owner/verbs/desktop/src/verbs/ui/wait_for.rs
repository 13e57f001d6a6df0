//! `desktop_wait_for`, which waits until a window, a control or some text appears or disappears.

use std::time::{Duration, Instant};

use adom_accessibility::Node;
use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::controls::{
    AppWindow, ChangeSignal, Filter, OpenWindow, SHOWING_CONTROLS, accessibility, open_windows,
    refs, require_complete,
};
use crate::spec;
use crate::window_query::WindowQuery;

/// How often to search again if no application announces a change. Some applications never do.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The shortest pause between searches, so that a busy application is not read without a break.
const MIN_PAUSE: Duration = Duration::from_millis(50);
const MAX_SEARCHED_CHARACTERS: usize = 1_000_000;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Wait until a window, a control or some text appears, or goes.";
    let spec = spec::passive("ui", "desktop_wait_for", summary)
        .example(r#"{"window":"DRC","text":"Done","timeoutSeconds":120}"#);
    vec![Verb::planned(spec, plan, wait_for)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    window: WindowQuery,
    #[serde(flatten)]
    filter: Filter,
    /// Text in any control's name or content, in any letter case.
    text: Option<String>,
    /// Wait until it is not there.
    #[serde(default)]
    gone: bool,
    /// The same as timeoutSeconds, in milliseconds.
    timeout_ms: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    #[serde(flatten)]
    found: Found,
    /// How long the wait took.
    elapsed_ms: u64,
}

/// The window and control that match. Every field is absent after a wait for them to go.
#[derive(Default, Serialize, JsonSchema)]
struct Found {
    /// The id of the window that matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
    /// The title of the window that matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    /// The snapshot line of the control that matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    control: Option<String>,
}

impl Found {
    fn new(window: &OpenWindow, control: Option<String>) -> Self {
        Self { hwnd: window.hwnd(), title: Some(window.title().to_owned()), control }
    }
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    if let Some(timeout_ms) = args.timeout_ms {
        plan.timeout(Duration::from_millis(timeout_ms.max(1).into()));
    }
    args.window.require_given()?;
    Ok(args)
}

async fn wait_for(cx: Cx, args: Args) -> Result<Reply> {
    cx.blocking(move |cx| search_until_done(cx, &args)).await
}

fn search_until_done(cx: &Cx, args: &Args) -> Result<Reply> {
    let every_application = None;
    let signal = ChangeSignal::subscribe(cx, every_application);
    let started = Instant::now();
    let window_system_works = cx.desktop().windows().is_ok();
    if !window_system_works {
        // Only the accessibility service can list the windows now. If subscribing to it failed too,
        // every window would seem to have gone, so the call fails.
        signal.check_subscribed()?;
    }

    loop {
        let outcome = search(cx, args);
        let elapsed_ms = started.elapsed().as_millis() as u64;
        let search_error = match outcome {
            Ok(Some(found)) if !args.gone => return Ok(Reply { found, elapsed_ms }),
            Ok(None) if args.gone => return Ok(Reply { found: Found::default(), elapsed_ms }),
            Ok(_) => None,
            Err(error) => Some(error),
        };
        match cx.check_stopped() {
            Ok(()) => {}
            Err(stop) if stop.code == Code::TIMED_OUT => return Err(timed_out(args, search_error)),
            Err(stop) => return Err(stop),
        }
        std::thread::sleep(MIN_PAUSE);
        signal.wait(POLL_INTERVAL);
    }
}

fn timed_out(args: &Args, search_error: Option<Error>) -> Error {
    let message = if args.gone {
        "It is still there."
    } else {
        "It did not appear."
    };
    let hint = match search_error {
        Some(error) => error.to_string(),
        None => "desktop_snapshot shows what is there.".to_owned(),
    };
    Error::new(Code::TIMED_OUT, message).hint(hint)
}

/// Searches every window that matches.
///
/// An error means that some window could not be read, which is not the same as finding nothing.
fn search(cx: &Cx, args: &Args) -> Result<Option<Found>> {
    let mut last_error = None;
    for window in open_windows(cx) {
        if !window.matches(&args.window) {
            continue;
        }
        match search_window(cx, args, &window) {
            Ok(Some(found)) => return Ok(Some(found)),
            Ok(None) => {}
            // The window closed while it was being read.
            Err(error) if error.code == Code::STALE_REF => {}
            Err(error) => last_error = Some(error),
        }
    }
    match last_error {
        Some(error) => Err(error),
        None => Ok(None),
    }
}

fn search_window(cx: &Cx, args: &Args, open_window: &OpenWindow) -> Result<Option<Found>> {
    let wants_control = args.filter.is_given() || args.text.is_some();
    if !wants_control {
        return Ok(Some(Found::new(open_window, None)));
    }

    let window = AppWindow::new(cx, open_window)?;
    let tree = window.read_tree(cx, SHOWING_CONTROLS)?;
    require_complete(&tree)?;
    let candidates = if args.filter.is_given() {
        args.filter.matches(&tree.root)
    } else {
        tree.root.descendants().collect()
    };

    // If the call has no `text`, `wanted` is empty, and so it matches every control.
    let wanted = args.text.as_deref().unwrap_or_default().to_lowercase();
    for node in candidates {
        if contains_text(cx, node, &wanted) {
            let line = refs::snapshot_line(cx, &window, node);
            return Ok(Some(Found::new(open_window, Some(line))));
        }
    }
    Ok(None)
}

/// Returns whether a control's name, value or whole text contains `wanted`, which is in lower case.
fn contains_text(cx: &Cx, node: &Node, wanted: &str) -> bool {
    let contains_wanted = |text: &str| text.to_lowercase().contains(wanted);
    if contains_wanted(&node.name) || node.value.as_deref().is_some_and(contains_wanted) {
        return true;
    }
    if node.password || !node.role.holds_long_text() {
        return false;
    }
    let content = accessibility(cx).text(&node.id, MAX_SEARCHED_CHARACTERS);
    content.is_ok_and(|content| contains_wanted(&content.text))
}
