//! `desktop_pull_glob` copies the matching files in one folder to the caller's machine.

use std::time::Duration;

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Code, Error, Result, Transfer};
use adom_transfer::{Exclusions, Report, UniqueNames};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::arrivals::{Scan, Wait, WaitArgs, scan};
use crate::download::{self, Source};
use crate::spec::{STALL_TIMEOUT_SECONDS, check_path_count, file_verb};

pub fn verb() -> Verb {
    let summary = "Pull the files in one folder that match a glob, waiting for one if asked.";
    let spec = file_verb("desktop_pull_glob", summary)
        .notes("Files that are still being written are left out, and named in `skipped`.")
        .example(concat!(
            r#"{"path":"~/Downloads","glob":"ul_*.zip","since":1777933800,"#,
            r#""wait":true,"saveTo":"./parts"}"#,
        ))
        .transfer(Transfer::Required)
        .timeout(STALL_TIMEOUT_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    wait_args: WaitArgs,
    /// First wait as desktop_watch_files does.
    #[serde(default)]
    wait: bool,
    // The CLI reads this one. It is declared here so that it is accepted and documented.
    /// The folder on this machine to save in. Default: its temp folder.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    #[serde(flatten)]
    report: Report,
    /// How many whole files matched.
    matched_count: usize,
    /// How to ask for the older downloads that were left out.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

struct Job {
    /// The query, with a time limit that matters only if `should_wait` is set.
    wait: Wait,
    should_wait: bool,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    // The call's timeout becomes the length of the wait plus this time.
    let transfer_time = Duration::from_secs(STALL_TIMEOUT_SECONDS);
    let wait = args.wait_args.plan(plan, transfer_time)?;
    Ok(Job { wait, should_wait: args.wait })
}

async fn run(cx: Cx, job: Job) -> Result<Reply> {
    let matches = if job.should_wait {
        let files = job.wait.run(&cx).await?;
        Scan { files, skipped: Vec::new(), notice: None }
    } else {
        scan(&cx, &job.wait.query).await?
    };
    cx.blocking(move |cx| send_whole_files(cx, matches)).await
}

fn send_whole_files(cx: &Cx, matches: Scan) -> Result<Reply> {
    let mut names = UniqueNames::default();
    let mut sources = Vec::new();
    let mut unfinished_names = Vec::new();
    for file in matches.files {
        if file.unfinished {
            unfinished_names.push(file.name);
        } else {
            sources.push(Source { name: names.claim(&file.name), path: file.path });
        }
    }
    // `check_path_count` would refuse an empty list, but a glob that matches nothing is not a
    // failure.
    if !sources.is_empty() {
        check_path_count(sources.len())?;
    }

    let mut report = download::send(cx, &sources, &Exclusions::default())?;
    for name in matches.skipped {
        let message = "It is private or a link; name it in pull_file";
        report.errors.add(name, Error::new(Code::NEEDS_APPROVAL, message));
    }

    // An unfinished file must not fail the call, because only whole files were asked for. So the
    // outcome is decided before the unfinished files are listed as skipped.
    let outcome = report.outcome();
    for name in unfinished_names {
        report
            .skipped
            .add(name, Error::new(Code::UNFINISHED, "It is still being written"));
    }

    let reply = Reply { report, matched_count: sources.len(), hint: matches.notice };
    match outcome {
        Ok(()) => Ok(reply),
        Err(error) => Err(error.with_all(&reply)),
    }
}
