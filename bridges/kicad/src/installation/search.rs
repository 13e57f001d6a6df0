//! Looking for KiCad on the disk, without running anything.

use std::path::PathBuf;

/// The patterns of the places where installers put KiCad, by operating system. A Flatpak is known
/// by its folder, and any other installation by its `kicad-cli`.
pub const USUAL_PATHS: [(&str, &[&str]); 3] = [
    (
        "linux",
        &[
            "/usr/bin/kicad-cli",
            "/usr/local/bin/kicad-cli",
            "/var/lib/flatpak/app/org.kicad.KiCad",
            "~/.local/share/flatpak/app/org.kicad.KiCad",
        ],
    ),
    (
        "macos",
        &[
            "/Applications/KiCad*/KiCad.app/Contents/MacOS/kicad-cli",
            "/Applications/KiCad*.app/Contents/MacOS/kicad-cli",
            "~/Applications/KiCad*/KiCad.app/Contents/MacOS/kicad-cli",
        ],
    ),
    (
        "windows",
        &[
            "C:/Program Files/KiCad/*/bin/kicad-cli.exe",
            "%LOCALAPPDATA%/Programs/KiCad/*/bin/kicad-cli.exe",
        ],
    ),
];

/// Returns the path of each installation, once. It blocks.
///
/// If the owner has `configured` one, that is the only one, and nothing is searched.
pub fn installation_paths(configured: Option<PathBuf>) -> Vec<PathBuf> {
    if let Some(path) = configured {
        return vec![path];
    }

    let mut found = Vec::new();
    if let Ok(on_path) = which::which("kicad-cli") {
        found.push(on_path);
    }
    found.extend(adom_bridge_sdk::find_installed(&USUAL_PATHS));
    // The Start Menu knows of an installation in a folder of the owner's choice.
    if let Some(program) = adom_os::applications::find("kicad") {
        let cli = adom_os::sibling_executable(&program, "kicad-cli");
        if cli.is_file() {
            found.push(cli);
        }
    }

    let mut distinct = Vec::new();
    for path in found {
        let Ok(path) = dunce::canonicalize(path) else { continue };
        if !distinct.contains(&path) {
            distinct.push(path);
        }
    }
    distinct
}
