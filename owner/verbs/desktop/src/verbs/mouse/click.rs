//! `desktop_click`, and its shorthands `desktop_double_click` and `desktop_right_click`.

use adom_daemon::{Cx, Verb};
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::args::{Button, Modifiers, MouseArgs, MouseReply};
use crate::aim::{self, Aim, Aimed};
use crate::errors::Explain;
use crate::observe::Observed;
use crate::point::PointArgs;
use crate::spec;

const MAX_CLICKS: u8 = 3;

/// Declares the verbs that this file implements.
pub fn verbs() -> Vec<Verb> {
    vec![click_verb(), double_click_verb(), right_click_verb()]
}

fn click_verb() -> Verb {
    let summary = "Click a point on the screen, a pixel of a screenshot, or a control.";
    let spec = spec::foreground_input("input", "desktop_click", summary)
        .notes(
            "With a window or a ref, that window is raised first, \
             and gets the click or the call fails.",
        )
        .example(r#"{"shotId":"shot-3fa1c09e","x":412,"y":230,"reason":"Press Save."}"#);
    aim::verb(spec, click)
}

fn double_click_verb() -> Verb {
    let summary = "Double-click, as desktop_click aims.";
    let spec = spec::foreground_input("input", "desktop_double_click", summary)
        .example(r#"{"x":412,"y":230}"#);
    aim::verb(spec, |cx, args| click(cx, Args { double: true, ..args }))
}

fn right_click_verb() -> Verb {
    let summary = "Click the right button, as desktop_click aims.";
    let spec = spec::foreground_input("input", "desktop_right_click", summary)
        .example(r#"{"x":412,"y":230}"#);
    aim::verb(spec, |cx, args| click(cx, Args { button: Some(Button::Right), ..args }))
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    point: PointArgs,
    /// The button to click. Default left.
    button: Option<Button>,
    /// Click twice.
    #[serde(default)]
    double: bool,
    /// How many clicks, from 1 to 3.
    count: Option<u8>,
    #[serde(flatten)]
    modifiers: Modifiers,
    #[serde(flatten)]
    mouse: MouseArgs,
}

impl Args {
    fn click_count(&self) -> Result<u8> {
        let default_count = if self.double { 2 } else { 1 };
        let count = self.count.unwrap_or(default_count);
        if !(1..=MAX_CLICKS).contains(&count) {
            return Err(Error::invalid(format!("`count` is 1 to {MAX_CLICKS}.")));
        }
        Ok(count)
    }
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.click_count()?;
        let aim = self.mouse.aim_at(cx, &self.point)?;
        let aim = aim.pasting_if(self.button.unwrap_or_default().pastes(cx));
        self.modifiers.applied_to(cx, aim)
    }
}

async fn click(cx: Cx, args: Args) -> Result<Observed<MouseReply>> {
    let count = args.click_count()?;
    let button = args.button.unwrap_or_default().into();
    let modifiers = args.modifiers.parse()?;

    cx.blocking(move |cx| {
        let location = args.mouse.locate(cx, &args.point)?;
        args.mouse.act_at(cx, location, || {
            cx.desktop()
                .click(location.point, button, count, &modifiers, location.window)
                .explained()
        })
    })
    .await
}
