//! `desktop_scroll`, which turns the mouse wheel.

use std::ops::RangeInclusive;

use adom_daemon::{Cx, Verb};
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::args::{Modifiers, MouseArgs, MouseReply};
use crate::aim::{self, Aim, Aimed};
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
    vec![aim::verb(spec, scroll)]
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

impl Args {
    /// Checks the distance, and finds where the wheel is to turn.
    fn locate(&self, cx: &Cx) -> Result<Location> {
        let has_distance = self.dx != 0 || self.dy != 0;
        let is_in_range = VALID_NOTCHES.contains(&self.dx) && VALID_NOTCHES.contains(&self.dy);
        if !has_distance || !is_in_range {
            return Err(Error::invalid(format!(
                "Give `dy` or `dx`, in up to {MAX_NOTCHES} notches of the wheel."
            )));
        }
        if self.point.is_given() {
            return self.mouse.locate(cx, &self.point);
        }
        let window = self.mouse.window.require(cx)?;
        Ok(Location { point: window.rect.center(), window: Some(window.id) })
    }
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        let aim = Aim::at_location(cx, self.locate(cx)?)?;
        self.modifiers.applied_to(cx, aim)
    }
}

async fn scroll(cx: Cx, args: Args) -> Result<Observed<MouseReply>> {
    let modifiers = args.modifiers.parse()?;
    cx.blocking(move |cx| {
        let location = args.locate(cx)?;
        args.mouse.act_at(cx, location, || {
            cx.desktop()
                .scroll(location.point, args.dx, args.dy, &modifiers, location.window)
                .explained()
        })
    })
    .await
}
