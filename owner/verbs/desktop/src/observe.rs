//! The `observe` argument, which makes an action's reply also say what the action changed.
//!
//! A *snapshot* is a text outline of a window, with one line for each control. One is taken before
//! the action and one after, and their lines are compared.

use std::time::{Duration, Instant};

use adom_accessibility::outline::{self, Line};
use adom_daemon::Cx;
use adom_log::LogError;
use adom_platform::WindowId;
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::controls::{AppWindow, ChangeSignal, OpenWindow, open_windows, refs};
use crate::reply::{is_false, short_title};
use crate::window_query::WindowQuery;

/// How long an application may take to announce its first change.
const FIRST_CHANGE_TIMEOUT: Duration = Duration::from_millis(400);
/// How long an application must announce nothing to count as settled.
const QUIET_PERIOD: Duration = Duration::from_millis(200);
/// How long to wait for an application that keeps changing.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_CHANGED_LINES: usize = 40;
const MAX_LINES_OF_NEW_WINDOW: usize = 40;

/// The argument that asks for a report of changes.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Observe {
    /// Wait for the interface to settle, and say what changed.
    #[serde(default)]
    observe: bool,
}

/// A verb's own result, with the report of changes if one was asked for.
#[derive(Serialize, JsonSchema)]
pub struct Observed<T> {
    #[serde(flatten)]
    outcome: T,
    /// With `observe`: what changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    observed: Option<Changes>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Changes {
    /// The windows that opened.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    opened: Vec<OpenedWindow>,
    /// The titles of the windows that closed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    closed: Vec<String>,
    /// Snapshot lines: + is new, ~ has changed and - has gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed: Vec<String>,
    /// More lines changed than are given.
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
    /// The interface was still changing after 2 s.
    #[serde(skip_serializing_if = "is_false")]
    unsettled: bool,
    /// The window's controls could not be read, so only windows were compared.
    #[serde(skip_serializing_if = "is_false")]
    controls_unseen: bool,
}

#[derive(Serialize, JsonSchema)]
struct OpenedWindow {
    /// The window's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
    /// The window's title.
    title: String,
    /// A short snapshot of its controls.
    #[serde(skip_serializing_if = "Option::is_none")]
    snapshot: Option<String>,
}

impl Observe {
    /// Returns whether the call asks for a report.
    pub fn is_wanted(self) -> bool {
        self.observe
    }

    /// Runs `action`, and compares the controls of the window `id`, or of the focused window.
    pub fn around<T>(
        self,
        cx: &Cx,
        id: Option<WindowId>,
        action: impl FnOnce() -> Result<T>,
    ) -> Result<Observed<T>> {
        let window = if self.observe {
            let query = WindowQuery::by_id(id);
            AppWindow::find(cx, &query).or_debug("cannot find the window to observe")
        } else {
            None
        };
        self.around_window(cx, window.as_ref(), action)
    }

    /// Runs `action`, and compares the list of open windows and the controls of `window`.
    ///
    /// If `action` succeeds, the call succeeds, even if the windows or controls cannot be read
    /// afterwards.
    pub fn around_window<T>(
        self,
        cx: &Cx,
        window: Option<&AppWindow>,
        action: impl FnOnce() -> Result<T>,
    ) -> Result<Observed<T>> {
        if !self.observe {
            return Ok(Observed { outcome: action()?, observed: None });
        }
        let windows_before = open_windows(cx);
        let lines_before = read_lines(cx, window);
        let signal = ChangeSignal::subscribe(cx, window.and_then(AppWindow::pid));

        let outcome = action()?;
        let has_settled = wait_until_settled(&signal);

        let windows_after = open_windows(cx);
        let opened = all_except(&windows_after, &windows_before)
            .map(|window| OpenedWindow::read(cx, window))
            .collect();
        let closed = all_except(&windows_before, &windows_after)
            .map(|window| short_title(window.title()))
            .collect();

        let lines_after = read_lines(cx, window);
        let mut changed = match (&lines_before, &lines_after) {
            (Some(before), Some(after)) => outline::differences(before, after),
            _ => Vec::new(),
        };
        let truncated = changed.len() > MAX_CHANGED_LINES;
        changed.truncate(MAX_CHANGED_LINES);

        let changes = Changes {
            opened,
            closed,
            changed,
            truncated,
            unsettled: !has_settled,
            controls_unseen: lines_before.is_none(),
        };
        Ok(Observed { outcome, observed: Some(changes) })
    }
}

impl OpenedWindow {
    fn read(cx: &Cx, window: &OpenWindow) -> Self {
        Self {
            hwnd: window.hwnd(),
            title: short_title(window.title()),
            snapshot: short_snapshot(cx, window).or_debug("cannot read a new window's controls"),
        }
    }
}

fn short_snapshot(cx: &Cx, window: &OpenWindow) -> Result<String> {
    let window = AppWindow::new(cx, window)?;
    let lines = refs::outline_window(cx, &window, MAX_LINES_OF_NEW_WINDOW)?;
    Ok(outline::text(&lines))
}

fn read_lines(cx: &Cx, window: Option<&AppWindow>) -> Option<Vec<Line>> {
    let window = window?;
    let no_line_limit = usize::MAX;
    refs::outline_window(cx, window, no_line_limit).or_debug("cannot read the observed window")
}

/// Waits for the application to stop announcing changes, and returns whether it did so in time.
fn wait_until_settled(signal: &ChangeSignal) -> bool {
    let started = Instant::now();
    let mut is_changing = signal.wait(FIRST_CHANGE_TIMEOUT);
    while is_changing && started.elapsed() < SETTLE_TIMEOUT {
        is_changing = signal.wait(QUIET_PERIOD);
    }
    !is_changing
}

/// Iterates over those of `windows` that are not in `excluded`.
fn all_except<'a>(
    windows: &'a [OpenWindow],
    excluded: &'a [OpenWindow],
) -> impl Iterator<Item = &'a OpenWindow> {
    windows.iter().filter(move |window| {
        let is_excluded = excluded.iter().any(|other| other.is_same(window));
        !is_excluded
    })
}
