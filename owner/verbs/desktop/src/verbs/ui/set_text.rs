//! `desktop_ui_set`, which replaces the text of a field.

use adom_accessibility::{Action, Node};
use adom_daemon::{Cx, Verb};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::ControlTarget;
use crate::controls::{Control, accessibility, operate};
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Replace a field's text without the keyboard.";
    let spec = spec::background_input("ui", "desktop_ui_set", summary)
        .example(r#"{"window":"Save","name":"Name","text":"rev-b"}"#);
    let verb = Verb::new(spec, |cx, Args { target, text }| {
        target.operate(cx, move |cx, control| set_text(cx, control, &text))
    });
    vec![verb]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: ControlTarget,
    /// The new text.
    #[schemars(extend("aliases" = ["value"]))]
    text: String,
}

fn set_text(cx: &Cx, control: &Control, text: &str) -> Result<Node> {
    let node = &control.node;
    // A spin box or a slider holds a number, so text that is a number is set as one.
    if node.range.is_some()
        && let Ok(number) = text.trim().parse()
    {
        return operate::set_number(cx, control, number);
    }
    if !node.settable {
        return Err(operate::cannot_be(node, "written in"));
    }

    let action = Action::SetText(text.to_owned());
    if node.password {
        // A password is never read, so the effect cannot be confirmed.
        operate::perform(cx, &control.window, node, &action)?;
        return Ok(node.clone());
    }
    operate::perform_and_confirm(cx, control, &action, |current| has_text(cx, current, text))
}

fn has_text(cx: &Cx, node: &Node, expected: &str) -> bool {
    // Reading one character more shows whether anything follows the expected text.
    let content = accessibility(cx).text(&node.id, expected.len() + 1);
    content.is_ok_and(|content| content.text == expected)
}
