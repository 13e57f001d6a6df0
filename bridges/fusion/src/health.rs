//! What the daemon's `status` and health checks learn about Fusion.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Fields, Health, Host};
use serde::Serialize;
use serde_json::Value;

use crate::addin::{Connection, install};
use crate::application::{LastSeen, installation, process};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    /// Whether Fusion is installed, which is absent until a verb has looked.
    #[serde(skip_serializing_if = "Option::is_none")]
    installed: Option<bool>,
    running: bool,
    addin_installed: bool,
    addin_connected: bool,
}

impl Report {
    fn into_fields(self) -> Fields {
        match serde_json::to_value(self) {
            Ok(Value::Object(fields)) => fields,
            _ => Fields::new(),
        }
    }
}

/// Answers the daemon's health check. It must do so at once, so it relies on what verbs last saw.
pub fn check(host: &Host) -> Health {
    let last_seen = LastSeen::get(host);
    let is_connected = Connection::find(host).is_some();
    let report = Report {
        installed: last_seen.is_installed,
        // Listing the processes takes time, so it is done only to confirm what a verb last saw.
        running: is_connected || (last_seen.is_running && process::exists()),
        addin_installed: install::is_installed(),
        addin_connected: is_connected,
    };
    let summary = if is_connected { "The add-in is connected" } else { "" };
    Health {
        summary: summary.into(),
        app: report.into_fields(),
        ..Health::default()
    }
}

/// Returns what `status` says of Fusion, given the bridge's settings and data folder.
///
/// The daemon calls this in its own process, so the bridge need not be running.
pub fn probe(settings: &Fields, data_folder: &Path) -> Fields {
    let configured_path = settings.get("fusion_path").and_then(Value::as_str).map(PathBuf::from);
    let is_installed = installation::locate(configured_path).is_some();
    let is_connected = Connection::find_in(data_folder).is_some();
    let report = Report {
        installed: Some(is_installed),
        running: is_connected || (is_installed && process::exists()),
        addin_installed: install::is_installed(),
        addin_connected: is_connected,
    };
    report.into_fields()
}
