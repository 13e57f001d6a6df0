//! `file_undo` of a pull, which is answered on this machine without asking a desktop.

use std::path::{Path, PathBuf};

use adom_changes::{outermost_paths, paths};
use adom_os::{Home, path_text};
use adom_protocol::{Code, Error, Reply, Result};
use serde::{Deserialize, Serialize};

use super::history::{PullRecord, is_pull_id};
use super::paths::local_path;
use crate::catalog;
use crate::request::Request;

const MAX_PATHS_SHOWN: usize = 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UndoArgs {
    id: Option<i64>,
    path: Option<String>,
    local_path: Option<String>,
}

#[derive(Serialize)]
struct Undone {
    /// The id of the pull.
    undone: i64,
    /// How many changes were undone.
    count: usize,
    paths: Vec<String>,
}

/// Answers a `file_undo` that is about this machine's files. It returns `None` for any other call.
pub fn undo_pull(request: &Request) -> Option<Reply> {
    if request.call.verb != "file_undo" {
        return None;
    }
    let spec = catalog::desktop_verb(&request.call.verb)?;
    // Wrong arguments are left for the desktop to explain.
    let args: UndoArgs = spec.parse(request.call.args.clone()).ok()?;

    let is_about_this_machine = args.local_path.is_some() || args.id.is_some_and(is_pull_id);
    if !is_about_this_machine {
        return None;
    }
    Some(undo(&request.home, args).into())
}

fn undo(home: &Home, args: UndoArgs) -> Result<Undone> {
    let only_under = match args.local_path.or(args.path) {
        Some(text) => Some(resolve(&text)?),
        None => None,
    };
    let record = find_record(home, args.id, only_under.as_deref())?.ok_or_else(nothing_to_undo)?;
    let changes = record.undoable_changes(only_under.as_deref())?;
    if changes.is_empty() {
        return Err(nothing_to_undo());
    }

    record.editor.undo(&changes)?;
    let paths = outermost_paths(&changes)
        .into_iter()
        .take(MAX_PATHS_SHOWN)
        .map(path_text::to_text)
        .collect();
    Ok(Undone { undone: record.id, count: changes.len(), paths })
}

fn resolve(text: &str) -> Result<PathBuf> {
    let path = local_path(text)?;
    paths::resolve_entry(&path)
}

/// Opens the pull that has `id`. If there is no `id`, it opens the latest pull that changed
/// something under `path`.
fn find_record(home: &Home, id: Option<i64>, path: Option<&Path>) -> Result<Option<PullRecord>> {
    if let Some(id) = id {
        return PullRecord::open(home, id);
    }
    let Some(path) = path else { return Ok(None) };
    PullRecord::open_latest_under(home, path)
}

fn nothing_to_undo() -> Error {
    Error::new(Code::NOTHING_TO_UNDO, "No pull to this machine is left to undo there.")
}
