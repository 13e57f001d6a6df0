//! Sending one command to a bridge's process, and waiting for its reply.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use adom_protocol::bridge::{CALL_HEADER, Command};
use adom_protocol::{Code, Error, Fields, Reply, Result, VerbSpec};
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::bridge::Bridge;
use super::envelope::parse_reply;
use super::http::{self, Failure};
use super::process::Process;
use crate::verb::Cx;

const STATUS_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// The call token of a request that gives the bridge no authority for callbacks.
const NO_CALL_TOKEN: &str = "";

/// A request that a bridge has not answered yet. Dropping it hangs up on the bridge.
pub type PendingReply = BoxFuture<'static, Result<Reply>>;

/// The parties to one command.
pub struct Exchange<'a> {
    /// The call that the command is for.
    pub cx: &'a Cx,
    /// The bridge that has the verb.
    pub bridge: &'a Bridge,
    /// The bridge's process, which is ready.
    pub process: &'a Arc<Process>,
    /// The verb's description.
    pub spec: &'a VerbSpec,
}

/// How an exchange ended.
pub struct ExchangeOutcome {
    /// The bridge's reply, which may itself report a failure, or why there is none.
    pub reply: Result<Reply>,
    /// The open request, if the call was stopped and the bridge may still be working on it.
    pub still_running: Option<PendingReply>,
}

impl Exchange<'_> {
    /// Sends the command, and waits until the bridge replies or the call is stopped.
    ///
    /// `call_token` is the secret by which the bridge names this call if it calls the daemon back.
    pub async fn run(&self, call_token: &str, command: Command) -> ExchangeOutcome {
        let mut pending_reply = self.start(call_token, command);
        let stop_reason = tokio::select! {
            reply = &mut pending_reply => {
                let reply = reply.map_err(|error| self.explain_broken_connection(error));
                return ExchangeOutcome { reply, still_running: None };
            }
            reason = self.cx.stopped() => reason,
            never = self.forward_progress() => match never {},
        };

        let was_interrupted = self.try_interrupt().await;
        if was_interrupted {
            return ExchangeOutcome { reply: Err(stop_reason), still_running: None };
        }
        let reply = Err(self.still_running_error(stop_reason));
        ExchangeOutcome { reply, still_running: Some(pending_reply) }
    }

    /// Makes a request that can outlive the call.
    fn start(&self, call_token: &str, command: Command) -> PendingReply {
        let cx = self.cx.clone();
        let process = self.process.clone();
        let call_token = call_token.to_owned();
        Box::pin(async move { post_command(&cx, &process, &call_token, &command).await })
    }

    /// Stops the bridge's work on a stopped call if that can be done, and says whether it was.
    async fn try_interrupt(&self) -> bool {
        if self.bridge.manifest.spawn.cooperative {
            // A cooperative bridge stops when its connection closes, and `run` is about to close
            // it.
            return true;
        }
        // Any other bridge can be stopped only by killing it. That is done only if the owner has
        // paused all agents.
        let is_alive = !self.process.gone.initialized();
        if self.cx.services().gate.is_paused() && is_alive {
            self.bridge.supervisor.stop_until_next_use().await;
            return true;
        }
        false
    }

    fn still_running_error(&self, stop_reason: Error) -> Error {
        let name = self.bridge.name();
        let status_verb = self.bridge.manifest.status_verb.as_deref().unwrap_or("bridge_info");
        let message = format!("The wait ended, but the {name} bridge may still be at it.");
        Error { message, ..stop_reason }
            .with("stillRunning", true)
            .with("statusVerb", status_verb)
            .hint(format!("Do not repeat it; ask {status_verb}."))
    }

    /// Rewrites the error for a bridge whose connection broke during the call. Only a verb with no
    /// effect is safe to repeat.
    fn explain_broken_connection(&self, error: Error) -> Error {
        if error.code != Code::OUTCOME_UNKNOWN {
            return error;
        }
        let message = format!("The {} bridge broke off: {}.", self.bridge.name(), error.message);
        if self.spec.changes {
            Error::new(Code::OUTCOME_UNKNOWN, message).hint(
                "Check for the call's effect before you repeat it. bridge_log_read may say why.",
            )
        } else {
            Error::new(Code::BRIDGE_UNAVAILABLE, message)
                .hint("Try again. bridge_log_read may say why.")
        }
    }

    /// Polls the bridge's status verb for as long as it answers, and passes its progress on.
    ///
    /// This never returns, even when there is nothing to poll.
    async fn forward_progress(&self) -> Infallible {
        if let Some(status_verb) = &self.bridge.manifest.status_verb
            && self.should_poll(status_verb)
        {
            self.poll_status(status_verb)
                .await
                .or_debug("a bridge's status verb failed");
        }
        std::future::pending().await
    }

    /// Says whether to poll during this call. That is only for a verb which the manifest does not
    /// declare, because the bridge of such a verb does not report progress by itself.
    fn should_poll(&self, status_verb: &str) -> bool {
        let is_undeclared = self.spec.takes_any_args;
        let is_another_verb = self.spec.name != status_verb;
        let caller_takes_progress = self.cx.can_stream();
        is_undeclared && is_another_verb && caller_takes_progress
    }

    async fn poll_status(&self, status_verb: &str) -> Result<Infallible> {
        let command = Command { command: status_verb.into(), args: Fields::new(), context: None };
        loop {
            tokio::time::sleep(STATUS_POLL_INTERVAL).await;
            let status = post_command(self.cx, self.process, NO_CALL_TOKEN, &command).await?;
            if let Some(report) = progress_in(status.fields) {
                self.cx.progress(report);
            }
        }
    }
}

/// Finds the object in a status reply whose name ends in "progress", such as `buildProgress`.
fn progress_in(status: Fields) -> Option<Fields> {
    for (name, value) in status {
        if let Value::Object(report) = value
            && name.to_lowercase().ends_with("progress")
        {
            return Some(report);
        }
    }
    None
}

async fn post_command(
    cx: &Cx,
    process: &Process,
    call_token: &str,
    command: &Command,
) -> Result<Reply> {
    let mut headers = Vec::new();
    if let Some(thread) = &cx.caller().ai_thread {
        headers.push(("x-adom-caller-thread", thread.as_str()));
    }
    if let Some(container) = &cx.caller().container_name {
        headers.push(("x-adom-caller-container", container.as_str()));
    }
    if let Some(reason) = cx.reason() {
        headers.push(("x-adom-caller-reason", reason));
    }
    headers.push((CALL_HEADER, call_token));

    let body = serde_json::to_vec(command).map_err(Error::internal)?;
    match http::post_json(process.endpoint(), "/command", &headers, body).await {
        Ok(response) => parse_reply(response.status, &response.body),
        Err(Failure::NotSent(cause)) => {
            let message = format!("The bridge did not take the call: {cause}.");
            Err(Error::new(Code::BRIDGE_UNAVAILABLE, message).hint("Try again."))
        }
        Err(Failure::Broken(cause)) => Err(Error::new(Code::OUTCOME_UNKNOWN, cause)),
    }
}
