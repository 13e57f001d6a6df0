//! `file_undo` takes back the changes that an earlier call made to files.

use adom_changes::outermost_paths;
use adom_daemon::files::{self, Undo};
use adom_daemon::{Cx, Plan, Verb};
use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::{FOLDER_TIMEOUT_SECONDS, file_verb};

const MAX_LISTED_PATHS: usize = 20;

pub fn verb() -> Verb {
    let summary = "Take back the last change to a file or folder, or all of one call's.";
    let spec = file_verb("file_undo", summary)
        .notes(
            "It does nothing if any of them has changed since. Repeating it with a path goes \
             further back, and its own id redoes. A pull is undone on this machine, by its id or \
             by `localPath`.",
        )
        .example(r#"{"path":"~/Downloads/notes.txt"}"#)
        .changes()
        .timeout(FOLDER_TIMEOUT_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Undo what the last call to change this path did there. Give this, `id` or both.
    path: Option<String>,
    /// The call to undo, from a file verb's reply or from file_history.
    id: Option<i64>,
    /// In place of `path`: undo what the last pull did to this file or folder on this machine.
    local_path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The id of the call that was taken back.
    undone: i64,
    /// How many changes to files and folders were taken back.
    count: usize,
    /// The first 20 paths that were affected.
    paths: Vec<String>,
    /// This call's own id, unless it undid a pull.
    id: i64,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Undo> {
    // The CLI handles `localPath` on the agent's machine, so the daemon can only refuse it.
    if args.local_path.is_some() {
        let message = "A pull is undone by the CLI, in a call of its own.";
        return Err(Error::new(Code::CLI_REQUIRED, message));
    }
    if args.path.is_none() && args.id.is_none() {
        return Err(Error::invalid("Give `path` or `id`.").hint("file_history lists the changes."));
    }

    let path = args.path.as_deref().map(files::expand).transpose()?;
    plan.undo(args.id, path.as_deref())
}

async fn run(cx: Cx, undo: Undo) -> Result<Reply> {
    cx.blocking(move |cx| {
        cx.files()?.undo(&undo.changes)?;

        let paths = outermost_paths(&undo.changes)
            .into_iter()
            .take(MAX_LISTED_PATHS)
            .map(path_text::to_text)
            .collect();
        Ok(Reply { undone: undo.id, count: undo.changes.len(), paths, id: cx.journal_id() })
    })
    .await
}
