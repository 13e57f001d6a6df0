//! The bridge's verbs, with one verb or one small family in each file.

mod api;
mod build;
mod build_log;
mod build_status;
mod endpoints;
mod launch;
mod log;
mod screenshots;
mod ship;
mod spec;
mod status;

use adom_bridge_sdk::Verb;
pub use spec::BRIDGE_NAME;

/// Returns every verb, in the order in which `help` lists them.
pub fn all() -> Vec<Verb> {
    vec![
        status::verb(),
        api::verb(),
        log::verb(),
        endpoints::browser_profiles_verb(),
        endpoints::open_url_verb(),
        endpoints::eval_verb(),
        endpoints::iframe_eval_verb(),
        endpoints::reload_editor_verb(),
        endpoints::container_exec_verb(),
        screenshots::window_verb(),
        screenshots::region_verb(),
        launch::launch_verb(),
        launch::stop_verb(),
        launch::restart_verb(),
        ship::verb(),
        build::full_verb(),
        build::frontend_verb(),
        build::rust_verb(),
        build_status::verb(),
        build_log::log_verb(),
        build_log::tail_verb(),
    ]
}
