//! The verbs that move the real pointer and press its buttons.
//!
//! `args` holds the arguments and the result that they share.

mod args;
mod click;
mod drag;
mod hold;
mod hover;
mod scroll;

use adom_daemon::Verb;

/// Returns the verbs of this folder, in the order in which `help` lists them.
pub fn verbs() -> Vec<Verb> {
    let families = [click::verbs(), hover::verbs(), drag::verbs(), scroll::verbs(), hold::verbs()];
    families.into_iter().flatten().collect()
}
