//! `desktop_ui_select`, which changes a selection.

use adom_accessibility::Action;
use adom_daemon::{Cx, Verb};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::target::{ControlTarget, Operated};
use crate::aim::{self, Aim, Aimed};
use crate::controls::operate;
use crate::observe::Observed;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let summary = "Select a tab, a row, or an item of a list or combo box.";
    let spec = spec::background_input("ui", "desktop_ui_select", summary)
        .example(r#"{"window":"Plot","name":"Gerber"}"#);
    vec![aim::verb(spec, select)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: ControlTarget,
    /// How to change the selection. Default select, which replaces it.
    action: Option<SelectAction>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SelectAction {
    Select,
    Add,
    Remove,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.target.aim(cx)
    }
}

async fn select(cx: Cx, args: Args) -> Result<Observed<Operated>> {
    let action = match args.action {
        None | Some(SelectAction::Select) => Action::Select,
        Some(SelectAction::Add) => Action::AddToSelection,
        Some(SelectAction::Remove) => Action::RemoveFromSelection,
    };
    args.target
        .operate(cx, move |cx, control| operate::change_selection(cx, control, &action))
        .await
}
