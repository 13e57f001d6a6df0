//! Refusing a call that lacks Fusion or an Autodesk client id, before the owner is asked.

use adom_bridge_sdk::{ProposedCall, Result};

use crate::addin::Connection;
use crate::application::{installation, process};
use crate::aps;

/// What must be there for a verb to work.
#[derive(PartialEq)]
enum Requirement {
    Nothing,
    /// The owner has given the client id for Autodesk's web service.
    ClientId,
    Installed,
    Running,
}

/// Fails if the call cannot work.
pub async fn check_call(call: ProposedCall) -> Result<()> {
    let requirement = requirement_of(&call.verb, call.args.contains_key("filePath"));
    match requirement {
        Requirement::Nothing => return Ok(()),
        Requirement::ClientId => return aps::check_is_configured(&call),
        Requirement::Installed | Requirement::Running => {}
    }
    if Connection::find(&call.host).is_some() || process::exists() {
        return Ok(());
    }
    installation::check_is_installed(&call)?;
    if requirement == Requirement::Running {
        return Err(process::not_running_error());
    }
    Ok(())
}

fn requirement_of(verb: &str, has_file_path: bool) -> Requirement {
    let name = verb.trim_start_matches("fusion_");
    match name {
        // These read a board's file by themselves.
        "board_info"
        | "detect_layers"
        | "export_bom"
        | "export_cpl"
        | "export_board_image"
        | "export_eagle_source"
            if has_file_path =>
        {
            Requirement::Nothing
        }
        "close" | "relocate_recovery" | "dismiss_recovery" => Requirement::Nothing,
        "cleanup_cloud_files" => Requirement::ClientId,
        _ if name.starts_with("aps_") => Requirement::ClientId,
        // The MCP server is found by its port, wherever Fusion may be.
        "mcp_tools" | "mcp_call" | "mcp_resources" => Requirement::Nothing,
        // These need no add-in, and find Fusion by its windows.
        "start"
        | "get_app_state"
        | "click_fusion"
        | "send_key"
        | "close_window"
        | "dismiss_blocking_dialogs" => Requirement::Installed,
        _ => Requirement::Running,
    }
}
