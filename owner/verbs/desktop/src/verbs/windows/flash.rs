//! `desktop_flash_window`, which asks for the owner's attention.

use adom_daemon::{Cx, Verb};
use adom_platform::WindowChange;
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::{ChangeDetails, ChangedWindow, WindowTarget, apply};
use crate::observe::Observed;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Mark a window as wanting the owner's attention.";
    let spec = spec::passive("windows", "desktop_flash_window", summary)
        .example(r#"{"window":"KiCad"}"#)
        .changes();
    vec![Verb::new(spec, flash)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: WindowTarget,
    /// Clear the mark.
    #[serde(default)]
    stop: bool,
    /// On Linux the mark stays until the window is focused, whichever is given.
    #[serde(rename = "mode")]
    _mode: Option<FlashMode>,
    /// A number of flashes, which is accepted and ignored.
    #[serde(rename = "count")]
    _count: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FlashMode {
    UntilFocused,
    Count,
}

async fn flash(cx: Cx, args: Args) -> Result<Observed<ChangedWindow>> {
    let wants_attention = !args.stop;
    let mode = if wants_attention { "until_focused" } else { "stop" };
    args.target
        .change(cx, move |cx, window| {
            apply(cx, window, &WindowChange::Attention(wants_attention))?;
            Ok(ChangeDetails { mode: Some(mode), ..ChangeDetails::default() })
        })
        .await
}
