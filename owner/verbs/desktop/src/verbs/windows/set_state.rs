//! `desktop_set_window_state`, which maximizes, minimizes, hides or lowers a window.

use adom_daemon::{Cx, Verb};
use adom_platform::{Window, WindowChange};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::{ChangeDetails, ChangedWindow, WindowTarget, apply};
use crate::aim::{self, Aim, Aimed};
use crate::errors::Explain;
use crate::observe::Observed;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Maximize, minimize, restore, show or hide a window, or send it to the back.";
    let spec = spec::background_input("windows", "desktop_set_window_state", summary)
        .example(r#"{"window":"KiCad","state":"maximize"}"#);
    vec![aim::verb(spec, set_state)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: WindowTarget,
    /// The state to put the window in.
    state: State,
    /// With `bottom`: lower even the window that the owner is using.
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Maximize,
    Minimize,
    Restore,
    Show,
    Hide,
    /// Behind all other windows.
    Bottom,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.target.aim(cx)
    }
}

async fn set_state(cx: Cx, args: Args) -> Result<Observed<ChangedWindow>> {
    let Args { target, state, force } = args;
    let change = move |cx: &Cx, window: &Window| match state {
        State::Maximize => apply(cx, window, &WindowChange::Maximize),
        State::Minimize => apply(cx, window, &WindowChange::Minimize),
        State::Restore => apply(cx, window, &WindowChange::Restore),
        State::Show => apply(cx, window, &WindowChange::Show),
        State::Hide => apply(cx, window, &WindowChange::Hide),
        State::Bottom => send_to_back(cx, window, force),
    };
    target.change(cx, change).await
}

/// Lowers a window. If the window or one of its dialogs has the focus, it is lowered only with
/// `force`.
fn send_to_back(cx: &Cx, window: &Window, force: bool) -> Result<ChangeDetails> {
    let focused = cx.desktop().focused().explained()?;
    let was_foreground = cx.desktop().belongs_to(focused, window.id).explained()?;

    let should_lower = force || !was_foreground;
    if should_lower {
        apply(cx, window, &WindowChange::Bottom)?;
    }
    Ok(ChangeDetails {
        was_foreground: Some(was_foreground),
        sent_to_back: Some(should_lower),
        ..ChangeDetails::default()
    })
}
