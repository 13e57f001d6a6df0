//! `desktop_taskbar`, which shows a few characters beside the tray item or flashes a window.

use adom_daemon::gui::Overlays;
use adom_daemon::{Cx, Verb};
use adom_platform::WindowChange;
use adom_protocol::text::{clipped, visible};
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::errors::Explain;
use crate::spec;
use crate::window_query::WindowQuery;

const MAX_BADGE_BYTES: usize = 60;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Put a badge or progress beside the tray item, or flash a window.";
    let spec =
        spec::passive("notifications", "desktop_taskbar", summary).example(r#"{"progress":40}"#);
    vec![Verb::new(spec, update_taskbar)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    window: WindowQuery,
    /// Start or stop flashing the window.
    flash: Option<Flash>,
    /// A few characters to show. An empty badge clears it, and the progress.
    #[schemars(extend("aliases" = ["tooltip"]))]
    badge: Option<Badge>,
    /// A percentage to show.
    progress: Option<f64>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Flash {
    UntilFocused,
    Stop,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Badge {
    Text(String),
    Count(i64),
}

impl Badge {
    fn to_text(&self) -> String {
        match self {
            Self::Text(text) => visible(&clipped(text, MAX_BADGE_BYTES)),
            Self::Count(count) => count.to_string(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// Which of flash, badge and progress took effect.
    applied: Vec<&'static str>,
}

async fn update_taskbar(cx: Cx, args: Args) -> Result<Reply> {
    let Args { window, flash, badge, progress } = args;
    let mut applied = Vec::new();
    if let Some(flash) = flash {
        cx.blocking(move |cx| flash_window(cx, &window, flash)).await?;
        applied.push("flash");
    }

    let has_tray_text = badge.is_some() || progress.is_some();
    // The daemon has a tray item only if it runs with windows of its own.
    if has_tray_text && cx.services().has_windows() {
        let mut parts = Vec::new();
        if let Some(badge) = badge {
            parts.push(badge.to_text());
            applied.push("badge");
        }
        if let Some(percent) = progress {
            parts.push(format!("{:.0}%", percent.clamp(0.0, 100.0)));
            applied.push("progress");
        }
        set_tray_text(&cx, parts.join(" ").trim()).await?;
    }

    if applied.is_empty() {
        return Err(Error::new(Code::UNSUPPORTED, "Nothing was shown.")
            .hint("Give `flash`; or `badge` or `progress`, which need the daemon's tray item."));
    }
    Ok(Reply { applied })
}

fn flash_window(cx: &Cx, query: &WindowQuery, flash: Flash) -> Result<()> {
    let window = query.require(cx)?;
    let should_flash = flash == Flash::UntilFocused;
    let change = WindowChange::Attention(should_flash);
    cx.desktop().change_window(window.id, &change).explained()
}

async fn set_tray_text(cx: &Cx, text: &str) -> Result<()> {
    let badge = if text.is_empty() { None } else { Some(text.to_owned()) };
    let change = |overlays: &mut Overlays| {
        overlays.badge = badge;
        Ok(())
    };
    cx.services().change_overlays(change).await?;
    Ok(())
}
