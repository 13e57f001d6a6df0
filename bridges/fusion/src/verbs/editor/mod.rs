//! The verbs that run commands in Fusion, and the one that says whether EAGLE's commands apply.

mod electron_run;
mod is_electronics;
mod text_command;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![electron_run::verb(), text_command::verb(), is_electronics::verb()]
}
