//! `process_write` sends input to a job, and can read its answer in the same call.

use std::sync::atomic::Ordering;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::jobs::job::{AfterWrite, Job};
use crate::jobs::reading::{self, JobOutput, ReadArgs};
use crate::jobs::registry::Jobs;

pub fn verb() -> Verb {
    let summary = "Send input to a job, and with waitFor read its answer in the same call.";
    let spec = VerbSpec::new("processes", "process_write", summary)
        .notes("A job that the owner has allowed takes its input without another prompt.")
        .example(r#"{"jobId":12,"text":"6*7\n","waitFor":">>> $"}"#)
        .class(Class::Execute)
        .changes();
    Verb::planned(spec, plan, run).plans_its_class()
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The input, sent as it is: end a line with \n. On a terminal, \u0003 is Ctrl-C.
    #[serde(default)]
    #[schemars(extend("aliases" = ["input", "data"]))]
    text: String,
    /// Close the job's input after the text.
    #[serde(default)]
    eof: bool,
    #[serde(flatten)]
    read: ReadArgs,
}

#[derive(Serialize, JsonSchema)]
struct Written {
    /// How many bytes were sent.
    written: usize,
    #[serde(flatten)]
    answer: Option<JobOutput>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    // A malformed pattern is refused before the owner is asked.
    args.read.pattern()?;
    let job = plan.shared::<Jobs>().find(plan.principal(), args.read.job_id)?;
    job.check_is_running()?;
    job.consent.plan_input(plan)?;

    let subject = if args.eof { "input, and its end," } else { "input" };
    plan.show(&format!("# {subject} for job {}, {:?}", job.id, job.command_line));
    plan.show(&args.text);
    Ok(args)
}

async fn run(cx: Cx, args: Args) -> Result<Written> {
    let job = cx.shared::<Jobs>().find(cx.principal(), args.read.job_id)?;
    let written = args.text.len();
    let after_write = if args.eof {
        AfterWrite::Close
    } else {
        AfterWrite::KeepOpen
    };
    let sending = send(&cx, &job, args.text, after_write);
    if args.read.wait_for.is_none() {
        sending.await?;
        return Ok(Written { written, answer: None });
    }

    let unread_cursor_before = job.unread_cursor.load(Ordering::SeqCst);
    // `try_join!` ends at the first error. A failed write should end the wait, but a failed wait
    // should let the write go on. So the wait's result is wrapped in an extra `Ok`.
    let waiting = async { Ok(reading::read(&cx, &job, &args.read).await) };
    // The wait starts first and runs during the write, because a job may write a long answer before
    // it has read all its input.
    match tokio::try_join!(biased; waiting, sending) {
        Ok((Ok(answer), ())) => Ok(Written { written, answer: Some(answer) }),
        Ok((Err(wait_error), ())) => Err(wait_error.with("written", written)),
        Err(write_error) => {
            // The caller gets none of what the wait has read, so that counts as unread again.
            job.unread_cursor.store(unread_cursor_before, Ordering::SeqCst);
            Err(write_error)
        }
    }
}

async fn send(cx: &Cx, job: &Job, text: String, after_write: AfterWrite) -> Result<()> {
    let hint = "It is not reading. The input stays queued, so do not send it again.";
    tokio::select! {
        sent = job.write(text, after_write) => sent,
        reason = cx.stopped() => Err(reading::wait_stopped(reason, hint)),
    }
}
