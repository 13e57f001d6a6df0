//! Updating bridges, each from the address that the owner approved and from no other.

use std::sync::Arc;
use std::time::Duration;

use adom_owner_api::Provenance;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::bridge::Bridge;
use super::installer::{BridgeInstaller, InstallMode};
use super::package::{Package, read_release};
use super::records::{Installed, Source};
use crate::support::blocking::run_blocking;

const CHECK_INTERVAL: Duration = Duration::from_secs(4 * 3600);

/// How far an update is to go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UpdateStep {
    /// It only compares versions.
    Check,
    /// It also installs a newer version.
    Install,
}

/// What a check or an update found for one bridge.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateReport {
    /// The bridge's name.
    name: String,
    /// Where the version in use came from.
    source: Provenance,
    /// The version in use.
    current: String,
    /// The version that its manifest offers.
    #[serde(skip_serializing_if = "Option::is_none")]
    latest: Option<String>,
    /// Whether a newer version is left to install.
    pub update_available: bool,
    /// Whether its manifest could be read. Absent when it has none.
    #[serde(rename = "wikiReachable", skip_serializing_if = "Option::is_none")]
    is_manifest_reachable: Option<bool>,
    /// What was done. Absent for a check.
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<UpdateAction>,
    /// Why the check or the update failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum UpdateAction {
    Updated,
    Unchanged,
    Failed,
}

/// Updates every bridge now and then. While the owner has paused all agents, it only checks.
pub async fn keep_bridges_current(installer: Arc<BridgeInstaller>) {
    loop {
        for bridge in installer.host.table.all() {
            let is_paused = installer.gate.is_paused();
            let step = if is_paused {
                UpdateStep::Check
            } else {
                UpdateStep::Install
            };
            let report = update_bridge(&installer, &bridge, step).await;
            if let Some(error) = report.error {
                bridge.log.note(&format!("It was not updated. {error}"));
            }
        }
        tokio::time::sleep(CHECK_INTERVAL).await;
    }
}

/// Compares a bridge with its release manifest, and may install a newer version.
pub async fn update_bridge(
    installer: &Arc<BridgeInstaller>,
    bridge: &Bridge,
    step: UpdateStep,
) -> UpdateReport {
    let mut report = UpdateReport {
        name: bridge.name().into(),
        source: installer.host.provenance_of(bridge),
        current: bridge.manifest.version.to_string(),
        latest: None,
        update_available: false,
        is_manifest_reachable: None,
        action: None,
        error: None,
    };
    let action = match try_update(installer, bridge, step, &mut report).await {
        Ok(action) => action,
        Err(error) => {
            tracing::warn!(
                bridge = bridge.name(),
                code = error.code.as_str(),
                "bridge not updated"
            );
            report.error = Some(error.message);
            UpdateAction::Failed
        }
    };
    if step == UpdateStep::Install {
        report.action = Some(action);
    }
    report
}

/// Does the work of [`update_bridge`], and fills in `report` as far as it gets.
async fn try_update(
    installer: &Arc<BridgeInstaller>,
    bridge: &Bridge,
    step: UpdateStep,
    report: &mut UpdateReport,
) -> Result<UpdateAction> {
    let installed = installer.host.records.get(bridge.name()).installed;
    // Only a bridge that was installed from a release manifest has an address to update from.
    let Some(Installed { source: Source::ManifestUrl(url), .. }) = installed else {
        return Ok(UpdateAction::Unchanged);
    };
    let no_base_url = None;
    let url = adom_fetch::address(&url, no_base_url)?;

    let manifest_url = url.clone();
    let fetched = run_blocking(move || read_release(&manifest_url)).await;
    report.is_manifest_reachable = Some(fetched.is_ok());
    let release = fetched?;
    if !release.name.eq_ignore_ascii_case(bridge.name()) {
        return Err(Error::new(
            Code::INVALID_MANIFEST,
            format!("{url} now offers another bridge."),
        ));
    }
    report.latest = Some(release.version.to_string());
    report.update_available = release.version.is_newer_than(&bridge.manifest.version);
    if step == UpdateStep::Check || !report.update_available {
        return Ok(UpdateAction::Unchanged);
    }

    let outcome = installer
        .install(Package::Release { url, release }, InstallMode::Update)
        .await?;
    report.current = outcome.bridge.manifest.version.to_string();
    report.update_available = false;
    Ok(UpdateAction::Updated)
}
