//! The verbs that start and close Fusion, and that say how it is doing.

mod close;
mod readiness;
mod self_check;
mod start;
mod status;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![
        start::verb(),
        close::verb(),
        readiness::verb(),
        status::addin_status_verb(),
        status::app_state_verb(),
        self_check::verb(),
    ]
}
