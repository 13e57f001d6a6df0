//! `move_file` moves or renames a file, a link or a folder.
//!
//! It has the three parts that most verbs have:
//!
//! 1. [`verb`] declares it. `help`, the MCP tool and the verb reference are generated from that
//!    declaration, and from the doc comments on the fields of [`Args`] and [`Reply`].
//! 2. [`plan`] says which paths the call will touch, and changes nothing. The daemon checks the
//!    plan against the agent's permissions, and asks the owner for any that are missing.
//! 3. [`run`] does the work, and is called only once the plan has been allowed.

use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::{FOLDER_TIMEOUT_SECONDS, file_verb};

/// Declares the verb. [`super::all`] lists it for the daemon.
pub fn verb() -> Verb {
    let spec = file_verb("move_file", "Move or rename a file or folder on the desktop.")
        .notes(
            "A folder moves whole, so one with private files in it asks first. A link is moved as \
             a link.",
        )
        .example(r#"{"from":"~/Downloads/part.step","to":"~/Downloads/parts/"}"#)
        .changes()
        .timeout(FOLDER_TIMEOUT_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The file or folder to move.
    #[schemars(extend("aliases" = ["path", "source", "src"]))]
    from: String,
    /// Its new path. One that ends in / is the folder to move it into.
    #[schemars(extend("aliases" = ["dest", "destination"]))]
    to: String,
    /// Replace a file that is there, keeping it for file_undo.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The old path.
    from: String,
    /// The new path.
    to: String,
    /// The id to give file_undo.
    id: i64,
}

/// What [`plan`] hands to [`run`]. Its paths are the resolved ones that the daemon has checked.
struct Job {
    from: PathBuf,
    to: PathBuf,
    overwrite: bool,
}

/// Declares both ends of the move.
fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let source = files::expand(&args.from)?;
    let mut destination = files::expand(&args.to)?;
    let names_a_folder = args.to.ends_with(['/', '\\']);
    if names_a_folder && let Some(name) = source.file_name() {
        destination.push(name);
    }

    // These methods of `plan` return the resolved path. Their first argument is the words that the
    // owner's prompt shows before that path: "move A", "to B". `change_entry` declares an entry
    // that will be made or moved away.
    let from = plan.change_entry("move", &source)?;
    let to = if args.overwrite {
        plan.delete("in place of", &destination)?
    } else {
        plan.change_entry("to", &destination)?
    };

    // A folder may hold private files, which need a permission of their own.
    plan.move_contents(&from, &to)?;
    plan.refuse_if_missing(&from)?;
    Ok(Job { from, to, overwrite: args.overwrite })
}

/// Makes the move, on a thread that may block.
async fn run(cx: Cx, job: Job) -> Result<Reply> {
    cx.blocking(move |cx| {
        // Unlike `std::fs`, this enforces the call's permissions and records the change for undo.
        let files = cx.files()?;
        files.rename(&job.from, &job.to, job.overwrite)?;

        Ok(Reply {
            from: path_text::to_text(job.from),
            to: path_text::to_text(job.to),
            id: cx.journal_id(),
        })
    })
    .await
}
