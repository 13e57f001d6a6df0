//! The verbs that list, activate and close the documents that are open.

mod activate;
pub mod close;
mod info;
mod selector;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![info::verb(), activate::verb(), close::close_one_verb(), close::close_all_verb()]
}
