use std::collections::HashMap;
use std::path::PathBuf;

use adom_changes::Landing;
use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::args::OneOrMany;
use adom_protocol::conversation::broken;
use adom_protocol::{Error, Offered, Result, Transfer};
use adom_transfer::sync::Excluding;
use adom_transfer::{Report, SentPath, check_relative, path_under};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn verb() -> Verb {
    let spec = crate::spec("send_files", "Copy files or folders from this machine to the desktop, checked by SHA-256.")
        .notes("Each file appears whole or not at all, with its mode and time, and one that it replaces is kept for file_undo. Links in a folder travel as links. The call fails unless everything arrived. A cut link resumes.")
        .example(r#"{"filePaths":["./out/board.step"],"destinationFolder":"boards"}"#)
            .changes()
        .transfer(Transfer::Required)
        .timeout(crate::STALL_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// On this machine.
    #[serde(rename = "filePaths")]
    #[schemars(extend("aliases" = ["files", "path", "paths", "filePath"]))]
    _file_paths: OneOrMany<SentPath>,
    /// A folder on the desktop. Default: Downloads.
    dest: Option<String>,
    /// A relative folder inside that.
    destination_folder: Option<String>,
    /// Only a label; it does not change where files land.
    #[serde(rename = "targetApp")]
    _target_app: Option<String>,
    #[serde(flatten)]
    excluding: Excluding,
}

/// Where each offered file or folder goes.
struct Job {
    folder: PathBuf,
    places: HashMap<String, (Offered, PathBuf)>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Sent {
    destination_paths: Vec<String>,
    saved_to_dir: String,
    /// For file_undo.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
    #[serde(flatten)]
    report: Report,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    args.excluding.compile()?;
    let mut folder = args
        .dest
        .as_deref()
        .map_or_else(|| Ok(files::downloads()), files::expand)?;
    if let Some(inner) = args
        .destination_folder
        .as_deref()
        .map(|inner| inner.trim_end_matches('/'))
        .filter(|inner| !inner.is_empty())
    {
        check_relative(inner).map_err(|_| {
            Error::invalid("`destinationFolder` is a relative folder.")
                .hint("An absolute one goes in `dest`.")
        })?;
        folder = path_under(&folder, inner);
    }
    crate::check_count(plan.offered().len())?;
    let mut places = HashMap::new();
    for offered in plan.offered().to_vec() {
        check_relative(&offered.name)?;
        let place = plan.write_knowing(&path_under(&folder, &offered.name), offered.holds_key)?;
        places.insert(offered.name.clone(), (offered, place));
    }
    Ok(Job { folder, places })
}

async fn run(cx: Cx, job: Job) -> Result<Sent> {
    cx.blocking(move |cx| {
        let files = cx.files()?;
        let received = Landing::new(&files)
            .save_all(&mut cx.receive_files(), &mut |name: &str| job.path_of(name));
        let id = if files.log().is_empty() {
            None
        } else {
            Some(cx.number())
        };
        let mut report = received.map_err(|error| error.with("id", id))?;
        report.saved_in(&job.folder);
        let outcome = report.outcome();
        let sent = Sent {
            destination_paths: report.files.iter().map(|file| file.path.clone()).collect(),
            saved_to_dir: path_text::to_text(&job.folder),
            id,
            report,
        };
        match outcome {
            Ok(()) => Ok(sent),
            Err(error) => Err(error.with_all(&sent)),
        }
    })
    .await
}

impl Job {
    fn path_of(&self, name: &str) -> Result<PathBuf> {
        let (top, inside) = name.split_once('/').unwrap_or((name, ""));
        match self.places.get(top) {
            Some((_, place)) if inside.is_empty() => Ok(place.clone()),
            Some((offered, place)) if offered.folder => Ok(path_under(place, inside)),
            _ => Err(broken("it sent a file that it had not offered")),
        }
    }
}
