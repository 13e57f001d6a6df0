//! The verbs that type text and press keys.
//!
//! `recipient` holds the arguments that say where the keys go.

mod press_key;
mod recipient;
mod type_text;

use adom_daemon::Verb;

/// Returns the verbs of this folder, in the order in which `help` lists them.
pub fn verbs() -> Vec<Verb> {
    let families = [type_text::verbs(), press_key::verbs()];
    families.into_iter().flatten().collect()
}
