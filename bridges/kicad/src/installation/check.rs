//! Refusing a call that needs KiCad on a desktop without it, before the owner is asked.

use adom_bridge_sdk::{ProposedCall, Result};

use super::discovery::{Settings, not_installed_error};
use super::package_manager::find_package_manager;
use super::search::installation_paths;

/// The verbs that read a design's files by themselves.
const WORKS_WITHOUT_KICAD: [&str; 2] = ["kicad_board_info", "kicad_schematic_info"];

/// Fails if the call cannot work, because KiCad is not installed or cannot be.
pub async fn check_call(call: ProposedCall) -> Result<()> {
    let Some(settings) = call.settings::<Settings>() else { return Ok(()) };
    let is_installed = installation_paths(settings.kicad_cli)
        .iter()
        .any(|path| path.exists());
    if is_installed || WORKS_WITHOUT_KICAD.contains(&call.verb.as_str()) {
        return Ok(());
    }
    if call.verb == "desktop_install_kicad" {
        find_package_manager()?;
        return Ok(());
    }
    let no_older_version = None;
    Err(not_installed_error(no_older_version))
}
