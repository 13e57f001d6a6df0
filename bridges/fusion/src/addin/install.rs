//! Putting the add-in where Fusion loads it.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Cx, Error, Placement, Result};
use serde::Serialize;

const PROGRAM_NAME: &str = "AdomBridge.py";
const PROGRAM: &str = include_str!("../../addin/AdomBridge.py");
const MANIFEST_NAME: &str = "AdomBridge.manifest";
const MANIFEST: &str = include_str!("../../addin/AdomBridge.manifest");
const CONFIG_NAME: &str = "link.json";
const BUILD_ID_BYTES: usize = 8;

/// The file from which the add-in learns about the bridge that installed it.
#[derive(Serialize)]
struct Config {
    /// The file that the add-in is to write its port and token to.
    announce: PathBuf,
    /// The [`build_id`], which the add-in copies into that file.
    build: String,
}

/// Returns a short hash of the add-in's source, which tells one version from another.
pub fn build_id() -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, PROGRAM.as_bytes());
    hex::encode(&digest.as_ref()[..BUILD_ID_BYTES])
}

/// Returns the file in which the add-in says how to reach it. No agent can read the data folder.
pub fn announcement_file(data_folder: &Path) -> PathBuf {
    data_folder.join("addin.json")
}

/// Says whether some version of the add-in is installed.
pub fn is_installed() -> bool {
    addin_folders()
        .iter()
        .any(|folder| folder.join(PROGRAM_NAME).is_file())
}

/// Installs or updates the add-in. It writes only the files that are missing or differ.
pub async fn ensure_installed(cx: &Cx) -> Result<()> {
    let config = Config { announce: announcement_file(cx.host.data_folder()), build: build_id() };
    let config = serde_json::to_string(&config).map_err(Error::internal)?;
    let files = [(PROGRAM_NAME, PROGRAM), (MANIFEST_NAME, MANIFEST), (CONFIG_NAME, &config)];

    let mut placements = Vec::new();
    for (name, content) in files {
        for folder in addin_folders() {
            let path = folder.join(name);
            if needs_writing(&path, content) {
                // The daemon takes the file from this call's scratch folder, and puts it in place.
                std::fs::write(cx.scratch().join(name), content)?;
                // `is_setting` tells the daemon that the file belongs to Fusion, and that the
                // caller did not choose its path.
                placements.push(Placement { from: name.into(), to: path, is_setting: true });
            }
        }
    }
    if !placements.is_empty() {
        cx.write(placements).await?;
        tracing::info!("installed the add-in");
    }
    Ok(())
}

fn needs_writing(path: &Path, content: &str) -> bool {
    let Ok(existing) = std::fs::read(path) else {
        return true;
    };
    // An existing manifest is never replaced, because Fusion stores in it whether the owner runs
    // the add-in at startup.
    if path.ends_with(MANIFEST_NAME) {
        return false;
    }
    existing != content.as_bytes()
}

/// Returns the folders that the add-in belongs in.
///
/// Fusion's releases differ on where they look for add-ins. So the documented folder is always
/// used, and two other folders are added if Fusion may be using them on this computer.
fn addin_folders() -> Vec<PathBuf> {
    let autodesk = dirs::config_dir().unwrap_or_default().join("Autodesk");
    let mut parents = vec![autodesk.join("Autodesk Fusion/API/AddIns")];

    let under_old_name = autodesk.join("Autodesk Fusion 360/API/AddIns");
    if under_old_name.is_dir() {
        parents.push(under_old_name);
    }
    let shared = autodesk.join("FusionAddins");
    if cfg!(windows) || shared.is_dir() {
        parents.push(shared);
    }
    parents.into_iter().map(|parent| parent.join("AdomBridge")).collect()
}
