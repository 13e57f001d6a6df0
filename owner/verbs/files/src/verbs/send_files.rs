//! `send_files` copies files and folders from the caller's machine to the desktop.
//!
//! With its call, the CLI *offers* the files and folders that it is ready to send. The plan is made
//! from that list, and nothing else is accepted afterwards.

use std::collections::HashMap;
use std::path::PathBuf;

use adom_changes::{Destination, StreamSaver};
use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::args::OneOrMany;
use adom_protocol::conversation::protocol_violation;
use adom_protocol::{Error, Result, Transfer};
use adom_transfer::sync::ExcludeArgs;
use adom_transfer::{Report, SentPath, check_relative, path_under};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::{STALL_TIMEOUT_SECONDS, check_path_count, file_verb};

pub fn verb() -> Verb {
    let summary = "Copy files or folders from this machine to the desktop, checked by SHA-256.";
    let spec = file_verb("send_files", summary)
        .notes(
            "Each file appears whole or not at all, with its mode and time, and one that it \
             replaces is kept for file_undo. Links in a folder travel as links. The call fails \
             unless everything arrived. A cut link resumes.",
        )
        .example(r#"{"filePaths":["./out/board.step"],"destinationFolder":"boards"}"#)
        .changes()
        .transfer(Transfer::Required)
        .timeout(STALL_TIMEOUT_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    // The CLI reads this one, and tells the daemon what it found through `Plan::offered`.
    /// The files and folders on this machine to copy.
    #[serde(rename = "filePaths")]
    #[schemars(extend("aliases" = ["files", "path", "paths", "filePath"]))]
    _file_paths: OneOrMany<SentPath>,
    /// The folder on the desktop to save in. Default: Downloads.
    dest: Option<String>,
    /// A relative folder inside `dest`.
    destination_folder: Option<String>,
    /// Only a label; it does not change where files land.
    #[serde(rename = "targetApp")]
    _target_app: Option<String>,
    #[serde(flatten)]
    excluding: ExcludeArgs,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    /// Where each file or folder was saved.
    destination_paths: Vec<String>,
    /// The folder that they were saved in.
    saved_to_dir: String,
    /// The id to give file_undo, if anything changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
    #[serde(flatten)]
    report: Report,
}

struct Job {
    folder: PathBuf,
    /// Where each offered file or folder goes, by its name.
    targets: HashMap<String, Target>,
}

struct Target {
    path: PathBuf,
    is_folder: bool,
}

impl Destination for Job {
    fn path_of(&self, name: &str) -> Result<PathBuf> {
        // A name is that of an offered file or folder, followed by a path inside it, if any.
        let (offered_name, inner_path) = name.split_once('/').unwrap_or((name, ""));
        match self.targets.get(offered_name) {
            Some(target) if inner_path.is_empty() => Ok(target.path.clone()),
            Some(target) if target.is_folder => Ok(path_under(&target.path, inner_path)),
            _ => Err(protocol_violation("it sent a file that it had not offered")),
        }
    }
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    // The CLI applies the patterns. They are compiled here only to refuse a malformed one.
    args.excluding.compile()?;
    let folder = destination_folder(&args)?;
    check_path_count(plan.offered().len())?;

    let mut targets = HashMap::new();
    for offered in plan.offered().to_vec() {
        check_relative(&offered.name)?;
        let requested = path_under(&folder, &offered.name);
        let path = plan.write_content(&requested, offered.holds_key)?;
        targets.insert(offered.name, Target { path, is_folder: offered.folder });
    }
    Ok(Job { folder, targets })
}

fn destination_folder(args: &Args) -> Result<PathBuf> {
    let base = match &args.dest {
        Some(dest) => files::expand(dest)?,
        None => files::downloads(),
    };
    let subfolder = args.destination_folder.as_deref().unwrap_or_default();
    let subfolder = subfolder.trim_end_matches('/');
    if subfolder.is_empty() {
        return Ok(base);
    }

    if check_relative(subfolder).is_err() {
        let error = Error::invalid("`destinationFolder` is a relative folder.");
        return Err(error.hint("An absolute one goes in `dest`."));
    }
    Ok(path_under(&base, subfolder))
}

async fn run(cx: Cx, mut job: Job) -> Result<Reply> {
    cx.blocking(move |cx| receive(cx, &mut job)).await
}

fn receive(cx: &Cx, job: &mut Job) -> Result<Reply> {
    let files = cx.files()?;
    let received = StreamSaver::new(&files).save_all(&mut cx.receive_files(), job);

    // A transfer that broke off may have saved some files, so its error carries the id too.
    let has_changes = !files.log().is_empty();
    let id = if has_changes { Some(cx.journal_id()) } else { None };
    let mut report = received.map_err(|error| error.with("id", id))?;
    report.saved_in(&job.folder);

    let reply = Reply {
        destination_paths: report.files.iter().map(|file| file.path.clone()).collect(),
        saved_to_dir: path_text::to_text(&job.folder),
        id,
        report,
    };
    match reply.report.outcome() {
        Ok(()) => Ok(reply),
        Err(error) => Err(error.with_all(&reply)),
    }
}
