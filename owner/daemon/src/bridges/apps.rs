//! What `status` says of each bridge's application. It starts no bridge to find that out.
//!
//! There are three sources:
//!
//! - the bridge's last health check;
//! - a *probe*, which is a function of a bundled bridge that the daemon calls itself;
//! - the [`Detect`] section of the bridge's manifest.

use std::collections::BTreeMap;

use adom_os::applications;
use adom_owner_api::BridgeView;
use adom_protocol::Fields;
use adom_protocol::bridge::{Detect, Led};
use schemars::JsonSchema;
use serde::Serialize;

use super::host::BridgeHost;
use super::layout::DATA_FOLDER;
use crate::config::Config;

/// The state of one bridge's application.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppStatus {
    /// The bridge's health, or gray when it is not running.
    led: Led,
    /// The bridge's own words on its state.
    #[serde(skip_serializing_if = "String::is_empty")]
    summary: String,
    /// Whether the bridge has a process.
    bridge_running: bool,
    // Whatever else those sources know of the application, such as `installed`.
    #[serde(flatten)]
    facts: Fields,
}

/// Describes each bridge's application, under a key such as `fusion360`. This blocks.
pub fn app_statuses(host: &BridgeHost, config: &Config) -> BTreeMap<String, AppStatus> {
    let mut statuses = BTreeMap::new();
    for view in host.views() {
        let detect = match host.table.get(&view.name) {
            Some(bridge) => bridge.manifest.detect.clone(),
            None => Detect::default(),
        };
        let name = app_name(&detect).unwrap_or_else(|| view.name.clone());
        statuses.insert(name, app_status(host, config, view, &detect));
    }
    statuses
}

fn app_status(host: &BridgeHost, config: &Config, view: BridgeView, detect: &Detect) -> AppStatus {
    let mut facts = view.health.app;
    if let Some(probe) = host.app_probes.get(view.name.as_str()) {
        let data_folder = host.home.join(DATA_FOLDER).join(&view.name);
        // Bridges' settings are among the keys of the config that the daemon does not know.
        let settings = &config.unknown;
        facts.extend(probe(settings, &data_folder));
    } else if let Some(is_installed) = is_installed(detect) {
        facts.entry("installed").or_insert(is_installed.into());
    }
    AppStatus {
        led: view.health.led,
        summary: view.health.summary,
        bridge_running: view.spawn.pid.is_some(),
        facts,
    }
}

/// Makes one word of the application's name, such as `fusion360`, if the manifest gives a name.
fn app_name(detect: &Detect) -> Option<String> {
    let mut name = detect.host_app.to_lowercase();
    name.retain(|character| character.is_ascii_alphanumeric());
    if name.is_empty() { None } else { Some(name) }
}

/// Says whether the application is installed, if the manifest says where to look on this system.
fn is_installed(detect: &Detect) -> Option<bool> {
    let patterns = detect.paths.get(std::env::consts::OS)?.as_array()?;
    let is_found = patterns
        .iter()
        .filter_map(|pattern| pattern.as_str())
        .any(|pattern| !applications::matching_glob(pattern).is_empty());
    Some(is_found)
}
