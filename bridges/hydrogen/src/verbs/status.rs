//! `hd_status` says whether Hydrogen runs, and how it is doing.

use adom_bridge_sdk::{Cx, Nothing, Result, Verb};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::spec::spec;
use crate::checkout::Checkout;
use crate::{application, control};

pub fn verb() -> Verb {
    let summary = "Say whether Hydrogen runs, which build it is, and how its workspace is.";
    Verb::new(spec("hd_status", summary), run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    /// Whether Hydrogen is running.
    running: bool,
    /// The ids of its processes.
    pids: Vec<u32>,
    /// The port of its control API.
    port: u16,
    /// The commit that the owner's clone has checked out.
    repo_sha: Option<String>,
    /// Hydrogen's answer to /buildinfo, or null.
    buildinfo: Option<Value>,
    /// Hydrogen's answer to /workspace/health, or null.
    workspace_health: Option<Value>,
}

async fn run(cx: Cx, _: Nothing) -> Result<Status> {
    let port = adom_os::hydrogen::control_port()?;
    let pids = application::running_pids()?;
    let (buildinfo, workspace_health, repo_sha) = tokio::join!(
        control::probe("/buildinfo"),
        control::probe("/workspace/health"),
        checked_out_commit(&cx),
    );

    // An answer from the control API shows that Hydrogen runs, even if no process was recognized.
    let running = !pids.is_empty() || buildinfo.is_some() || workspace_health.is_some();
    Ok(Status { running, pids, port, repo_sha, buildinfo, workspace_health })
}

async fn checked_out_commit(cx: &Cx) -> Option<String> {
    let checkout = Checkout::find(cx).await.or_debug("there is no clone of Hydrogen")?;
    checkout.head().await.or_warn("cannot read the clone's commit")
}
