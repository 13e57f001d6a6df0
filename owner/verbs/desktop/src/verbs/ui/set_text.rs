//! `desktop_ui_set`, which replaces the text of a field.

use adom_accessibility::{Action, Node};
use adom_daemon::{Cx, Verb};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::ControlTarget;
use crate::aim::{self, Aim, Aimed};
use crate::controls::{Control, accessibility, operate};
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Replace a field's text without the keyboard.";
    let spec = spec::background_input("ui", "desktop_ui_set", summary)
        .example(r#"{"window":"Save","name":"Name","text":"rev-b"}"#);
    vec![aim::verb(spec, |cx, Args { target, text }| {
        target.operate(cx, move |cx, control| set_text(cx, control, &text))
    })]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: ControlTarget,
    /// The new text.
    #[schemars(extend("aliases" = ["value"], "secret" = "value"))]
    text: String,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.target.aim_if(cx, |node| match number_for(node, &self.text) {
            Some(number) => operate::require_in_range(node, number),
            None => require_settable(node),
        })
    }

    fn is_text_for_one_field(&self) -> bool {
        true
    }
}

fn set_text(cx: &Cx, control: &Control, text: &str) -> Result<Node> {
    let node = &control.node;
    if let Some(number) = number_for(node, text) {
        return operate::set_number(cx, control, number);
    }
    require_settable(node)?;

    let action = Action::SetText(text.to_owned());
    if node.password {
        // A password is never read, so the effect cannot be confirmed.
        operate::perform(cx, &control.window, node, &action)?;
        return Ok(node.clone());
    }
    operate::perform_and_confirm(cx, control, &action, |current| has_text(cx, current, text))
}

/// Reads the text as a number, if it is one and the control is a spin box or a slider.
fn number_for(node: &Node, text: &str) -> Option<f64> {
    node.range?;
    text.trim().parse().ok()
}

fn require_settable(node: &Node) -> Result<()> {
    if !node.settable {
        return Err(operate::cannot_be(node, "written in"));
    }
    Ok(())
}

fn has_text(cx: &Cx, node: &Node, expected: &str) -> bool {
    // Reading one character more shows whether anything follows the expected text.
    let content = accessibility(cx).text(&node.id, expected.len() + 1);
    content.is_ok_and(|content| content.text == expected)
}
