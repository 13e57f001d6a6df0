//! `desktop_scroll`, which turns the mouse wheel.

use std::ops::RangeInclusive;

use adom_daemon::{Cx, Verb};
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::args::{Modifiers, MouseArgs, MouseReply};
use crate::errors::Explain;
use crate::observe::Observed;
use crate::point::{Location, PointArgs};
use crate::spec;

const MAX_NOTCHES: i32 = 200;
const VALID_NOTCHES: RangeInclusive<i32> = -MAX_NOTCHES..=MAX_NOTCHES;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Turn the wheel over a point, a control or the middle of a window.";
    let spec = spec::foreground_input("input", "desktop_scroll", summary)
        .example(r#"{"window":"KiCad","dy":5}"#);
    vec![Verb::new(spec, scroll)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    point: PointArgs,
    /// Notches down; negative is up.
    #[serde(default)]
    dy: i32,
    /// Notches right; negative is left.
    #[serde(default)]
    dx: i32,
    #[serde(flatten)]
    modifiers: Modifiers,
    #[serde(flatten)]
    mouse: MouseArgs,
}

async fn scroll(cx: Cx, args: Args) -> Result<Observed<MouseReply>> {
    let Args { point, dy, dx, modifiers, mouse } = args;
    let has_distance = dx != 0 || dy != 0;
    let is_in_range = VALID_NOTCHES.contains(&dx) && VALID_NOTCHES.contains(&dy);
    let is_valid = has_distance && is_in_range;
    if !is_valid {
        let message = format!("Give `dy` or `dx`, in up to {MAX_NOTCHES} notches of the wheel.");
        return Err(Error::invalid(message));
    }
    let modifiers = modifiers.parse()?;

    cx.blocking(move |cx| {
        let location = if point.is_given() {
            mouse.locate(cx, &point)?
        } else {
            let window = mouse.window.require(cx)?;
            Location { point: window.rect.center(), window: Some(window.id) }
        };
        mouse.act_at(cx, location, || {
            cx.desktop()
                .scroll(location.point, dx, dy, &modifiers, location.window)
                .explained()
        })
    })
    .await
}
