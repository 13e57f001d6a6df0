//! `pull_file` copies files and folders from the desktop to the caller's machine.

use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::args::OneOrMany;
use adom_protocol::{Result, Transfer};
use adom_transfer::sync::ExcludeArgs;
use adom_transfer::{Exclusions, Report, UniqueNames};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::download::{self, Source};
use crate::spec::{STALL_TIMEOUT_SECONDS, check_path_count, file_verb};

pub fn verb() -> Verb {
    let summary = "Copy files or folders from the desktop to this machine, checked by SHA-256.";
    let spec = file_verb("pull_file", summary)
        .notes(
            "Modes and times are kept. A cut link resumes. Links in a folder travel as links, and \
             a growing file as it stood. The call fails unless everything arrived. If it replaces \
             a file here, its `id` is for file_undo.",
        )
        .example(r#"{"filePaths":["~/Downloads/part.step"],"saveTo":"./parts"}"#)
        .transfer(Transfer::Required)
        .timeout(STALL_TIMEOUT_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The files and folders on the desktop to copy.
    #[schemars(extend("aliases" = ["path", "paths", "filePath"]))]
    file_paths: OneOrMany<String>,
    // The CLI reads this one. It is declared here so that it is accepted and documented.
    /// The folder on this machine to save in. Default: its temp folder.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
    #[serde(flatten)]
    excluding: ExcludeArgs,
}

struct Job {
    sources: Vec<Source>,
    exclusions: Exclusions,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let exclusions = args.excluding.compile()?;
    let file_paths = args.file_paths.into_vec();
    check_path_count(file_paths.len())?;

    let mut names = UniqueNames::default();
    let mut sources = Vec::new();
    for file_path in file_paths {
        let requested = files::expand(&file_path)?;
        let path = plan.read(&requested)?;
        // A link is saved under its own name, and not under that of its target.
        let name = match requested.file_name().or(path.file_name()) {
            Some(name) => path_text::to_text(name),
            // The root of a disk has no name of its own.
            None => "root".to_owned(),
        };
        sources.push(Source { name: names.claim(&name), path });
    }
    Ok(Job { sources, exclusions })
}

async fn run(cx: Cx, job: Job) -> Result<Report> {
    cx.blocking(move |cx| {
        let report = download::send(cx, &job.sources, &job.exclusions)?;
        report.into_result()
    })
    .await
}
