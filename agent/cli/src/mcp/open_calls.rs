//! Answering each tool call before the MCP client times out, even if its verb takes longer.
//!
//! A *tool call* is one request of the MCP client. A *call* is one run of a verb. It may outlast
//! the tool call that started it, and a later tool call may collect its reply.
//!
//! A call that takes too long goes on running, and the client collects its reply later with
//! `get_deferred_result`. Usually the desktop *keeps* such a call: it runs the call with no caller
//! connected, and holds the reply. Passing `waitSeconds` asks it to do so.
//!
//! A desktop cannot keep a call that moves files, because the transfer needs the connection to this
//! machine. So this process keeps every call that might move files, and also the calls that the CLI
//! or the relay answers.

use std::time::Duration;

use adom_log::LogError;
use adom_protocol::{CallId, Code, Error, Fields, Options, Reply, Result, Transfer, VerbSpec};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;

use super::running_call::{CALL_CANCEL, GET_DEFERRED_RESULT, RunningCall};
use crate::catalog::takes_arg;
use crate::request::Request;
use crate::verbs::{self, CATALOG};

const MAX_OPEN_CALLS: usize = 200;
const WAIT_SECONDS: &str = "waitSeconds";
/// A desktop that keeps a call says so when `waitSeconds` have passed. This is the extra time for
/// that answer to arrive here.
const DESKTOP_ANSWER_GRACE: Duration = Duration::from_secs(3);

/// How a tool call is to be answered.
pub enum Plan {
    /// Wait for a call that this tool call started. Cancelling the tool call cancels the call too.
    WaitForNew { call: RunningCall, timeout: Duration },
    /// Wait for a call that an earlier tool call started. Cancelling only ends the wait.
    WaitForEarlier { call: RunningCall, timeout: Duration },
    /// The answer is known already.
    Reply(Reply),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EarlierCallArgs {
    call_id: CallId,
}

#[derive(Serialize)]
struct Cancelled {
    cancelled: bool,
}

/// The calls whose replies have not been given to the client yet.
pub struct OpenCalls {
    /// The longest time that any tool call is kept waiting.
    max_wait: Duration,
    /// The oldest call is first.
    calls: Mutex<Vec<RunningCall>>,
}

impl OpenCalls {
    pub fn new(max_wait: Duration) -> Self {
        Self { max_wait, calls: Mutex::default() }
    }

    /// Starts a request, unless it collects or cancels a call that is kept here.
    pub async fn begin(&self, mut request: Request) -> Result<Plan> {
        let verb = request.call.verb.as_str();
        let args = &mut request.call.args;
        let spec = CATALOG.find(verb);

        let has_own_wait = has_own_wait_arg(verb, spec);
        let mut timeout = if has_own_wait {
            self.max_wait
        } else {
            self.take_wait_arg(args)?
        };

        if let Some(spec) = spec
            && let Some(earlier) = self.find_earlier_call(verb, spec, args)?
        {
            if verb == GET_DEFERRED_RESULT {
                return Ok(Plan::WaitForEarlier { call: earlier, timeout });
            }
            // Otherwise the verb is `call_cancel`.
            if !earlier.is_finished() {
                let cancelled = earlier.cancel().await?;
                return Ok(Plan::Reply(Reply::of(Cancelled { cancelled })));
            }
            // The earlier call has finished here, but the desktop may still be keeping it. So the
            // cancellation goes on to the desktop like any other call.
        }

        if !has_own_wait && spec.is_some_and(can_desktop_keep) {
            args.insert(WAIT_SECONDS.into(), timeout.as_secs_f64().into());
            timeout += DESKTOP_ANSWER_GRACE;
        }
        let call = self.start(request)?;
        Ok(Plan::WaitForNew { call, timeout })
    }

    /// Removes `waitSeconds` from the arguments, and returns how long the tool call may wait.
    fn take_wait_arg(&self, args: &mut Fields) -> Result<Duration> {
        let given = args.shift_remove(WAIT_SECONDS).unwrap_or_default();
        let wait_seconds = serde_json::from_value(given)
            .map_err(|_| Error::invalid("`waitSeconds` must be a number."))?;

        let options = Options { wait_seconds, ..Options::default() };
        let wanted = options.wait()?.unwrap_or(self.max_wait);
        Ok(wanted.min(self.max_wait))
    }

    /// Returns the call that `verb` collects or cancels, if it is one that is kept here.
    fn find_earlier_call(
        &self,
        verb: &str,
        spec: &VerbSpec,
        args: &Fields,
    ) -> Result<Option<RunningCall>> {
        if verb != GET_DEFERRED_RESULT && verb != CALL_CANCEL {
            return Ok(None);
        }
        let EarlierCallArgs { call_id } = spec.parse(args.clone())?;
        let calls = self.calls.lock();
        Ok(calls.iter().find(|call| call.id == call_id).cloned())
    }

    /// Starts a call. If the list is full, it makes room by forgetting the oldest finished call.
    fn start(&self, request: Request) -> Result<RunningCall> {
        let mut calls = self.calls.lock();
        if calls.len() >= MAX_OPEN_CALLS {
            let Some(oldest_finished) = calls.iter().position(RunningCall::is_finished) else {
                let message = format!("{MAX_OPEN_CALLS} calls are in progress.");
                return Err(Error::new(Code::BUSY, message).hint("Try again."));
            };
            calls.remove(oldest_finished);
        }

        let call = RunningCall::start(request)?;
        calls.push(call.clone());
        Ok(call)
    }

    pub fn forget(&self, id: &CallId) {
        self.calls.lock().retain(|call| call.id != *id);
    }

    /// Cancels every call, because the client has gone and nobody could take their replies.
    pub async fn cancel_all(&self) {
        let calls = std::mem::take(&mut *self.calls.lock());
        let mut cancellations = JoinSet::new();
        for call in calls {
            cancellations.spawn(async move {
                call.cancel()
                    .await
                    .or_warn("a call did not stop when the client left");
            });
        }
        cancellations.join_all().await;
    }
}

/// Says whether a verb gives `waitSeconds` a meaning of its own. The argument is then passed on
/// untouched.
fn has_own_wait_arg(verb: &str, spec: Option<&VerbSpec>) -> bool {
    if verb == GET_DEFERRED_RESULT {
        // This verb declares `waitSeconds`, but with the usual meaning. This process has to read
        // the value, because it may be keeping the awaited call, and must enforce `max_wait`.
        return false;
    }
    spec.is_some_and(|spec| takes_arg(spec, WAIT_SECONDS))
}

/// Says whether a desktop can carry on with a verb after this machine has stopped waiting.
fn can_desktop_keep(spec: &VerbSpec) -> bool {
    // Any step of a batch might move files.
    let may_move_files = spec.transfer != Transfer::None || spec.name == "batch";
    !may_move_files && !verbs::is_local(&spec.name)
}
