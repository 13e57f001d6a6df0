//! `process_wait` waits for a job to end.

use adom_daemon::{Cx, Verb};
use adom_protocol::{Result, VerbSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::jobs::job::{JobId, State};
use crate::jobs::reading::{JobOutput, Reader, wait_stopped};
use crate::jobs::registry::Jobs;

pub fn verb() -> Verb {
    let summary = "Wait for a job to end, and give its exit code and the end of its unread output.";
    let spec = VerbSpec::new("processes", "process_wait", summary)
        .notes("A wait that times out leaves the job running.")
        .example(r#"{"jobId":12,"timeoutSeconds":600}"#)
        .timeout(60);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The job's id, from launch_process.
    #[schemars(extend("aliases" = ["id", "job"]))]
    job_id: JobId,
    /// The most output to return. Default 32768.
    max_bytes: Option<usize>,
}

async fn run(cx: Cx, args: Args) -> Result<JobOutput> {
    let job = cx.shared::<Jobs>().find(cx.principal(), args.job_id)?;
    let mut state = job.state.subscribe();
    let stop_reason = tokio::select! {
        _ = state.wait_for(State::has_ended) => None,
        reason = cx.stopped() => Some(reason),
    };

    let mut output = Reader::unread(&job, args.max_bytes).tail();
    if let Some(reason) = stop_reason {
        let error = wait_stopped(reason, "Wait again, or end it with process_kill.");
        return Err(output.attach_to(error));
    }
    output.success = output.exit_code == Some(0);
    Ok(output)
}
