//! The labelled cursor that is drawn above all windows, to show the owner where an agent points.
//!
//! An *overlay* is anything that is drawn above all windows: this cursor, or a caption.

use std::time::{Duration, Instant};

use adom_daemon::Cx;
use adom_daemon::gui::{OverlayChange, Overlays};
use adom_platform::Point;
use adom_protocol::Result;
use adom_protocol::presence::Cursor;
use adom_protocol::text::clipped;
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_LABEL_BYTES: usize = 200;
const DEFAULT_LIFETIME_MS: u64 = 60_000;
/// The longest that a cursor or a caption stays, unless it is told to persist.
const MAX_LIFETIME_MS: u64 = 600_000;
const EXPIRED_HINT: &str =
    "NOTE: your last cursor had hidden itself; ttlMs or persist keeps one longer.";

/// The arguments that say how the cursor is labelled, and how long it stays.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CursorArgs {
    /// The drawn cursor's label.
    label: Option<String>,
    /// How long the drawn cursor stays. Default 60000, at most 600000.
    ttl_ms: Option<u64>,
    /// Keep the drawn cursor until desktop_cursor hides it.
    #[serde(default)]
    persist: bool,
}

/// The outcome of showing or hiding the cursor.
pub struct CursorUpdate {
    /// A note for the agent, if its previous cursor had disappeared by itself.
    pub hint: Option<&'static str>,
    /// Whether overlays are held back for now, because the owner has a prompt open.
    pub is_withheld: bool,
}

impl CursorArgs {
    /// Shows the cursor at `point`, or hides it if there is no point.
    pub async fn place(&self, cx: &Cx, point: Option<Point>) -> Result<CursorUpdate> {
        let label = clipped(self.label.as_deref().unwrap_or_default(), MAX_LABEL_BYTES);
        let change = |overlays: &mut Overlays| {
            let cursor = point.map(|point| Cursor { tip: [point.x, point.y], label });
            overlays.cursor = cursor.map(|cursor| (cursor, self.expiry()));
            let had_expired = std::mem::take(&mut overlays.cursor_expired);
            Ok(had_expired)
        };
        let OverlayChange { value: had_expired, is_withheld } =
            cx.services().change_overlays(change).await?;

        let hint = if had_expired { Some(EXPIRED_HINT) } else { None };
        Ok(CursorUpdate { hint, is_withheld })
    }

    fn expiry(&self) -> Option<Instant> {
        if self.persist {
            return None;
        }
        Some(overlay_expiry(self.ttl_ms, DEFAULT_LIFETIME_MS))
    }
}

/// Returns when an overlay that is shown now disappears. A lifetime of 0 asks for the default.
pub fn overlay_expiry(lifetime_ms: Option<u64>, default_ms: u64) -> Instant {
    let lifetime_ms = match lifetime_ms {
        None | Some(0) => default_ms,
        Some(lifetime_ms) => lifetime_ms,
    };
    Instant::now() + Duration::from_millis(lifetime_ms.min(MAX_LIFETIME_MS))
}
