//! The bridge's verbs, in a folder for each subject.

mod advice;
mod application;
mod aps;
mod board;
mod cloud;
mod documents;
mod editor;
mod export;
mod folder_result;
mod manufacturing;
mod mcp;
mod open;
mod spec;
mod windows;

use adom_bridge_sdk::Verb;
pub use spec::BRIDGE_NAME;

/// Returns every verb, in the order in which `help` lists them.
pub fn all() -> Vec<Verb> {
    let subjects = [
        board::verbs(),
        aps::verbs(),
        mcp::verbs(),
        application::verbs(),
        windows::verbs(),
        documents::verbs(),
        open::verbs(),
        export::verbs(),
        editor::verbs(),
        manufacturing::verbs(),
        cloud::verbs(),
    ];
    subjects.into_iter().flatten().collect()
}
