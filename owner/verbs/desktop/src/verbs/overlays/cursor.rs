//! `desktop_cursor`, which shows or hides the drawn cursor.
//!
//! That is a labelled picture of a pointer, above all windows. The real pointer does not move.

use adom_daemon::{Cx, Verb};
use adom_platform::Point;
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::drawn_cursor::CursorArgs;
use crate::pictures::CoordinateSpace;
use crate::point::PointArgs;
use crate::spec;
use crate::window_query::WindowQuery;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Point at something with a labelled cursor, leaving the real one alone.";
    let spec = spec::passive("notifications", "desktop_cursor", summary)
        .notes("It is withheld while the owner has a prompt open, and a pause clears it.")
        .example(r#"{"x":400,"y":300,"label":"This pad"}"#);
    vec![Verb::new(spec, show_or_hide)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// What to do with the cursor. Default show.
    action: Option<CursorAction>,
    #[serde(flatten)]
    point: PointArgs,
    #[serde(flatten)]
    space: CoordinateSpace,
    #[serde(flatten)]
    cursor: CursorArgs,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CursorAction {
    Show,
    Move,
    Hide,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// Whether the cursor is on the screen.
    visible: bool,
    /// The drawn cursor's window. Null while it is hidden, or if a Wayland overlay has no id.
    hwnd: Option<u64>,
    /// A note, if the previous cursor had expired.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

async fn show_or_hide(cx: Cx, args: Args) -> Result<Reply> {
    let Args { action, point, space, cursor } = args;
    let tip: Option<Point> = if action == Some(CursorAction::Hide) {
        None
    } else {
        let any_window = WindowQuery::default();
        let location = cx.blocking(move |cx| point.locate(cx, &space, &any_window)).await?;
        Some(location.point)
    };

    let update = cursor.place(&cx, tip).await?;
    Ok(Reply {
        visible: tip.is_some() && !update.is_withheld,
        hwnd: cx.services().cursor_window(),
        hint: update.hint,
    })
}
