//! `desktop_ui_toggle`, which checks or unchecks a control.

use adom_accessibility::{Action, Checked, Node};
use adom_daemon::{Cx, Verb};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::ControlTarget;
use crate::aim::{self, Aim, Aimed};
use crate::controls::{Control, operate};
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Check, uncheck or flip a check box or switch.";
    let spec = spec::background_input("ui", "desktop_ui_toggle", summary)
        .example(r#"{"window":"Plot","name":"Mirror","state":"on"}"#);
    vec![aim::verb(spec, |cx, Args { target, state }| {
        target.operate(cx, move |cx, control| toggle(cx, control, state))
    })]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: ControlTarget,
    /// The state to leave it in. Default: the opposite of its current one.
    state: Option<WantedState>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum WantedState {
    Boolean(bool),
    Named(OnOff),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum OnOff {
    On,
    Off,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.target.aim_if(cx, |node| {
            state_of(node)?;
            Ok(())
        })
    }
}

fn state_of(node: &Node) -> Result<Checked> {
    node.checked.ok_or_else(|| operate::cannot_be(node, "toggled"))
}

fn toggle(cx: &Cx, control: &Control, state: Option<WantedState>) -> Result<Node> {
    let before = state_of(&control.node)?;
    let wanted = match state {
        Some(WantedState::Boolean(true) | WantedState::Named(OnOff::On)) => Checked::On,
        Some(WantedState::Boolean(false) | WantedState::Named(OnOff::Off)) => Checked::Off,
        None if before == Checked::On => Checked::Off,
        None => Checked::On,
    };
    // `Invoke` flips the control. It is not sent if the control is already in the wanted state.
    operate::perform_and_confirm(cx, control, &Action::Invoke, |current| {
        current.checked == Some(wanted)
    })
}
