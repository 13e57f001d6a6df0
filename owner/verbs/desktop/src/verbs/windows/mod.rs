//! The verbs that list and arrange windows, and describe the monitors that they are on.
//!
//! `target` holds the arguments and the result that are shared by all verbs that change a window.

mod arrange;
mod bring_to_front;
mod display;
mod flash;
mod list;
mod set_identity;
mod set_state;
mod target;

use adom_daemon::Verb;

/// Returns the verbs of this folder, in the order in which `help` lists them.
pub fn verbs() -> Vec<Verb> {
    let families = [
        list::verbs(),
        display::verbs(),
        bring_to_front::verbs(),
        set_state::verbs(),
        arrange::verbs(),
        flash::verbs(),
        set_identity::verbs(),
    ];
    families.into_iter().flatten().collect()
}
