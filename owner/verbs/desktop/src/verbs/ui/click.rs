//! `desktop_ui_click`, which does to a control what a click would, without the mouse.

use adom_accessibility::{Action, Node, Role};
use adom_daemon::{Cx, Verb};
use adom_protocol::Result;

use super::target::ControlTarget;
use crate::aim;
use crate::controls::{Control, operate};
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Press a control without the mouse, even in a covered window.";
    let spec = spec::background_input("ui", "desktop_ui_click", summary)
        .example(r#"{"window":"Save","name":"OK","observe":true}"#);
    vec![aim::verb(spec, |cx, target: ControlTarget| target.operate(cx, click))]
}

fn click(cx: &Cx, control: &Control) -> Result<Node> {
    let node = &control.node;
    // A click flips a check box, so its effect can be confirmed. What a button does is unknown.
    if node.role == Role::CheckBox && node.checked.is_some() {
        let has_flipped = |current: &Node| current.checked != node.checked;
        return operate::perform_and_confirm(cx, control, &Action::Invoke, has_flipped);
    }

    // A tab or a row may have no action to invoke. A click would select it.
    let is_only_selectable = !node.invokable && node.selected.is_some();
    if is_only_selectable {
        return operate::change_selection(cx, control, &Action::Select);
    }

    operate::perform(cx, &control.window, node, &Action::Invoke)?;
    Ok(node.clone())
}
