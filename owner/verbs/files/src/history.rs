//! What file verbs have changed, and taking it back.

use adom_changes::outermost_paths;
use adom_daemon::files::{self, Episode, Undo};
use adom_daemon::{Cx, Plan, Verb};
use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_EPISODES: u32 = 500;
const MAX_PATHS_SHOWN: usize = 20;

pub fn file_history() -> Verb {
    let spec = crate::spec(
        "file_history",
        "List the changes that your file verbs have made, one entry for each call.",
    )
    .example(r#"{"path":"~/Downloads"}"#);
    Verb::new(spec, history)
}

pub fn file_undo() -> Verb {
    let spec = crate::spec("file_undo", "Take back the last change to a file or folder, or all of one call's.")
        .notes("It does nothing if any of them has changed since. Repeating it with a path goes further back, and its own id redoes. A pull is undone on this machine, by its id or by `localPath`.")
        .example(r#"{"path":"~/Downloads/notes.txt"}"#)
        .changes()
        .timeout(600);
    Verb::planned(spec, plan_undo, undo)
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// Only changes at or under this.
    path: Option<String>,
    /// Default 20, at most 500.
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct History {
    /// Newest first.
    changes: Vec<Episode>,
    /// There are older ones.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

async fn history(cx: Cx, search: Search) -> Result<History> {
    cx.blocking(move |cx| {
        let under = search
            .path
            .as_deref()
            .map(|path| files::resolve(&files::expand(path)?))
            .transpose()?;
        let limit = search.limit.unwrap_or(20).min(MAX_EPISODES);
        let mut changes = cx.files()?.history(under.as_deref(), limit + 1)?;
        let truncated = changes.len() > limit as usize;
        changes.truncate(limit as usize);
        Ok(History { changes, truncated })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Which {
    /// Undo what the last call to change it did there. Give this, `id` or both.
    path: Option<String>,
    /// From a file verb's reply, or from file_history.
    id: Option<i64>,
    /// In place of `path`: undo what the last pull did to this file or folder on this machine.
    local_path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Undone {
    /// The id of the call that was taken back.
    undone: i64,
    /// Files and folders.
    count: usize,
    /// The first 20 places.
    paths: Vec<String>,
    /// This call's own, unless it undid a pull.
    id: i64,
}

fn plan_undo(which: Which, plan: &mut Plan<'_>) -> Result<Undo> {
    if which.local_path.is_some() {
        return Err(Error::new(
            Code::CLI_REQUIRED,
            "A pull is undone by the CLI, in a call of its own.",
        ));
    }
    if which.path.is_none() && which.id.is_none() {
        return Err(Error::invalid("Give `path` or `id`.").hint("file_history lists the changes."));
    }
    plan.undo(which.id, which.path.as_deref().map(files::expand).transpose()?.as_deref())
}

async fn undo(cx: Cx, undo: Undo) -> Result<Undone> {
    cx.blocking(move |cx| {
        cx.files()?.undo(&undo.changes)?;
        let paths = outermost_paths(&undo.changes)
            .into_iter()
            .take(MAX_PATHS_SHOWN)
            .map(path_text::to_text)
            .collect();
        Ok(Undone { undone: undo.id, count: undo.changes.len(), paths, id: cx.number() })
    })
    .await
}
