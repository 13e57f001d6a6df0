//! `observe:true`: saying what an action changed, so that acting and checking are one round trip.

use std::time::{Duration, Instant};

use adom_accessibility::outline::differences;
use adom_daemon::Cx;
use adom_platform::WindowId;
use adom_protocol::Result;
use adom_protocol::text::clipped;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::is_false;
use crate::ui::{self, Stirrings, Surface};

/// How long the first sign of a change may take, and how long a lull must last to be the end of it.
const FIRST_SIGN: Duration = Duration::from_millis(400);
const LULL: Duration = Duration::from_millis(200);
const LONGEST: Duration = Duration::from_secs(2);
const MAX_CHANGES: usize = 40;
const MAX_LINES_OF_NEW_WINDOW: usize = 40;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Observe {
    /// Wait for the interface to settle, and say what changed.
    #[serde(default)]
    observe: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Observed<T> {
    #[serde(flatten)]
    outcome: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    observed: Option<Changes>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Changes {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    opened: Vec<Opened>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    closed: Vec<String>,
    /// Snapshot lines: + is new, ~ has changed and - has gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed: Vec<String>,
    #[serde(skip_serializing_if = "is_false")]
    truncated: bool,
    /// It was still changing after 2 s.
    #[serde(skip_serializing_if = "is_false")]
    unsettled: bool,
    /// The window's controls could not be read, so only windows were compared.
    #[serde(skip_serializing_if = "is_false")]
    controls_unseen: bool,
}

#[derive(Serialize, JsonSchema)]
struct Opened {
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    snapshot: Option<String>,
}

impl Observe {
    pub fn is_wanted(self) -> bool {
        self.observe
    }

    /// Runs `act`, watching `window` or else the focused one. For a blocking thread.
    pub fn around<T>(
        self,
        cx: &Cx,
        window: Option<WindowId>,
        act: impl FnOnce() -> Result<T>,
    ) -> Result<Observed<T>> {
        let surface = self
            .observe
            .then(|| Surface::of_id_or_focused(cx, window).ok())
            .flatten();
        self.around_surface(cx, surface.as_ref(), act)
    }

    /// Once `act` has succeeded the call has too, whatever can or cannot be seen afterwards.
    pub fn around_surface<T>(
        self,
        cx: &Cx,
        surface: Option<&Surface>,
        act: impl FnOnce() -> Result<T>,
    ) -> Result<Observed<T>> {
        if !self.observe {
            return act().map(|outcome| Observed { outcome, observed: None });
        }
        let lines = || surface.and_then(|surface| surface.lines(cx).ok());
        let (windows_before, lines_before) = (ui::open_windows(cx), lines());
        let stirrings = Stirrings::of(cx, surface.and_then(Surface::pid));
        let outcome = act()?;

        let since = Instant::now();
        let mut stirred = stirrings.wait(FIRST_SIGN);
        while stirred && since.elapsed() < LONGEST {
            stirred = stirrings.wait(LULL);
        }
        let mut changes = Changes {
            unsettled: stirred,
            controls_unseen: lines_before.is_none(),
            ..Changes::default()
        };
        let windows = ui::open_windows(cx);
        for window in windows
            .iter()
            .filter(|window| !windows_before.iter().any(|old| old.is_same(window)))
        {
            let snapshot = window
                .surface(cx)
                .and_then(|surface| surface.outline(cx, MAX_LINES_OF_NEW_WINDOW))
                .ok();
            changes.opened.push(Opened {
                hwnd: window.hwnd(),
                title: clipped(window.title(), 300),
                snapshot,
            });
        }
        let is_closed = |old: &&ui::OpenWindow| !windows.iter().any(|window| window.is_same(old));
        changes.closed = windows_before
            .iter()
            .filter(is_closed)
            .map(|old| clipped(old.title(), 300))
            .collect();
        if let Some((before, after)) = lines_before.zip(lines()) {
            changes.changed = differences(&before, &after);
            changes.truncated = changes.changed.len() > MAX_CHANGES;
            changes.changed.truncate(MAX_CHANGES);
        }
        Ok(Observed { outcome, observed: Some(changes) })
    }
}
