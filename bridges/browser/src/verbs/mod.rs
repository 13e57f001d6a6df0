//! The bridge's verbs, in one module for each topic.
//!
//! The verbs that work on a tab are offered twice. As `browser_*` they work in a session that the
//! agent opened, and as `nbrowser_*` in the tabs that the owner allows through the extension.

mod capture;
mod cookies;
mod declare;
mod downloads;
mod emulate;
mod fetch;
mod keyboard;
mod logs;
mod mouse;
mod navigate;
mod raw_command;
mod raw_input;
mod read;
mod record;
mod setup;
mod tabs;
mod upload;
mod wait;
mod windows;

use adom_bridge_sdk::Verb;
pub use declare::BRIDGE_NAME;

/// Returns every verb, in the order in which `help` lists them.
pub fn all() -> Vec<Verb> {
    let mut verbs = Vec::new();
    verbs.extend(setup::verbs());
    verbs.extend(windows::verbs());
    verbs.push(downloads::verb());
    verbs.push(fetch::verb());
    verbs.extend(record::verbs());
    verbs.extend(tab_verbs());
    for verb in tab_verbs() {
        verbs.push(verb.redeclared(declare::for_owners_browser));
    }
    verbs
}

/// Returns the verbs that are offered for both kinds of browser.
fn tab_verbs() -> Vec<Verb> {
    let mut verbs = Vec::new();
    verbs.extend(tabs::verbs());
    verbs.extend(navigate::verbs());
    verbs.extend(read::verbs());
    verbs.push(wait::verb());
    verbs.extend(mouse::verbs());
    verbs.push(raw_input::verb());
    verbs.extend(keyboard::verbs());
    verbs.extend(capture::verbs());
    verbs.extend(logs::verbs());
    verbs.push(cookies::verb());
    verbs.push(emulate::verb());
    verbs.push(raw_command::verb());
    verbs.push(upload::verb());
    verbs
}
