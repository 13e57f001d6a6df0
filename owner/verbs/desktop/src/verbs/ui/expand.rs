//! `desktop_ui_expand`, which expands or collapses a control.

use adom_accessibility::{Action, Node};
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
    let summary = "Expand or collapse a tree item or section.";
    let spec = spec::background_input("ui", "desktop_ui_expand", summary)
        .example(r#"{"window":"Library","name":"Capacitors"}"#);
    vec![aim::verb(spec, |cx, Args { target, action }| {
        target.operate(cx, move |cx, control| expand(cx, control, action))
    })]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: ControlTarget,
    /// What to do. Default expand.
    action: Option<ExpandAction>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ExpandAction {
    Expand,
    Collapse,
    Toggle,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.target.aim_if(cx, |node| {
            state_of(node)?;
            Ok(())
        })
    }
}

fn state_of(node: &Node) -> Result<bool> {
    node.expanded.ok_or_else(|| operate::cannot_be(node, "expanded"))
}

fn expand(cx: &Cx, control: &Control, action: Option<ExpandAction>) -> Result<Node> {
    let is_expanded = state_of(&control.node)?;
    let should_be_expanded = match action {
        None | Some(ExpandAction::Expand) => true,
        Some(ExpandAction::Collapse) => false,
        Some(ExpandAction::Toggle) => !is_expanded,
    };
    operate::perform_and_confirm(cx, control, &Action::ToggleExpanded, |current| {
        current.expanded == Some(should_be_expanded)
    })
}
