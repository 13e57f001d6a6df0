//! Describing bridges for agents and the owner.

use adom_owner_api::{BridgeView, Provenance, SpawnView};
use adom_protocol::bridge::{Health, Led};
use adom_protocol::text::{clipped, visible};

use super::bridge::Bridge;
use super::host::BridgeHost;
use super::process::Process;
use super::records::Source;

const MAX_DISPLAY_NAME_BYTES: usize = 80;
const MAX_DESCRIPTION_BYTES: usize = 200;
const NO_TOOLTIP: &str = "";

impl BridgeHost {
    /// Describes every bridge, including those that could not be loaded.
    pub fn views(&self) -> Vec<BridgeView> {
        let mut views: Vec<_> = self.table.all().iter().map(|bridge| self.view(bridge)).collect();
        for (name, reason) in self.table.broken() {
            // The bundled version of this bridge may be in use in place of the broken one. The
            // bundled version's view is dropped, so that the fault is seen.
            views.retain(|view| view.name != name);
            views.push(BridgeView {
                display_name: name.clone(),
                name,
                health: Health { led: Led::Red, ..not_running("Broken", &reason) },
                ..BridgeView::default()
            });
        }
        views
    }

    /// Describes one bridge.
    pub fn view(&self, bridge: &Bridge) -> BridgeView {
        let manifest = &bridge.manifest;
        let display_name = manifest.display_name.as_ref().unwrap_or(&manifest.name);
        let description = manifest.description.as_deref().unwrap_or_default();
        let record = self.records.get(bridge.name());
        let process = bridge.supervisor.process();

        BridgeView {
            name: manifest.name.clone(),
            display_name: visible(&clipped(display_name, MAX_DISPLAY_NAME_BYTES)),
            description: visible(&clipped(description, MAX_DESCRIPTION_BYTES)),
            version: manifest.version.to_string(),
            source: self.provenance_of(bridge),
            installed_from: record.installed.map(|installed| describe_source(installed.source)),
            paused: record.paused_by.is_some(),
            health: health_of(bridge, process.as_deref()),
            verb_prefixes: manifest.verb_prefixes.clone(),
            spawn: spawn_view(bridge, process.as_deref()),
            log_offset: bridge.log.end_offset(),
        }
    }

    /// Says where a version came from. A version with no folder is part of the daemon's executable.
    pub(super) fn provenance_of(&self, bridge: &Bridge) -> Provenance {
        if bridge.folder.is_none() {
            Provenance::Bundled
        } else if self.bundled(bridge.name()).is_some() {
            // This is an installed version that is used in place of the bundled one.
            Provenance::Cache
        } else {
            Provenance::ThirdParty
        }
    }
}

fn describe_source(source: Source) -> String {
    match source {
        Source::ManifestUrl(url) => url,
        Source::Folder(path) => visible(&path.to_string_lossy()),
    }
}

fn health_of(bridge: &Bridge, process: Option<&Process>) -> Health {
    let last_failure = bridge.supervisor.last_failure();
    if let Some(process) = process
        && process.ready.initialized()
    {
        return process.health.lock().clone();
    }
    if let Some(failure) = last_failure {
        return not_running("Failed", &failure);
    }
    let summary = if process.is_some() { "Starting" } else { "Not running" };
    not_running(summary, NO_TOOLTIP)
}

fn not_running(summary: &str, tooltip: &str) -> Health {
    Health {
        led: Led::Gray,
        summary: summary.into(),
        tooltip: visible(tooltip),
        ..Health::default()
    }
}

fn spawn_view(bridge: &Bridge, process: Option<&Process>) -> SpawnView {
    let started = process.and_then(|process| process.started.get());
    SpawnView {
        kind: bridge.manifest.spawn.kind,
        persistent: bridge.manifest.spawn.persistent,
        instance_count: u8::from(started.is_some()),
        runtime_port: started.map(|started| started.port),
        pid: started.map(|started| started.identity.pid),
    }
}
