mod board_info;
mod check;
mod close;
mod edit;
mod export;
mod fab;
mod install;
mod libraries;
mod open;
mod render;
mod rows;
mod schematic_info;
mod setup;
mod windows;

use adom_bridge_sdk::{Verb, VerbSpec};

pub fn all() -> Vec<Verb> {
    [
        setup::verbs(),
        open::verbs(),
        windows::verbs(),
        vec![close::verb()],
        check::verbs(),
        board_info::verbs(),
        schematic_info::verbs(),
        vec![render::verb(), export::verb(), fab::verb(), edit::verb()],
        libraries::verbs(),
        install::verbs(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Large boards take minutes to check or export.
fn spec(name: &str, summary: &str) -> VerbSpec {
    adom_bridge_sdk::spec(crate::NAME, &format!("kicad_{name}"), summary).timeout(300)
}

const UNSAVED: &str = "The editor holds unsaved changes, and this is of the saved file.";
