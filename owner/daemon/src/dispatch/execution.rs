//! The last stage of a call: running its verb under a deadline.
//!
//! A [`Job`] here is the verb's planned work, and not a program that `launch_process` started.

use std::convert::Infallible;
use std::time::Duration;

use adom_protocol::{Class, Drive, Error, Reply, Result};
use tokio::time::{Instant, sleep, sleep_until};

use super::details::CallDetails;
use super::errors::timed_out_error;
use crate::calls::{ActiveCall, Conversation};
use crate::verb::{Cx, Job};

/// How long a stopped verb has to clean up, and to say what it had done.
pub const STOP_GRACE_PERIOD: Duration = Duration::from_secs(3);

/// Runs a call that has been allowed and journalled. A verb that ignores a stop is dropped.
pub async fn run(details: &CallDetails, job: Job, cx: Cx) -> Result<Reply> {
    let spec = &details.verb.spec;
    let mut reply = tokio::select! {
        reply = run_job(&spec.class, job, cx) => reply?,
        reason = stop_when_overdue(&details.call, details.timeout()) => return Err(reason),
    };

    // `drive` tells the caller whether the verb took the focus or the pointer from the owner.
    let declares_drive = spec.drive != Drive::Neither;
    let is_set_by_verb = reply.fields.contains_key("drive");
    if declares_drive && reply.succeeded() && !is_set_by_verb {
        reply.set("drive", spec.drive);
    }
    Ok(reply)
}

async fn run_job(class: &Class, job: Job, cx: Cx) -> Result<Reply> {
    if *class == Class::Input {
        cx.take_input_turn().await?;
    }
    cx.check_stopped()?;
    Ok(job(cx).await)
}

/// Stops the call at its deadline. However the call comes to be stopped, this then waits out the
/// grace period, and returns the reason for the stop.
async fn stop_when_overdue(call: &ActiveCall, timeout: Duration) -> Error {
    tokio::select! {
        () = wait_for_deadline(call, timeout) => call.stop(timed_out_error(timeout)),
        _ = call.stopped() => {}
    }
    sleep(STOP_GRACE_PERIOD).await;
    call.stopped().await
}

/// Resolves when the call has used up its `timeout`.
///
/// The time starts again whenever file data moves, so a transfer times out only when it stalls. It
/// also starts again after a prompt that the running call has raised, as a bridge's callback can.
async fn wait_for_deadline(call: &ActiveCall, timeout: Duration) {
    let channel = &call.channel;
    let mut deadline = Instant::now() + timeout;
    while Instant::now() < deadline {
        tokio::select! {
            () = sleep_until(deadline) => {}
            () = channel.prompt_raised() => {
                channel.prompt_cleared().await;
                deadline = Instant::now() + timeout;
            }
        }
        if let Some(last_progress) = channel.conversation().and_then(Conversation::last_progress) {
            deadline = deadline.max(last_progress + timeout);
        }
    }
}

/// Tells a caller who gave `waitSeconds` that the call goes on, once that time is up.
///
/// It never resolves, so that it can run beside the call.
pub async fn answer_early(call: &ActiveCall, max_wait: Option<Duration>) -> Infallible {
    if let Some(max_wait) = max_wait {
        sleep(max_wait).await;
        on_wait_over(call);
    }
    std::future::pending().await
}

/// Answers the caller early. A transfer that is already running is left to finish instead.
fn on_wait_over(call: &ActiveCall) {
    if !call.channel.moves_files() {
        call.set_answer(call.unfinished_error().into());
        return;
    }
    let is_waiting_for_owner = call.channel.prompt_id().is_some();
    if is_waiting_for_owner {
        // Files cannot be fetched later with `get_deferred_result`, so this call ends. Its prompt
        // stays open for a retry.
        let mut error = call
            .unfinished_error()
            .hint("Repeat this same call once they have approved.");
        error.fields.remove("callId");
        call.stop(error);
    }
}
