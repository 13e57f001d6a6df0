//! The verbs that wait for an earlier call's reply, and that cancel one.

use std::sync::Arc;
use std::time::Duration;

use adom_protocol::{CallId, Code, Error, Fields, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::calls::{ActiveCall, Waiter};
use crate::dispatch::outcome_unknown_error;
use crate::journal::PastCall;
use crate::verb::{Cx, Plan, Verb};

const DEFAULT_WAIT_SECONDS: f64 = 25.0;
const MAX_WAIT_SECONDS: f64 = 86_400.0;
/// The waiting call's own timeout is this much longer than its wait.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(5);
const EXAMPLE: &str = r#"{"callId":"6f1c0a52d9b7e4830c11"}"#;

/// Declares `get_deferred_result` and `call_cancel`.
pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("system", name, summary).example(EXAMPLE);
    let wait_spec = spec("get_deferred_result", "Wait for an earlier call, and give its reply.")
        .notes(
            "For a callId from a reply that said stillRunning, approval_pending or link_lost, \
         or from activity_list.",
        );
    let cancel_spec = spec("call_cancel", "Stop a call that is running or awaits the owner.");
    vec![
        Verb::planned(wait_spec, plan_wait, get_deferred_result).quiet(),
        Verb::new(cancel_spec, call_cancel).works_paused(),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CallArgs {
    /// The callId from the earlier reply.
    #[schemars(extend("aliases" = ["requestId", "id"]))]
    call_id: CallId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WaitArgs {
    #[serde(flatten)]
    call: CallArgs,
    /// How long to wait. Default 25. 0 only looks.
    wait_seconds: Option<f64>,
}

struct PlannedWait {
    call_id: CallId,
    max_wait: Duration,
}

/// The earlier call's own reply.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
struct EarlierReply(#[schemars(with = "Fields")] Reply);

fn plan_wait(args: WaitArgs, plan: &mut Plan<'_>) -> Result<PlannedWait> {
    let seconds = args.wait_seconds.unwrap_or(DEFAULT_WAIT_SECONDS);
    let max_wait = Duration::from_secs_f64(seconds.clamp(0.0, MAX_WAIT_SECONDS));
    plan.timeout(max_wait + TIMEOUT_MARGIN);
    Ok(PlannedWait { call_id: args.call.call_id, max_wait })
}

async fn get_deferred_result(cx: Cx, wait: PlannedWait) -> Result<EarlierReply> {
    if let Some(earlier) = find_in_memory(&cx, &wait.call_id) {
        // A callback's reply is for its bridge alone, and may hold a saved password.
        if earlier.delegation.is_some() && cx.call().delegation.is_none() {
            return Err(Error::new(
                Code::FORBIDDEN,
                "A bridge made that call, and gets its reply.",
            ));
        }
        let is_transfer = earlier.channel.moves_files();
        if !is_transfer {
            return collect_reply(&cx, &earlier, wait.max_wait).await.map(EarlierReply);
        }
        // Only a transfer's own caller can carry its files, so nobody else may wait for it. Once it
        // has ended, it is looked up in the journal like any past call.
        if !earlier.is_finished() {
            let message = "That call moves files, which cannot be fetched this way.";
            return Err(Error::new(Code::CLI_REQUIRED, message).hint("Repeat the call."));
        }
    }

    let past = find_in_journal(&cx, wait.call_id).await?;
    match past.reply {
        Some(reply) => Ok(EarlierReply(reply)),
        None if past.may_have_had_effect => Err(outcome_unknown_error()),
        None => {
            let message = "That call changed nothing, so its reply was not kept.";
            Err(Error::new(Code::NOT_FOUND, message).hint("Repeat it."))
        }
    }
}

/// Waits for an earlier call's reply.
///
/// An approved call runs only while someone awaits its reply, so this wait may be what starts it.
async fn collect_reply(cx: &Cx, earlier: &ActiveCall, max_wait: Duration) -> Result<Reply> {
    let _collector = earlier.channel.add_waiter(Waiter::Collector);
    // The earlier call counts as awaited only while this call's own caller is still there.
    let own_caller_left = async {
        // That caller may not have been counted as present yet, which must not look like leaving.
        cx.call().channel.attended().await;
        let no_grace_period = Duration::ZERO;
        cx.call().channel.abandoned(no_grace_period).await;
    };
    tokio::select! {
        biased;
        reply = earlier.reply() => return Ok(reply),
        () = own_caller_left => {}
        () = tokio::time::sleep(max_wait) => {}
        _ = cx.stopped() => {}
    }
    Err(earlier.unfinished_error())
}

#[derive(Serialize, JsonSchema)]
struct Cancelled {
    /// False when the call had already ended.
    cancelled: bool,
}

async fn call_cancel(cx: Cx, args: CallArgs) -> Result<Cancelled> {
    let Some(earlier) = find_in_memory(&cx, &args.call_id) else {
        // This fails if the journal does not know the id. A call that is in the journal but not in
        // memory has already ended.
        find_in_journal(&cx, args.call_id).await?;
        return Ok(Cancelled { cancelled: false });
    };

    let prompt_id = earlier.channel.prompt_id();
    let error = Error::new(Code::CANCELLED, "The call was cancelled.");
    earlier.stop(error.clone());
    let reply = earlier.reply().await;
    if let Some(prompt_id) = prompt_id {
        withdraw_unless_shared(&cx, &prompt_id, &error);
    }
    Ok(Cancelled { cancelled: reply.error_code == Some(Code::CANCELLED) })
}

/// Withdraws a cancelled call's prompt, unless an identical call is still waiting on it.
fn withdraw_unless_shared(cx: &Cx, prompt_id: &str, error: &Error) {
    let services = cx.services();
    let is_shared = services
        .calls
        .unfinished()
        .iter()
        .any(|call| call.channel.prompt_id().as_deref() == Some(prompt_id));
    if !is_shared {
        services.gate.prompts.withdraw(|prompt| prompt.id == prompt_id, error);
    }
}

/// Finds one of the caller's other calls that is in memory.
fn find_in_memory(cx: &Cx, id: &CallId) -> Option<Arc<ActiveCall>> {
    if id == cx.id() {
        return None;
    }
    cx.services().calls.find(cx.principal(), id)
}

async fn find_in_journal(cx: &Cx, id: CallId) -> Result<PastCall> {
    let past = cx
        .blocking(move |cx| cx.services().journal.find_call(cx.principal(), &id))
        .await?;
    past.ok_or_else(|| {
        Error::new(Code::NOT_FOUND, "This desktop knows no call of yours with that id.")
    })
}
