//! The bridge's verbs. Each file declares one verb, or a small family that shares its arguments.
//!
//! The doc comments on the fields of arguments and results are the help that agents read.

mod board_info;
mod check;
mod close;
mod edit_board;
mod export;
mod export_fab;
mod install_library;
mod libraries;
mod listing;
mod open;
mod render;
mod schematic_info;
mod send_key;
mod setup;
mod spec;
mod windows;

use adom_bridge_sdk::Verb;
pub use spec::BRIDGE_NAME;

/// Returns every verb, in the order in which the help lists them.
pub fn all() -> Vec<Verb> {
    let mut verbs = Vec::new();
    verbs.extend(setup::verbs());
    verbs.extend(open::verbs());
    verbs.extend(windows::verbs());
    verbs.push(send_key::verb());
    verbs.push(close::verb());
    verbs.extend(check::verbs());
    verbs.push(board_info::verb());
    verbs.push(schematic_info::verb());
    verbs.push(render::verb());
    verbs.push(export::verb());
    verbs.push(export_fab::verb());
    verbs.push(edit_board::verb());
    verbs.extend(libraries::verbs());
    verbs.extend(install_library::verbs());
    verbs
}
