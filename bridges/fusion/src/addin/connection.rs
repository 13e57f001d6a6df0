//! Finding the running add-in, and sending it requests over loopback HTTP.
//!
//! When the add-in starts, it *announces* itself: it writes a [`Connection`] to a file in the
//! bridge's data folder. An *operation* is one of its functions, which Fusion's main thread runs.

use std::io;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Error, Host, Result};
use adom_log::LogError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::install;
use super::operations::Operation;
use crate::application::{LastSeen, installation, process};

/// The longest that one operation may run.
pub const OPERATION_TIMEOUT: Duration = Duration::from_secs(3600);
const STATUS_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: u64 = 256 << 20;

static HTTP_CLIENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    let default_timeout = None;
    adom_http::loopback_client(default_timeout)
});

/// How to reach a running add-in, as it announced when it started.
#[derive(Clone, Deserialize)]
pub struct Connection {
    port: u16,
    /// The id of Fusion's process.
    pid: u32,
    /// The secret that each request must carry.
    token: String,
    /// The add-in's version, as [`install::build_id`] gave it.
    build: String,
}

/// What the add-in is doing. It can say so while Fusion's main thread is busy.
#[derive(Default, Deserialize)]
pub struct Status {
    pub running: Option<RunningOperation>,
}

/// The operation that Fusion's main thread is running.
#[derive(Deserialize)]
pub struct RunningOperation {
    pub operation: String,
    /// How long it has been running.
    pub seconds: f64,
}

/// The add-in's reply to an operation.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Done(Value),
    /// The operation raised this exception.
    Failed(String),
    /// The operation did not start in time, and never will.
    Withdrawn(Status),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RunRequest<'a, O> {
    operation: &'static str,
    arguments: &'a O,
    /// The seconds after which an operation that has not started is withdrawn.
    start_within: f64,
}

impl Connection {
    /// Finds the add-in, if Fusion is running it.
    pub fn find(host: &Host) -> Option<Self> {
        Self::find_in(host.data_folder())
    }

    /// Finds the add-in from outside the bridge's process, given the bridge's data folder.
    pub fn find_in(data_folder: &Path) -> Option<Self> {
        let file = install::announcement_file(data_folder);
        let content = std::fs::read(&file).ok()?;
        let connection: Self =
            serde_json::from_slice(&content).or_debug("cannot parse the add-in's announcement")?;

        // The file stays behind when Fusion ends. So the process that wrote it must still be alive.
        let announced_at = adom_os::modified_time(&file)?;
        if !process::has_run_since(connection.pid, announced_at) {
            return None;
        }
        Some(connection)
    }

    /// Finds the add-in, or says why there is none.
    ///
    /// If Fusion is running without the add-in, this installs it for the next start.
    pub async fn require(cx: &Cx) -> Result<Self> {
        if let Some(connection) = Self::find(&cx.host) {
            return Ok(connection);
        }
        if !is_fusion_running(cx).await {
            // If Fusion is not even installed, this gives the more useful error.
            installation::require(cx).await?;
            return Err(process::not_running_error());
        }
        install::ensure_installed(cx).await?;
        Err(not_responding_error("Fusion is running, but has not loaded the add-in."))
    }

    /// Says whether the add-in is the version that this bridge installs.
    pub fn is_up_to_date(&self) -> bool {
        self.build == install::build_id()
    }

    /// Asks the add-in what it is doing.
    pub async fn status(&self) -> Result<Status> {
        let status = self.post("status", "{}".to_owned(), STATUS_TIMEOUT).await;
        status.map_err(|_| not_responding_error("The add-in does not answer."))
    }

    /// Queues an operation and waits for it. If it has not started within `start_timeout`, the
    /// add-in withdraws it, and it never runs.
    pub async fn submit<O: Operation>(
        &self,
        operation: &O,
        start_timeout: Duration,
    ) -> Result<Outcome> {
        let request = RunRequest {
            operation: O::NAME,
            arguments: operation,
            start_within: start_timeout.as_secs_f64(),
        };
        let body = serde_json::to_string(&request).map_err(Error::internal)?;
        self.post("run", body, OPERATION_TIMEOUT).await
    }

    async fn post<T: DeserializeOwned + Send + 'static>(
        &self,
        path: &str,
        body: String,
        timeout: Duration,
    ) -> Result<T> {
        let request = HTTP_CLIENT
            .post(format!("http://127.0.0.1:{}/{path}", self.port))
            .header("authorization", format!("Bearer {}", self.token))
            // The add-in closes a connection after one reply, so none may be kept for reuse.
            .header("connection", "close")
            .config()
            .timeout_global(Some(timeout))
            .build();
        let exchange = tokio::task::spawn_blocking(move || {
            let mut response = request.send(body)?;
            response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_json()
        });
        exchange.await.map_err(Error::internal)?.map_err(transport_error)
    }
}

/// Says whether Fusion is running, with or without the add-in. It also records the answer for the
/// bridge's health report.
pub async fn is_fusion_running(cx: &Cx) -> bool {
    let is_running = has_any_sign_of_fusion(cx).await;
    LastSeen::update(&cx.host, |seen| seen.is_running = is_running);
    is_running
}

async fn has_any_sign_of_fusion(cx: &Cx) -> bool {
    if Connection::find(&cx.host).is_some() {
        return true;
    }
    let windows = cx.windows().await.or_debug("cannot list Fusion's windows");
    let has_window = windows.is_some_and(|windows| !windows.is_empty());
    has_window || process::exists()
}

fn transport_error(cause: ureq::Error) -> Error {
    if let ureq::Error::Io(cause) = &cause
        && cause.kind() == io::ErrorKind::ConnectionRefused
    {
        return not_responding_error("The add-in has been stopped.");
    }
    let message = format!("Fusion broke off, and may have crashed: {cause}.");
    Error::new(Code::OUTCOME_UNKNOWN, message).hint(
        "fusion_readiness says whether it is running. Check for the call's effect before you \
         repeat it.",
    )
}

fn not_responding_error(message: &str) -> Error {
    Error::new(Code::FUSION_ADDIN_NOT_RESPONDING, message).hint(
        "Try fusion_dismiss_blocking_dialogs. Else the owner runs AdomBridge under Utilities > \
         Add-Ins, or restarts Fusion.",
    )
}
