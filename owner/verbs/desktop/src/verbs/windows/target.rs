//! The arguments and the result that are shared by all verbs that change a window.

use adom_daemon::Cx;
use adom_platform::{Window, WindowChange};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aim::{Aim, Aimed};
use crate::errors::Explain;
use crate::geometry::Rect;
use crate::observe::{Observe, Observed};
use crate::reply::short_title;
use crate::window_query::{WindowQuery, current_window};

/// The arguments that name the window to change.
#[derive(Deserialize, JsonSchema)]
pub struct WindowTarget {
    #[serde(flatten)]
    pub query: WindowQuery,
    #[serde(flatten)]
    observe: Observe,
}

/// A window's state after a change.
#[derive(Serialize, JsonSchema)]
pub struct ChangedWindow {
    /// The window's id.
    hwnd: u64,
    /// The window's title.
    title: String,
    /// The window's bounds afterwards. Absent if the window is no longer listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    rect: Option<Rect>,
    #[serde(flatten)]
    details: ChangeDetails,
}

/// The parts of the result that only some of the verbs fill in.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeDetails {
    /// When `state` is `bottom`: whether the window had the focus.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was_foreground: Option<bool>,
    /// When `state` is `bottom`: whether the window was lowered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_to_back: Option<bool>,
    /// From desktop_flash_window: `until_focused`, or `stop` if it cleared the mark.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<&'static str>,
}

impl Aimed for WindowTarget {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        Aim::at_window(cx, self.query.require(cx)?.id)
    }
}

impl WindowTarget {
    /// Finds the window, runs `change` on a blocking thread, and describes the window afterwards.
    pub async fn change(
        self,
        cx: Cx,
        change: impl FnOnce(&Cx, &Window) -> Result<ChangeDetails> + Send + 'static,
    ) -> Result<Observed<ChangedWindow>> {
        cx.blocking(move |cx| {
            let window = self.query.require(cx)?;
            self.observe.around(cx, Some(window.id), || {
                let details = change(cx, &window)?;
                describe(cx, &window, details)
            })
        })
        .await
    }
}

/// Asks the window system to make a change that has no details to report.
pub fn apply(cx: &Cx, window: &Window, change: &WindowChange) -> Result<ChangeDetails> {
    cx.desktop().change_window(window.id, change).explained()?;
    Ok(ChangeDetails::default())
}

fn describe(cx: &Cx, before: &Window, details: ChangeDetails) -> Result<ChangedWindow> {
    let after = current_window(cx, before.id)?;
    let latest = after.as_ref().unwrap_or(before);
    Ok(ChangedWindow {
        hwnd: before.id.0,
        title: short_title(&latest.title),
        rect: after.map(|window| window.rect.into()),
        details,
    })
}
