//! Checking whether Fusion can run operations, without waiting for other verbs to finish with it.
//!
//! An *operation* is a function of the add-in, which Fusion's main thread runs. The add-in
//! *withdraws* an operation that has not started in time.

use std::time::Duration;

use adom_bridge_sdk::windows::Dialog;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::Serialize;

use super::activity::{self, BusyReport};
use super::connection::{Connection, Outcome, is_fusion_running};
use super::operations::GetState;
use super::state::State;
use crate::application::{dialogs, process};

/// How long an idle Fusion may take to start an operation.
const START_TIMEOUT: Duration = Duration::from_secs(3);

/// The result fields that say whether Fusion is idle, busy or stuck.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Availability {
    /// Whether a verb or an operation is using Fusion.
    busy: bool,
    #[serde(flatten)]
    busy_with: Option<BusyReport>,
    /// Whether Fusion takes no work though it runs none of ours, or a dialog holds it up.
    main_thread_stalled: bool,
    /// The open dialogs, when Fusion did not answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dialogs: Vec<Dialog>,
}

/// The result of one check.
pub struct Heartbeat {
    pub availability: Availability,
    /// Fusion's state, if it was free to report it.
    pub state: Option<State>,
}

/// Checks on Fusion. It fails if Fusion or the add-in is not running.
pub async fn check(cx: &Cx) -> Result<Heartbeat> {
    let connection = connect(cx).await?;
    let status = connection.status().await?;
    let is_running_operation = status.running.is_some();

    let mut state = None;
    let mut main_thread_stalled = false;
    // Reading the state also tests Fusion's main thread. If the request is withdrawn while no
    // operation of ours is running, something else is holding that thread up.
    if !is_running_operation {
        match connection.submit(&GetState {}, START_TIMEOUT).await? {
            Outcome::Done(reply) => {
                state = serde_json::from_value(reply).or_warn("cannot parse Fusion's state");
            }
            Outcome::Withdrawn(latest) => main_thread_stalled = latest.running.is_none(),
            Outcome::Failed(_) => tracing::debug!("the add-in cannot read Fusion's state"),
        }
    }

    let mut open_dialogs = Vec::new();
    if state.is_none() {
        let listed = dialogs::read_all(cx).await.or_debug("cannot list Fusion's dialogs");
        open_dialogs = listed.unwrap_or_default();
    }
    // An operation of ours cannot finish while a dialog waits for an answer.
    if is_running_operation && open_dialogs.iter().any(dialogs::needs_answer) {
        main_thread_stalled = true;
    }

    let own_activity = None;
    let busy_with = activity::busy_with(&cx.host, status, own_activity);
    let availability = Availability {
        busy: busy_with.is_some(),
        busy_with,
        main_thread_stalled,
        dialogs: open_dialogs,
    };
    Ok(Heartbeat { availability, state })
}

/// Finds the add-in. Unlike [`Connection::require`], this installs nothing.
async fn connect(cx: &Cx) -> Result<Connection> {
    let connection = Connection::find(&cx.host);
    // This runs even if the add-in was found, because it records its answer for the health report.
    let is_running = is_fusion_running(cx).await;
    if let Some(connection) = connection {
        return Ok(connection);
    }
    if !is_running {
        return Err(process::not_running_error());
    }
    let message = "Fusion is running, but has not loaded the add-in.";
    Err(Error::new(Code::FUSION_ADDIN_NOT_RESPONDING, message)
        .hint("fusion_start installs it, and says what remains."))
}
