//! What `status` says of KiCad. The daemon calls this itself, so the bridge need not be running.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_bridge_sdk::Fields;
use adom_log::LogError;
use parking_lot::Mutex;

use super::kicad::Kicad;
use super::search::installation_paths;
use super::version::{Version, VersionKey};

const VERSION_TIMEOUT: Duration = Duration::from_secs(10);
/// Any run of `kicad-cli` creates some folders. These environment variables say where.
const FOLDER_VARIABLES: [&str; 3] =
    ["KICAD_CONFIG_HOME", "KICAD_DOCUMENTS_HOME", "KICAD_CACHE_HOME"];

/// The version of each installation that has been asked for it.
static VERSIONS: Mutex<BTreeMap<VersionKey, String>> = Mutex::new(BTreeMap::new());

/// Reports whether KiCad is installed, and its preferred version. It blocks.
///
/// This is an [`adom_protocol::bridge::AppProbe`]. `settings` are the bridge's keys in the owner's
/// config, and `data_folder` is the bridge's own folder.
pub fn probe(settings: &Fields, data_folder: &Path) -> Fields {
    let configured = settings.get("kicad_cli").and_then(|path| path.as_str());

    let mut versions = Vec::new();
    for path in installation_paths(configured.map(PathBuf::from)) {
        if let Some(version) = cached_version(path, data_folder) {
            versions.push(version);
        }
    }
    let preferred = versions
        .into_iter()
        .min_by_key(|version| Version::parse(version).preference());

    let mut report = Fields::new();
    report.insert("installed".into(), preferred.is_some().into());
    report.insert("version".into(), preferred.into());
    report
}

fn cached_version(path: PathBuf, data_folder: &Path) -> Option<String> {
    if !path.exists() {
        return None;
    }
    let key = VersionKey::of(&path);
    let cached = VERSIONS.lock().get(&key).cloned();
    if cached.is_some() {
        return cached;
    }

    let version = ask_for_version(path, data_folder)?;
    VERSIONS.lock().insert(key, version.clone());
    Some(version)
}

fn ask_for_version(path: PathBuf, data_folder: &Path) -> Option<String> {
    let command_line = Kicad::of_unknown_version(path).command_line("kicad-cli");
    let (program, args) = command_line.split_first()?;
    let mut command = Command::new(program);
    command.args(args).arg("version").stdin(Stdio::null());
    // A probe must leave nothing behind in the owner's own folders.
    for variable in FOLDER_VARIABLES {
        command.env(variable, data_folder.join("probe"));
    }
    adom_os::detach(&mut command);

    let finished = tokio::runtime::Handle::current().block_on(async {
        let running = tokio::process::Command::from(command).kill_on_drop(true).output();
        tokio::time::timeout(VERSION_TIMEOUT, running).await
    });
    let output = finished.or_warn("kicad-cli did not give its version in time")?;
    let output = output.or_warn("cannot start kicad-cli")?;
    if !output.status.success() {
        tracing::warn!(status = %output.status, "kicad-cli failed to give its version");
        return None;
    }
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
