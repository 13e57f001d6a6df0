//! `desktop_hover`, which moves the pointer without clicking.

use adom_daemon::{Cx, Verb};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::args::{MouseArgs, MouseReply};
use crate::aim::{self, Aim, Aimed};
use crate::errors::Explain;
use crate::observe::Observed;
use crate::point::PointArgs;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Move the pointer without clicking, to bring up a tooltip.";
    let spec =
        spec::foreground_input("input", "desktop_hover", summary).example(r#"{"x":412,"y":230}"#);
    vec![aim::verb(spec, hover)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    point: PointArgs,
    #[serde(flatten)]
    mouse: MouseArgs,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        Aim::at_location(cx, self.mouse.locate(cx, &self.point)?)
    }
}

async fn hover(cx: Cx, args: Args) -> Result<Observed<MouseReply>> {
    cx.blocking(move |cx| {
        let location = args.mouse.locate(cx, &args.point)?;
        args.mouse.act_at(cx, location, || {
            cx.desktop().hover(location.point, location.window).explained()
        })
    })
    .await
}
