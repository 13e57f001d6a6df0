//! What `status` says of KiCad. The daemon asks this itself, so the bridge need not be running.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use adom_protocol::Fields;
use parking_lot::Mutex;
use serde_json::json;

use crate::installed::{self, Kicad};

const TIMEOUT: Duration = Duration::from_secs(10);

/// Each kicad-cli's version, by its path and the time that it was installed. Asking takes a third of a second.
static VERSIONS: Mutex<BTreeMap<(PathBuf, Option<SystemTime>), String>> =
    Mutex::new(BTreeMap::new());

/// An [`adom_protocol::bridge::AppProbe`].
pub fn probe(settings: &Fields, data_folder: &Path) -> Fields {
    let programs = match settings.get("kicad_cli").and_then(|path| path.as_str()) {
        Some(chosen) => vec![chosen.into()],
        None => installed::candidates(),
    };
    let versions = programs
        .into_iter()
        .filter_map(|program| version_of(program, data_folder));
    let preferred = versions.min_by_key(|version| installed::rank(version));
    Fields::from_iter([
        ("installed".into(), json!(preferred.is_some())),
        ("version".into(), json!(preferred)),
    ])
}

fn version_of(program: PathBuf, data_folder: &Path) -> Option<String> {
    let key = (program.clone(), program.metadata().ok()?.modified().ok());
    if let Some(known) = VERSIONS.lock().get(&key) {
        return Some(known.clone());
    }
    let version = ask_version(program, data_folder)?;
    VERSIONS.lock().insert(key, version.clone());
    Some(version)
}

fn ask_version(program: PathBuf, data_folder: &Path) -> Option<String> {
    let line = Kicad::at(program).command_line("kicad-cli");
    let (program, words) = line.split_first()?;
    let mut command = Command::new(program);
    command.args(words).arg("version").stdin(Stdio::null());
    // Any run makes these folders, and a look must leave nothing among the owner's own.
    for variable in ["KICAD_CONFIG_HOME", "KICAD_DOCUMENTS_HOME", "KICAD_CACHE_HOME"] {
        command.env(variable, data_folder.join("probe"));
    }
    adom_os::detach(&mut command);
    let running = async {
        let output = tokio::process::Command::from(command).kill_on_drop(true).output();
        tokio::time::timeout(TIMEOUT, output).await
    };
    let output = tokio::runtime::Handle::current().block_on(running).ok()?.ok()?;
    let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    output.status.success().then_some(version)
}
