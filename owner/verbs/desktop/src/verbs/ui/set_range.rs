//! `desktop_ui_set_range`, which sets the number of a slider or a spin box.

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
    let spec = spec::background_input("ui", "desktop_ui_set_range", "Set a slider or spin box.")
        .example(r#"{"window":"Plot","name":"Scale","value":2}"#);
    vec![aim::verb(spec, set_range)]
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    target: ControlTarget,
    /// The new number.
    value: f64,
}

impl Aimed for Args {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.target
            .aim_if(cx, |node| operate::require_in_range(node, self.value))
    }
}

async fn set_range(cx: Cx, args: Args) -> Result<Observed<Operated>> {
    let Args { target, value } = args;
    target
        .operate(cx, move |cx, control| operate::set_number(cx, control, value))
        .await
}
