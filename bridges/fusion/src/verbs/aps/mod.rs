//! The verbs that reach the owner's cloud files through Autodesk's web service, without Fusion.

mod browse;
mod cleanup;
mod create_folder;
mod download;
mod file_info;
mod search;
mod sign_in;
mod upload;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    vec![
        sign_in::status_verb(),
        sign_in::auth_verb(),
        browse::hubs_verb(),
        browse::projects_verb(),
        search::search_verb(),
        search::recent_verb(),
        browse::browse_verb(),
        file_info::info_verb(),
        file_info::versions_verb(),
        create_folder::verb(),
        upload::verb(),
        download::verb(),
        cleanup::verb(),
    ]
}
