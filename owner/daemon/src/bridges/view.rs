//! A bridge as agents and the owner see it.

use adom_protocol::bridge::{Health, Kind, Led};
use adom_protocol::text::{clipped, visible};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bridge, Source};
use crate::Daemon;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct BridgeView {
    pub name: String,
    pub display_name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub version: String,
    pub source: Provenance,
    /// The manifest or folder that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub installed_from: Option<String>,
    pub paused: bool,
    #[serde(flatten)]
    pub health: Health,
    pub verb_prefixes: Vec<String>,
    pub spawn: SpawnView,
    /// Where its log ends.
    pub log_offset: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    Bundled,
    /// An installed version of a bundled bridge.
    Cache,
    #[default]
    ThirdParty,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SpawnView {
    pub kind: Kind,
    pub persistent: bool,
    pub instance_count: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
}

fn not_running(summary: &str, tooltip: &str) -> Health {
    Health {
        led: Led::Gray,
        summary: summary.into(),
        tooltip: visible(tooltip),
        ..Health::default()
    }
}

impl Daemon {
    /// Those that could not be loaded too.
    pub(crate) fn bridge_views(&self) -> Vec<BridgeView> {
        let mut views: Vec<_> = self
            .bridges
            .all()
            .iter()
            .map(|bridge| self.bridge_view(bridge))
            .collect();
        for (name, why) in self.bridges.broken.lock().iter() {
            views.retain(|view| view.name != *name);
            views.push(BridgeView {
                name: name.clone(),
                display_name: name.clone(),
                health: Health { led: Led::Red, ..not_running("Broken", why) },
                ..BridgeView::default()
            });
        }
        views
    }

    pub(crate) fn bridge_view(&self, bridge: &Bridge) -> BridgeView {
        let (manifest, record, process) =
            (&bridge.manifest, self.bridges.records.get(bridge.name()), bridge.process());
        let started = process.as_ref().and_then(|process| process.started.get());
        let failure = bridge.life.lock().failure.clone();
        BridgeView {
            name: manifest.name.clone(),
            display_name: visible(&clipped(
                manifest.display_name.as_ref().unwrap_or(&manifest.name),
                80,
            )),
            description: visible(&clipped(
                manifest.description.as_deref().unwrap_or_default(),
                200,
            )),
            version: manifest.version.to_string(),
            source: match (&bridge.folder, self.bridges.bundled(bridge.name())) {
                (None, _) => Provenance::Bundled,
                (Some(_), Some(_)) => Provenance::Cache,
                (Some(_), None) => Provenance::ThirdParty,
            },
            installed_from: record.installed.map(|installed| match installed.source {
                Source::ManifestUrl(url) => url,
                Source::Folder(path) => visible(&path.to_string_lossy()),
            }),
            paused: record.paused_by.is_some(),
            health: match (&process, failure) {
                (Some(process), _) if process.is_ready() => process.health.lock().clone(),
                (_, Some(why)) => not_running("Failed", &why),
                (Some(_), None) => not_running("Starting", ""),
                (None, None) => not_running("Not running", ""),
            },
            verb_prefixes: manifest.verb_prefixes.clone(),
            spawn: SpawnView {
                kind: manifest.spawn.kind,
                persistent: manifest.spawn.persistent,
                instance_count: started.is_some().into(),
                runtime_port: started.map(|started| started.port),
                pid: started.map(|started| started.identity.pid),
            },
            log_offset: bridge.log.end(),
        }
    }
}
