//! Putting the add-in where Fusion looks.

use std::path::PathBuf;

use adom_bridge_sdk::{Cx, Host, Placement, Result};

const SOURCE: &str = include_str!("../../addin/AdomBridge.py");
const MANIFEST: &str = include_str!("../../addin/AdomBridge.manifest");
const PROGRAM: &str = "AdomBridge.py";
pub const ANNOUNCEMENT: &str = "addin.json";

/// Tells one version of the add-in from another.
pub fn build() -> String {
    hex::encode(&ring::digest::digest(&ring::digest::SHA256, SOURCE.as_bytes()).as_ref()[..8])
}

/// Where the add-in says how to reach it. No agent can read there.
pub fn announcement(host: &Host) -> PathBuf {
    host.data_folder().join(ANNOUNCEMENT)
}

/// Releases differ on where they look, so it goes into the documented folder and each other that is in use.
fn folders() -> Vec<PathBuf> {
    let autodesk = dirs::config_dir().unwrap_or_default().join("Autodesk");
    let others =
        ["Autodesk Fusion 360/API/AddIns", "FusionAddins"].map(|folder| autodesk.join(folder));
    let in_use = others
        .into_iter()
        .filter(|folder| folder.is_dir() || cfg!(windows) && folder.ends_with("FusionAddins"));
    [autodesk.join("Autodesk Fusion/API/AddIns")]
        .into_iter()
        .chain(in_use)
        .map(|folder| folder.join("AdomBridge"))
        .collect()
}

pub fn is_installed() -> bool {
    folders().iter().any(|folder| folder.join(PROGRAM).is_file())
}

/// Writes only what is missing or differs.
pub async fn ensure(cx: &Cx) -> Result<()> {
    let link =
        serde_json::json!({ "announce": announcement(&cx.host), "build": build() }).to_string();
    let mut files = Vec::new();
    for (name, content) in
        [(PROGRAM, SOURCE), ("AdomBridge.manifest", MANIFEST), ("link.json", &link)]
    {
        for to in folders().into_iter().map(|folder| folder.join(name)) {
            // Fusion keeps the owner's choice of whether it runs at startup in the manifest.
            if !std::fs::read(&to).is_ok_and(|old| old == content.as_bytes() || content == MANIFEST)
            {
                std::fs::write(cx.scratch().join(name), content)?;
                files.push(Placement { from: name.into(), to, is_setting: true });
            }
        }
    }
    if files.is_empty() {
        Ok(())
    } else {
        cx.write(files).await.map(drop)
    }
}
