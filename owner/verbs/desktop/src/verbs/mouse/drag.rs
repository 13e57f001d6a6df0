//! `desktop_drag`, which moves the pointer along a path with a button held.

use std::time::Duration;

use adom_daemon::{Cx, Verb};
use adom_platform::Point;
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::args::{Button, Modifiers, MouseArgs, MouseReply};
use crate::aim::{self, Aim, Aimed};
use crate::observe::Observed;
use crate::point::{Location, PointArgs};
use crate::window_query::{WindowQuery, current_window};
use crate::{input, spec};

const MAX_VIA_POINTS: usize = 500;
const DEFAULT_DURATION_MS: u64 = 300;
const MAX_DURATION_MS: u64 = 20_000;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Drag from one point or control to another.";
    let spec = spec::foreground_input("input", "desktop_drag", summary)
        .example(r#"{"from":{"x":100,"y":200},"to":{"x":400,"y":200}}"#);
    vec![aim::verb(spec, drag)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Where to press: a point, or the middle of a control.
    from: PointArgs,
    /// Where to release: a point, or the middle of a control.
    to: PointArgs,
    /// Points to pass through.
    #[serde(default)]
    via: Vec<PointArgs>,
    /// The button to hold. Default left.
    button: Option<Button>,
    /// How long the drag takes. Default 300, at most 20000.
    duration_ms: Option<u64>,
    #[serde(flatten)]
    modifiers: Modifiers,
    #[serde(flatten)]
    mouse: MouseArgs,
}

/// The course of a drag on the screen.
struct Route {
    /// Where the button goes down, and the window that must get the press.
    start: Location,
    /// The points that the pointer passes after that. The last is `end`.
    onward: Vec<Point>,
    end: Point,
}

impl Args {
    fn route(&self, cx: &Cx) -> Result<Route> {
        if self.via.len() > MAX_VIA_POINTS {
            return Err(Error::invalid(format!("`via` has at most {MAX_VIA_POINTS} points.")));
        }
        let start = self.mouse.locate(cx, &self.from)?;
        let end = self.mouse.locate(cx, &self.to)?.point;
        let mut onward = Vec::new();
        for via in &self.via {
            // Only the point is used, so the call's window is not looked up again.
            let any_window = WindowQuery::default();
            let location = via.locate(cx, &self.mouse.space, &any_window)?;
            onward.push(location.point);
        }
        onward.push(end);
        Ok(Route { start, onward, end })
    }
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        let route = self.route(cx)?;
        let raised = match route.start.window {
            Some(id) => current_window(cx, id)?,
            None => None,
        };
        let mut aim = self.mouse.aim_at(cx, &self.from)?;
        for point in route.onward {
            // The window that the call names is raised first, so nothing else will lie on it.
            let is_in_raised = raised.as_ref().is_some_and(|window| window.rect.contains(point));
            if !is_in_raised {
                aim = aim.and(Aim::at_location(cx, Location { point, window: None })?);
            }
        }
        let aim = aim.pasting_if(self.button.unwrap_or_default().pastes(cx));
        self.modifiers.applied_to(cx, aim)
    }
}

async fn drag(cx: Cx, args: Args) -> Result<Observed<MouseReply>> {
    let duration_ms = args.duration_ms.unwrap_or(DEFAULT_DURATION_MS).min(MAX_DURATION_MS);
    let duration = Duration::from_millis(duration_ms);
    let button = args.button.unwrap_or_default().into();
    let modifiers = args.modifiers.parse()?;

    cx.blocking(move |cx| {
        let Route { start, onward, end } = args.route(cx)?;
        let path = [vec![start.point], onward].concat();

        // The input goes to the window where the drag starts, but the reply gives the end point.
        let window = start.window;
        args.mouse.act_at(cx, Location { point: end, window }, || {
            input::send_until_stopped(cx, |is_stopped| {
                cx.desktop()
                    .drag(&path, button, &modifiers, duration, window, is_stopped)
            })
        })
    })
    .await
}
