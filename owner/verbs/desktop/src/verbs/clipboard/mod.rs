//! The verbs for the clipboard.
//!
//! The clipboard often holds a password, so both verbs need the `private` permission.

mod get;
mod set;

use adom_daemon::Verb;

/// Returns the verbs of this folder, in the order in which `help` lists them.
pub fn verbs() -> Vec<Verb> {
    let families = [get::verbs(), set::verbs()];
    families.into_iter().flatten().collect()
}
