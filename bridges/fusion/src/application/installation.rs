//! Finding where Fusion is installed.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, ProposedCall, Result};
use serde::Deserialize;

use super::last_seen::LastSeen;

/// The usual places of Fusion on each system.
///
/// On Windows each update leaves an old folder behind. Only a launcher with an `.ini` file beside
/// it starts the current version, so the patterns look for that file.
pub const PATTERNS_BY_OS: [(&str, &[&str]); 3] = [
    ("linux", &[]),
    (
        "macos",
        &[
            "~/Applications/Autodesk Fusion*.app",
            "/Applications/Autodesk Fusion*.app",
            "~/Library/Application Support/Autodesk/webdeploy/production/*/Autodesk Fusion.app",
        ],
    ),
    (
        "windows",
        &[
            "%LOCALAPPDATA%/Autodesk/webdeploy/production/*/FusionLauncher.exe.ini",
            "C:/Program Files/Autodesk/webdeploy/production/*/FusionLauncher.exe.ini",
        ],
    ),
];

/// Words in the names of the helper programs that Autodesk installs beside Fusion.
const HELPER_WORDS: [&str; 3] = ["Service", "Remove", "Utility"];

#[derive(Deserialize)]
struct Settings {
    fusion_path: Option<PathBuf>,
}

/// Returns Fusion's launcher or bundle, if it is installed.
pub async fn find(cx: &Cx) -> Result<Option<PathBuf>> {
    let settings: Settings = cx.settings().await?;
    let program = locate(settings.fusion_path);
    LastSeen::update(&cx.host, |seen| seen.is_installed = Some(program.is_some()));
    Ok(program)
}

/// Returns Fusion's launcher or bundle, and fails if it is not installed.
pub async fn require(cx: &Cx) -> Result<PathBuf> {
    find(cx).await?.ok_or_else(not_installed_error)
}

/// Fails if Fusion is not installed.
pub fn check_is_installed(call: &ProposedCall) -> Result<()> {
    let Some(settings) = call.settings::<Settings>() else { return Ok(()) };
    locate(settings.fusion_path).ok_or_else(not_installed_error)?;
    Ok(())
}

fn not_installed_error() -> Error {
    Error::new(Code::FUSION_NOT_INSTALLED, "The desktop has no Fusion.").hint(
        "The owner gets it from autodesk.com/products/fusion-360, for macOS or Windows. Verbs \
         that take `filePath` for a board need none.",
    )
}

/// Returns the path that the owner configured, or else the newest Fusion in the usual places.
pub fn locate(configured_path: Option<PathBuf>) -> Option<PathBuf> {
    configured_path
        .or_else(newest_in_usual_places)
        .filter(|path| path.exists())
}

fn newest_in_usual_places() -> Option<PathBuf> {
    let newest = adom_bridge_sdk::find_installed(&PATTERNS_BY_OS)
        .into_iter()
        .filter(|path| !is_helper(path))
        .max_by_key(|path| adom_os::modified_time(path))?;
    // A folder is a macOS bundle.
    if newest.is_dir() {
        return Some(newest);
    }
    // A file is Windows's `FusionLauncher.exe.ini`. Dropping `.ini` gives the launcher's path.
    Some(newest.with_extension(""))
}

fn is_helper(path: &Path) -> bool {
    let path = path.to_string_lossy();
    HELPER_WORDS.iter().any(|word| path.contains(word))
}
