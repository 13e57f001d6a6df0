//! `process_read` reads a job's output.

use adom_daemon::{Cx, Verb};
use adom_protocol::{Result, VerbSpec};

use crate::jobs::reading::{self, JobOutput, ReadArgs};
use crate::jobs::registry::Jobs;

pub fn verb() -> Verb {
    let summary = "Read a job's new output, waiting for a pattern if asked.";
    let spec = VerbSpec::new("processes", "process_read", summary)
        .notes(
            "The last 512 KiB are kept, with errors and output together. waitFor searches all \
             that comes while it waits, and up to 32 MiB before. A wait that times out gives the \
             output so far, and the job goes on.",
        )
        .example(r#"{"jobId":12,"waitFor":">>> $"}"#);
    Verb::new(spec, run)
}

async fn run(cx: Cx, args: ReadArgs) -> Result<JobOutput> {
    let job = cx.shared::<Jobs>().find(cx.principal(), args.job_id)?;
    reading::read(&cx, &job, &args).await
}
