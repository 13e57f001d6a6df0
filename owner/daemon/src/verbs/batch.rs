//! Several verbs in one round trip. Each goes through the dispatcher as a call of its own.

use std::time::Duration;

use adom_protocol::{BatchArgs, Call, Code, Error, Fields, Reply, Result, Transfer, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Cx, Plan, Verb};

const MAX_STEPS: usize = 100;
/// Once the steps' replies take this much, no further step is started.
const MAX_RESULT_BYTES: usize = 8 << 20;
/// One step's reply is cut to this, so that the batch's own always fits in a message.
const MAX_STEP_BYTES: usize = 20 << 20;

pub fn verb() -> Verb {
    let spec = VerbSpec::new("system", "batch", "Run several verbs in order, in one round trip.")
        .notes("Each step is gated as if called alone, with the batch's reason unless it has its own. Once a step has the mouse and keyboard, no other agent gets them until the end, or until a step must wait for the owner. After 8 MiB of replies it stops with too_large, and nextStep is the first that did not run.")
        .example(r#"{"calls":[{"verb":"read_file","args":{"path":"~/Downloads/a.txt"}},{"verb":"desktop_list_windows"}]}"#)
        .changes();
    Verb::planned(spec, plan, run)
}

struct Job {
    steps: Vec<Call>,
    goes_on: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Ran {
    success: bool,
    /// A reply for each step that was tried.
    #[schemars(with = "Vec<Fields>")]
    results: Vec<Reply>,
    /// The first step that failed, counted from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed_step: Option<usize>,
}

/// A mistake in any step is found before the first one runs.
fn plan(args: BatchArgs, plan: &mut Plan<'_>) -> Result<Job> {
    if !(1..=MAX_STEPS).contains(&args.calls.len()) {
        return Err(Error::invalid(format!("A batch has 1 to {MAX_STEPS} steps.")));
    }
    let (mut steps, mut longest) = (Vec::new(), Duration::ZERO);
    for (index, step) in args.calls.into_iter().enumerate() {
        let mut check = || {
            let verb = plan
                .daemon
                .find_verb(&step.verb)
                .map_err(|error| Error { code: Code::INVALID_ARGS, ..error })?;
            let (_, options) = verb.spec.sort_args(step.args.clone())?;
            if verb.spec.name == "batch" || options.wait_seconds.is_some() {
                return Err(Error::invalid("A step cannot be a batch, or have waitSeconds."));
            }
            if verb.spec.transfer != Transfer::None {
                plan.moves_files();
            }
            Ok(options
                .timeout()?
                .unwrap_or(Duration::from_secs(verb.spec.timeout_seconds))
                + plan.config()?.prompt_lifetime())
        };
        longest += check().map_err(|error: Error| Error {
            message: format!("Step {index}: {}", error.message),
            ..error
        })?;
        let offered = plan
            .offered()
            .iter()
            .filter(|offered| offered.step == Some(index))
            .cloned()
            .collect();
        steps.push(Call { offered, ..Call::new(step.verb, step.args) });
    }
    plan.timeout(longest);
    plan.show(
        &steps
            .iter()
            .map(|step| step.verb.as_str())
            .collect::<Vec<_>>()
            .join(", "),
    );
    Ok(Job {
        steps,
        goes_on: args
            .continue_on_error
            .or(args.stop_on_error.map(|stops| !stops))
            .unwrap_or(false),
    })
}

async fn run(cx: Cx, job: Job) -> Result<Ran> {
    let mut results = Vec::new();
    let mut result_bytes = 0;
    let mut failed_step = None;
    for (index, step) in job.steps.into_iter().enumerate() {
        if let Err(mut why) = cx.check_stopped().and_then(|()| check_room(result_bytes)) {
            if let Some(failed_step) = failed_step {
                why = why.with("failedStep", failed_step);
            }
            return Err(why.with("nextStep", index).with("results", results));
        }
        let mut reply = cx.step(index, step).await;
        reply.cut_to(MAX_STEP_BYTES);
        result_bytes += reply.size();
        if !reply.succeeded() {
            failed_step.get_or_insert(index);
        }
        results.push(reply);
        if failed_step.is_some() && !job.goes_on {
            break;
        }
    }
    Ok(Ran { success: failed_step.is_none(), results, failed_step })
}

fn check_room(result_bytes: usize) -> Result<()> {
    if result_bytes < MAX_RESULT_BYTES {
        return Ok(());
    }
    let message = format!(
        "The replies have reached {} MiB, so the other steps did not run.",
        MAX_RESULT_BYTES >> 20
    );
    Err(Error::new(Code::TOO_LARGE, message)
        .hint("Send the steps from nextStep on as another batch."))
}
