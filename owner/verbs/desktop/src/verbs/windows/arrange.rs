//! `desktop_ui_window`, which moves, resizes or closes a window.

use adom_daemon::{Cx, Verb};
use adom_platform::{Rect, Window, WindowChange};
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::{ChangedWindow, WindowTarget, apply};
use crate::aim::{self, Aim, Aimed};
use crate::observe::Observed;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Move, resize, close, minimize, maximize or restore a window.";
    let spec = spec::background_input("windows", "desktop_ui_window", summary)
        .notes("`close` only asks: the application may first ask the owner to save.")
        .example(r#"{"window":"KiCad","action":"resize","width":1200,"height":800}"#);
    vec![aim::verb(spec, arrange)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: WindowTarget,
    /// What to do to the window.
    action: Arrangement,
    /// For `move` and `resize`: the new left edge. Omitted values stay.
    x: Option<i16>,
    /// The new top edge.
    y: Option<i16>,
    /// The new width.
    #[schemars(extend("aliases" = ["w"]))]
    width: Option<u16>,
    /// The new height.
    #[schemars(extend("aliases" = ["h"]))]
    height: Option<u16>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Arrangement {
    Minimize,
    Maximize,
    Restore,
    Close,
    Move,
    Resize,
}

/// The parts of a window's bounds that a call changes.
struct BoundsChange {
    x: Option<i16>,
    y: Option<i16>,
    width: Option<u16>,
    height: Option<u16>,
}

impl Args {
    fn bounds(&self) -> BoundsChange {
        BoundsChange { x: self.x, y: self.y, width: self.width, height: self.height }
    }
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        let window = self.target.query.require(cx)?;
        if matches!(self.action, Arrangement::Move | Arrangement::Resize) {
            self.bounds().applied_to(window.rect)?;
        }
        Aim::at_window(cx, window.id)
    }
}

async fn arrange(cx: Cx, args: Args) -> Result<Observed<ChangedWindow>> {
    let bounds = args.bounds();
    let Args { target, action, .. } = args;
    target
        .change(cx, move |cx: &Cx, window: &Window| {
            let change = match action {
                Arrangement::Minimize => WindowChange::Minimize,
                Arrangement::Maximize => WindowChange::Maximize,
                Arrangement::Restore => WindowChange::Restore,
                Arrangement::Close => WindowChange::Close,
                Arrangement::Move | Arrangement::Resize => {
                    WindowChange::Bounds(bounds.applied_to(window.rect)?)
                }
            };
            apply(cx, window, &change)
        })
        .await
}

impl BoundsChange {
    fn applied_to(&self, current: Rect) -> Result<Rect> {
        let moves = self.x.is_some() || self.y.is_some();
        let resizes = self.width.is_some() || self.height.is_some();
        let changes_nothing = !moves && !resizes;
        let has_empty_side = self.width == Some(0) || self.height == Some(0);
        if changes_nothing || has_empty_side {
            return Err(Error::invalid("Give `x`, `y`, or a `width` or `height` above 0."));
        }
        Ok(Rect {
            x: self.x.map(i32::from).unwrap_or(current.x),
            y: self.y.map(i32::from).unwrap_or(current.y),
            w: self.width.map(u32::from).unwrap_or(current.w),
            h: self.height.map(u32::from).unwrap_or(current.h),
        })
    }
}
