//! `desktop_drag`, which moves the pointer along a path with a button held.

use std::time::Duration;

use adom_daemon::{Cx, Verb};
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::args::{Button, Modifiers, MouseArgs, MouseReply};
use crate::observe::Observed;
use crate::point::{Location, PointArgs};
use crate::window_query::WindowQuery;
use crate::{input, spec};

const MAX_VIA_POINTS: usize = 500;
const DEFAULT_DURATION_MS: u64 = 300;
const MAX_DURATION_MS: u64 = 20_000;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Drag from one point or control to another.";
    let spec = spec::foreground_input("input", "desktop_drag", summary)
        .example(r#"{"from":{"x":100,"y":200},"to":{"x":400,"y":200}}"#);
    vec![Verb::new(spec, drag)]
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

async fn drag(cx: Cx, args: Args) -> Result<Observed<MouseReply>> {
    if args.via.len() > MAX_VIA_POINTS {
        return Err(Error::invalid(format!("`via` has at most {MAX_VIA_POINTS} points.")));
    }
    let duration_ms = args.duration_ms.unwrap_or(DEFAULT_DURATION_MS).min(MAX_DURATION_MS);
    let duration = Duration::from_millis(duration_ms);
    let button = args.button.unwrap_or_default().into();
    let modifiers = args.modifiers.parse()?;

    cx.blocking(move |cx| {
        let start = args.mouse.locate(cx, &args.from)?;
        let end = args.mouse.locate(cx, &args.to)?;
        let mut path = vec![start.point];
        for via in &args.via {
            // Only the point is used, so the call's window is not looked up again.
            let any_window = WindowQuery::default();
            let location = via.locate(cx, &args.mouse.space, &any_window)?;
            path.push(location.point);
        }
        path.push(end.point);

        // The input goes to the window where the drag starts, but the reply gives the end point.
        let window = start.window;
        args.mouse.act_at(cx, Location { point: end.point, window }, || {
            input::send_until_stopped(cx, |is_stopped| {
                cx.desktop()
                    .drag(&path, button, &modifiers, duration, window, is_stopped)
            })
        })
    })
    .await
}
