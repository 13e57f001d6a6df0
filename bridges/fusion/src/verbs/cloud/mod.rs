//! The verbs that reach the owner's cloud files through the running Fusion and its sign-in.

mod delete;
mod folders;
mod open;
mod save;
mod search;
mod walk;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![
        folders::list_projects_verb(),
        folders::list_files_verb(),
        folders::create_folder_verb(),
        save::verb(),
        open::open_verb(),
        open::check_recovery_verb(),
        delete::verb(),
        walk::verb(),
        search::verb(),
    ]
}
