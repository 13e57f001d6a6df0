//! `fusion_readiness` says what is ready, and what to do about what is not.

use adom_bridge_sdk::{Class, Cx, Nothing, Result, Verb};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::Serialize;

use crate::addin::connection::is_fusion_running;
use crate::addin::{heartbeat, install};
use crate::application::installation;
use crate::aps::sign_in::{self, SignInStatus};
use crate::verbs::spec::spec;

pub fn verb() -> Verb {
    let summary =
        "Say whether Fusion, the add-in and Autodesk's cloud are ready, and what to do if not.";
    Verb::new(spec("fusion_readiness", summary).class(Class::Observe), run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Readiness {
    /// Whether Fusion has finished starting and takes work.
    ready: bool,
    /// Whether Fusion is installed.
    installed: bool,
    /// Whether Fusion is running.
    running: bool,
    /// Whether the bridge's add-in is installed.
    addin_installed: bool,
    /// Whether the add-in answers.
    addin_connected: bool,
    /// The state of the sign-in to Autodesk's cloud.
    aps: SignInStatus,
    /// What to do, when Fusion is not ready.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

async fn run(cx: Cx, _: Nothing) -> Result<Readiness> {
    let installed = installation::find(&cx).await?.is_some();
    let running = is_fusion_running(&cx).await;
    let heartbeat = heartbeat::check(&cx).await.or_debug("the add-in does not answer");
    let addin_connected = heartbeat.is_some();
    let state = heartbeat.and_then(|heartbeat| heartbeat.state);
    let ready = state.is_some_and(|state| state.startup_complete);

    let hint = if ready {
        None
    } else if addin_connected {
        Some("fusion_addin_status says what holds it up.")
    } else if installed || running {
        Some("fusion_start.")
    } else {
        Some("Fusion is not installed. Boards can still be read by `filePath`.")
    };
    Ok(Readiness {
        ready,
        installed,
        running,
        addin_installed: install::is_installed(),
        addin_connected,
        aps: sign_in::status(&cx).await?,
        hint,
    })
}
