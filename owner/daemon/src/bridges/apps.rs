//! What `status` says of each bridge's application.

use std::collections::BTreeMap;

use adom_protocol::Fields;
use adom_protocol::bridge::{Detect, Health, Led};
use schemars::JsonSchema;
use serde::Serialize;

use super::{BridgeView, DATA_FOLDER};
use crate::Daemon;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct App {
    led: Led,
    #[serde(skip_serializing_if = "String::is_empty")]
    summary: String,
    bridge_running: bool,
    #[serde(flatten)]
    facts: Fields,
}

/// `None` if the manifest names no place on this system.
fn is_installed(detect: &Detect) -> Option<bool> {
    let patterns = detect.paths.get(std::env::consts::OS)?.as_array()?.iter();
    Some(
        patterns
            .filter_map(|pattern| pattern.as_str())
            .any(|pattern| !adom_os::applications::found_at(pattern).is_empty()),
    )
}

impl Daemon {
    /// By the application's name, as one word. It blocks.
    pub(crate) fn apps(&self) -> BTreeMap<String, App> {
        self.bridge_views().into_iter().map(|view| self.app(view)).collect()
    }

    fn app(&self, view: BridgeView) -> (String, App) {
        let bridge = self.bridges.named(&view.name);
        let detect = bridge
            .map(|bridge| bridge.manifest.detect.clone())
            .unwrap_or_default();
        let Health { led, summary, app: mut facts, .. } = view.health;
        if let Some(probe) = self.settings.app_probes.get(view.name.as_str()) {
            let data_folder = self.home.join(DATA_FOLDER).join(&view.name);
            facts.extend(probe(&self.config.last_good().unknown, &data_folder));
        } else if let Some(found) = is_installed(&detect) {
            facts.entry("installed").or_insert(found.into());
        }
        let word = detect
            .host_app
            .to_lowercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let name = if word.is_empty() { view.name } else { word };
        (name, App { led, summary, bridge_running: view.spawn.pid.is_some(), facts })
    }
}
