//! The verb that runs several others in one round trip.
//!
//! Each step goes through the dispatcher as a call of its own. The steps share the batch's
//! connection to its caller, and its turn at the mouse and keyboard.

use std::sync::Arc;
use std::time::Duration;

use adom_protocol::conversation::Note;
use adom_protocol::{BatchArgs, Call, Code, Error, Fields, Reply, Result, Transfer, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;

use super::declare::PartsHandle;
use crate::calls::CallSource;
use crate::dispatch::Dispatcher;
use crate::verb::{Cx, Plan, Verb};

const NAME: &str = "batch";
const MAX_STEPS: usize = 100;
/// Once the steps' replies take this much, no further step is started.
const MAX_RESULT_BYTES: usize = 8 << 20;
/// One step's reply is cut to this, so that the batch's own reply always fits in a message.
const MAX_STEP_BYTES: usize = 20 << 20;

const NOTES: &str = "Each step is gated as if called alone, with the batch's reason unless it has \
    its own. Once a step has the mouse and keyboard, no other agent gets them until the end, or \
    until a step must wait for the owner. After 8 MiB of replies it stops with too_large, and \
    nextStep is the first that did not run.";
const EXAMPLE: &str = concat!(
    r#"{"calls":[{"verb":"read_file","args":{"path":"~/Downloads/a.txt"}},"#,
    r#"{"verb":"desktop_list_windows"}]}"#,
);

/// Declares `batch`.
pub fn verb(parts: &PartsHandle) -> Verb {
    let spec = VerbSpec::new("system", NAME, "Run several verbs in order, in one round trip.")
        .notes(NOTES)
        .example(EXAMPLE)
        .changes();
    parts.planned(spec, plan_batch, run_batch)
}

struct Batch {
    steps: Vec<Call>,
    continues_on_error: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct BatchResult {
    /// False when any step failed.
    success: bool,
    /// A reply for each step that was tried.
    #[schemars(with = "Vec<Fields>")]
    results: Vec<Reply>,
    /// The first step that failed, counted from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed_step: Option<usize>,
}

/// Checks every step, so that a mistake in any of them is found before the first one runs.
fn plan_batch(args: BatchArgs, dispatcher: &Dispatcher, plan: &mut Plan<'_>) -> Result<Batch> {
    if !(1..=MAX_STEPS).contains(&args.calls.len()) {
        return Err(Error::invalid(format!("A batch has 1 to {MAX_STEPS} steps.")));
    }

    let mut steps = Vec::new();
    let mut total_time = Duration::ZERO;
    for (index, step) in args.calls.into_iter().enumerate() {
        let mut call = Call::new(step.verb, step.args);
        let step_time = plan_step(&call, dispatcher, plan).map_err(|error| Error {
            message: format!("Step {index}: {}", error.message),
            ..error
        })?;
        total_time += step_time;

        // The caller has listed the files that it will send, each with the step that it is for.
        let for_this_step = plan.offered().iter().filter(|offered| offered.step == Some(index));
        call.offered = for_this_step.cloned().collect();
        steps.push(call);
    }
    plan.timeout(total_time);
    let verbs: Vec<_> = steps.iter().map(|step| step.verb.as_str()).collect();
    plan.show(&verbs.join(", "));

    // `stopOnError: false` is another way to say `continueOnError: true`.
    let is_told_not_to_stop = args.stop_on_error == Some(false);
    let continues_on_error = args.continue_on_error.unwrap_or(is_told_not_to_stop);
    Ok(Batch { steps, continues_on_error })
}

/// Checks one step, and returns the most time that it can take, including a wait for the owner.
fn plan_step(step: &Call, dispatcher: &Dispatcher, plan: &mut Plan<'_>) -> Result<Duration> {
    // The batch itself is a known verb, so an unknown step is a mistake in its arguments.
    let found = dispatcher.find_verb(&step.verb);
    let verb = found.map_err(|error| Error { code: Code::INVALID_ARGS, ..error })?;
    let options = verb.spec.check_args(step.args.clone())?.options;
    if verb.spec.name == NAME || options.wait_seconds.is_some() {
        return Err(Error::invalid("A step cannot be a batch, or have waitSeconds."));
    }
    if verb.spec.transfer != Transfer::None {
        plan.moves_files();
    }

    let timeout = options
        .timeout()?
        .unwrap_or(Duration::from_secs(verb.spec.timeout_seconds));
    Ok(timeout + plan.config()?.prompt_lifetime())
}

async fn run_batch(cx: Cx, dispatcher: Arc<Dispatcher>, batch: Batch) -> Result<BatchResult> {
    let mut results = Vec::new();
    let mut result_bytes = 0;
    let mut failed_step = None;
    for (index, step) in batch.steps.into_iter().enumerate() {
        if let Err(mut error) = check_may_go_on(&cx, result_bytes) {
            if let Some(failed_step) = failed_step {
                error = error.with("failedStep", failed_step);
            }
            return Err(error.with("nextStep", index).with("results", results));
        }

        let mut reply = run_step(&cx, &dispatcher, index, step).await;
        reply.truncate_to(MAX_STEP_BYTES);
        result_bytes += reply.size();
        if !reply.succeeded() && failed_step.is_none() {
            failed_step = Some(index);
        }
        results.push(reply);
        if failed_step.is_some() && !batch.continues_on_error {
            break;
        }
    }
    Ok(BatchResult { success: failed_step.is_none(), results, failed_step })
}

fn check_may_go_on(cx: &Cx, result_bytes: usize) -> Result<()> {
    cx.check_stopped()?;
    if result_bytes < MAX_RESULT_BYTES {
        return Ok(());
    }
    let mebibytes = MAX_RESULT_BYTES >> 20;
    let message =
        format!("The replies have reached {mebibytes} MiB, so the other steps did not run.");
    Err(Error::new(Code::TOO_LARGE, message)
        .hint("Send the steps from nextStep on as another batch."))
}

/// Runs one step for the batch's own caller.
async fn run_step(cx: &Cx, dispatcher: &Dispatcher, index: usize, mut step: Call) -> Reply {
    let batch = cx.call();
    step.caller = cx.caller().clone();
    if let Some(reason) = cx.reason() {
        step.args.entry("reason").or_insert(reason.into());
    }
    if cx.can_stream() {
        // This tells the caller which step any files that follow belong to.
        batch.send_note(&Note::Step(index));
    }
    match dispatcher.submit(batch.origin.clone(), step, CallSource::BatchStep(batch)) {
        Ok(submitted) => submitted.call.reply_for(batch).await,
        Err(error) => error.into(),
    }
}
