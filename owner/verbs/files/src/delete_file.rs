use std::path::PathBuf;

use adom_changes::NOT_EMPTY;
use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn verb() -> Verb {
    let spec = crate::spec(
        "delete_file",
        "Delete a file, link or folder on the desktop, keeping it for file_undo.",
    )
    .notes("A folder goes whole or not at all, so one with private files in it asks first.")
    .example(r#"{"path":"~/Downloads/old","recursive":true}"#)
    .changes()
    .timeout(600);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    path: String,
    /// Needed for a folder that is not empty.
    #[serde(default)]
    recursive: bool,
}

struct Job {
    path: PathBuf,
    is_recursive: bool,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    /// How many files, links and folders went.
    deleted: usize,
    /// For file_undo.
    id: i64,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let written = files::expand(&args.path)?;
    let path = if args.recursive {
        plan.delete_all("delete, with all that is in it,", &written)?
    } else {
        plan.delete("delete", &written)?
    };
    Ok(Job { path, is_recursive: args.recursive })
}

async fn run(cx: Cx, Job { path, is_recursive }: Job) -> Result<Deleted> {
    cx.blocking(move |cx| {
        let files = cx.files()?;
        if is_recursive {
            return Ok(Deleted { deleted: files.delete_all(&path)?, id: cx.number() });
        }
        match files.delete(&path).map_err(|error| files::about(&path, error)) {
            Ok(()) => Ok(Deleted { deleted: 1, id: cx.number() }),
            Err(error) if error.code == NOT_EMPTY => Err(error.hint(r#"Add "recursive":true."#)),
            Err(error) => Err(error),
        }
    })
    .await
}
