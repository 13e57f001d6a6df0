//! Refusing a call that lacks a running Hydrogen or its clone, before the owner is asked.

use adom_bridge_sdk::{ProposedCall, Result};

use crate::checkout::Checkout;
use crate::control;

/// Fails if the call cannot work.
pub async fn check_call(call: ProposedCall) -> Result<()> {
    match call.verb.trim_start_matches("hd_") {
        "api" | "browser_profiles" | "open_url" | "eval" | "iframe_eval" | "reload_vscode"
        | "container_exec" => control::check_is_listening().await,
        "launch" | "restart" | "ship" | "build" | "build_frontend" | "build_rust" => {
            let Some(settings) = call.settings() else { return Ok(()) };
            Checkout::named_in(&settings)?;
            Ok(())
        }
        _ => Ok(()),
    }
}
