//! The verbs that show the owner what an agent is doing: captions, a drawn cursor and a badge.

mod caption;
mod cursor;
mod taskbar;

use adom_daemon::Verb;

/// Returns the verbs of this folder, in the order in which `help` lists them.
pub fn verbs() -> Vec<Verb> {
    let families = [caption::verbs(), cursor::verbs(), taskbar::verbs()];
    families.into_iter().flatten().collect()
}
