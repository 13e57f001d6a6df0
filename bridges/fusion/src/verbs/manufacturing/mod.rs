//! The verbs that prepare the open board for a board house: design rules and Gerbers.

mod design_rules;
mod gerber_archive;
mod gerbers;
mod layer_count;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![
        design_rules::set_verb(),
        design_rules::apply_verb(),
        design_rules::load_verb(),
        gerbers::verb(),
    ]
}
