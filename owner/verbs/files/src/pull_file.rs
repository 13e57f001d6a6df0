use std::io::Write;
use std::path::PathBuf;

use adom_daemon::files::{self, Files};
use adom_daemon::{Cx, Plan, Verb};
use adom_os::path_text;
use adom_protocol::args::OneOrMany;
use adom_protocol::conversation::Purpose;
use adom_protocol::{Result, Transfer};
use adom_transfer::sync::Excluding;
use adom_transfer::{Exclusions, Names, Report, Sender};
use schemars::JsonSchema;
use serde::Deserialize;

pub fn verb() -> Verb {
    let spec = crate::spec("pull_file", "Copy files or folders from the desktop to this machine, checked by SHA-256.")
        .notes("Modes and times are kept. A cut link resumes. Links in a folder travel as links, and a growing file as it stood. The call fails unless everything arrived. If it replaces a file here, its `id` is for file_undo.")
        .example(r#"{"filePaths":["~/Downloads/part.step"],"saveTo":"./parts"}"#)
            .transfer(Transfer::Required)
        .timeout(crate::STALL_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// On the desktop.
    #[schemars(extend("aliases" = ["path", "paths", "filePath"]))]
    file_paths: OneOrMany<String>,
    /// A folder on this machine. Default: its temp folder.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
    #[serde(flatten)]
    excluding: Excluding,
}

struct Job {
    sources: Vec<Source>,
    exclusions: Exclusions,
}

/// A file or folder, and the name that it gets on the caller's disk.
pub struct Source {
    pub name: String,
    pub path: PathBuf,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let exclusions = args.excluding.compile()?;
    let paths = args.file_paths.into_vec();
    crate::check_count(paths.len())?;
    let mut names = Names::default();
    let mut sources = Vec::new();
    for text in paths {
        let written = files::expand(&text)?;
        let path = plan.read(&written)?;
        let own_name = written
            .file_name()
            .or(path.file_name())
            .map_or("root".into(), path_text::to_text);
        sources.push(Source { name: names.claim(&own_name), path });
    }
    Ok(Job { sources, exclusions })
}

async fn run(cx: Cx, job: Job) -> Result<Report> {
    cx.blocking(move |cx| send(cx, &job.sources, &job.exclusions)?.into_result())
        .await
}

/// Streams the sources to the caller. It blocks.
pub fn send(cx: &Cx, sources: &[Source], exclusions: &Exclusions) -> Result<Report> {
    let files = cx.files()?;
    let found = sources
        .iter()
        .filter_map(|source| files.metadata(&source.path).ok().flatten());
    // A folder's size is not known until it has been walked.
    let bytes = found
        .map(|found| found.is_file().then(|| found.len()))
        .sum::<Option<u64>>();
    let mut sender = cx.send_files(Purpose::Download, bytes.unwrap_or_default());
    for source in sources {
        if let Err(error) = send_one(&files, &mut sender, source, exclusions) {
            cx.check_stopped()?;
            sender.report.errors.add(path_text::to_text(&source.path), error);
        }
    }
    Ok(sender.finish()?)
}

fn send_one(
    files: &Files<'_>,
    sender: &mut Sender<impl Write>,
    source: &Source,
    exclusions: &Exclusions,
) -> Result<()> {
    let Source { name, path } = source;
    if files.metadata(path)?.is_some_and(|found| found.is_dir()) {
        let (folder, walk) = files.walk(path)?;
        return Ok(sender.tree(name, &folder, walk.excluding(exclusions))?);
    }
    Ok(sender.file(name, &files.open(path)?)?)
}
