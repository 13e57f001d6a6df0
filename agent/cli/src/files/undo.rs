//! `file_undo` of a pull, which is answered on this machine.

use adom_changes::{outermost_paths, place};
use adom_os::path_text;
use adom_protocol::{Code, Error, Reply, Result};
use serde::{Deserialize, Serialize};

use super::history::{Pull, is_local_id};
use super::local_path;
use crate::catalog;
use crate::invocation::Request;

const MAX_PATHS_SHOWN: usize = 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Args {
    id: Option<i64>,
    path: Option<String>,
    local_path: Option<String>,
}

#[derive(Serialize)]
struct Undone {
    undone: i64,
    count: usize,
    paths: Vec<String>,
}

/// Answers a call of `file_undo` that is about this machine's files. Any other call gives `None`.
pub fn undo_pull(request: &Request) -> Option<Reply> {
    if request.call.verb != "file_undo" {
        return None;
    }
    let args: Args = catalog::find(&request.call.verb)?
        .parse(request.call.args.clone())
        .ok()?;
    if args.local_path.is_none() && !args.id.is_some_and(is_local_id) {
        return None;
    }
    Some(undo(request, args).into())
}

fn undo(request: &Request, args: Args) -> Result<Undone> {
    let under = match args.local_path.or(args.path) {
        Some(text) => Some(place::resolve_entry(&local_path(&text)?)?),
        None => None,
    };
    let pull = match (args.id, &under) {
        (Some(id), _) => Pull::open(&request.home, id)?,
        (None, Some(under)) => Pull::last_under(&request.home, under)?,
        (None, None) => None,
    };
    let nothing =
        || Error::new(Code::NOTHING_TO_UNDO, "No pull to this machine is left to undo there.");
    let pull = pull.ok_or_else(nothing)?;
    let changes = pull.standing_changes(under.as_deref())?;
    if changes.is_empty() {
        return Err(nothing());
    }
    pull.editor.undo(&changes)?;
    let paths = outermost_paths(&changes)
        .into_iter()
        .take(MAX_PATHS_SHOWN)
        .map(path_text::to_text)
        .collect();
    Ok(Undone { undone: pull.id, count: changes.len(), paths })
}
