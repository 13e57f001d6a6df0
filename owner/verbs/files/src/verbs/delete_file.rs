//! `delete_file` deletes a file, a link or a folder, and keeps it for undo.

use std::path::{Path, PathBuf};

use adom_daemon::files::{self, Files};
use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Code, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::{FOLDER_TIMEOUT_SECONDS, file_verb};

pub fn verb() -> Verb {
    let summary = "Delete a file, link or folder on the desktop, keeping it for file_undo.";
    let spec = file_verb("delete_file", summary)
        .notes("A folder goes whole or not at all, so one with private files in it asks first.")
        .example(r#"{"path":"~/Downloads/old","recursive":true}"#)
        .changes()
        .timeout(FOLDER_TIMEOUT_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The file, link or folder to delete.
    path: String,
    /// Needed for a folder that is not empty.
    #[serde(default)]
    recursive: bool,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// How many files, links and folders were deleted.
    deleted: usize,
    /// The id to give file_undo.
    id: i64,
}

struct Job {
    path: PathBuf,
    is_recursive: bool,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let requested = files::expand(&args.path)?;
    // The first argument is the text that the owner's prompt shows before the path.
    let path = if args.recursive {
        plan.delete_all("delete, with all that is in it,", &requested)?
    } else {
        plan.delete("delete", &requested)?
    };
    Ok(Job { path, is_recursive: args.recursive })
}

async fn run(cx: Cx, job: Job) -> Result<Reply> {
    cx.blocking(move |cx| {
        let files = cx.files()?;
        let deleted = if job.is_recursive {
            files.delete_all(&job.path)?
        } else {
            delete_one(&files, &job.path)?;
            1
        };
        Ok(Reply { deleted, id: cx.journal_id() })
    })
    .await
}

/// Deletes a file, a link or an empty folder.
fn delete_one(files: &Files<'_>, path: &Path) -> Result<()> {
    match files.delete(path).map_err(|error| files::about(path, error)) {
        Err(error) if error.code == Code::NOT_EMPTY => Err(error.hint(r#"Add "recursive":true."#)),
        result => result,
    }
}
