//! Making a request's changes in the editor, and refilling the zones.
//!
//! A *commit* is a set of changes that the editor makes as one undo step. KiCad's API drops some
//! settings from the items in a commit; an edit that causes such *losses* is refused unless the
//! caller allows them.

use std::collections::BTreeSet;
use std::path::Path;

use adom_bridge_sdk::{Code, Error, Result};

use super::losses::{group_memberships, lost_settings};
use super::plan::plan;
use super::request::{EditRequest, EditResult};
use crate::api::{self, Changes, OpenBoard};
use crate::formats::board::{Board, parse_root};
use crate::formats::sexpr::Node;

/// How the zones are refilled.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Refill {
    NotAsked,
    /// The commit empties the zones, and the editor then fills them within the same undo step.
    WithCommit,
    /// The editor refills them as an undo step of its own.
    Separately,
}

/// Does everything that `request` asks for, except saving. `path` is the board's file.
pub async fn apply(
    editor: &mut OpenBoard,
    request: &EditRequest,
    path: &Path,
) -> Result<EditResult> {
    let old_text = editor.text().await?;
    let board = Board::parse(&old_text, path)?;
    let mut changes = plan(editor, request, &board).await?;
    let has_changes = !changes.is_empty();
    let has_work = has_changes || request.refill_zones || request.save;
    if !has_work {
        return Err(Error::invalid(
            "Give something to do: move, values, addTracks, addVias, remove, refillZones or save.",
        ));
    }

    let before = parse_root(&old_text, path)?;
    let mut result = EditResult { path: path.into(), ..EditResult::default() };
    // Undo cannot put a part back in its group, so this loss is looked for before the commit.
    result.lost = group_memberships(before, &updated_ids(&changes));
    if has_forbidden_loss(&result, request) {
        return Err(would_lose(&result.lost));
    }

    // The refill shares the commit's undo step, if there is a commit and it would not harm a zone.
    let refill = if !request.refill_zones {
        Refill::NotAsked
    } else if has_changes && !has_smoothed_zone(before) {
        Refill::WithCommit
    } else {
        Refill::Separately
    };
    if refill == Refill::WithCommit {
        add_emptied_zones(editor, &mut changes).await?;
    }

    if has_changes {
        let ids = updated_ids(&changes);
        result.added = editor.commit(changes).await?;
        result.undo_steps += 1;

        // The other losses can be seen only after the commit. So if they are not allowed, the
        // commit has to be undone.
        let new_text = editor.text().await?;
        let after = parse_root(&new_text, path)?;
        result.lost.extend(lost_settings(before, after, &ids));
        if has_forbidden_loss(&result, request) {
            editor.undo().await?;
            return Err(would_lose(&result.lost));
        }
    }

    fill_zones(editor, refill)
        .await
        .map_err(|error| error.with("edited", has_changes))?;
    if refill == Refill::Separately {
        result.undo_steps += 1;
    }
    Ok(result)
}

fn has_forbidden_loss(result: &EditResult, request: &EditRequest) -> bool {
    !result.lost.is_empty() && !request.allow_loss
}

fn updated_ids(changes: &Changes) -> BTreeSet<String> {
    changes.updated.keys().cloned().collect()
}

/// Returns whether any zone has rounded or chamfered corners, which it would lose in a commit.
fn has_smoothed_zone(board: Node) -> bool {
    board
        .find_all("zone")
        .any(|zone| zone.child("fill").find("smoothing").is_some())
}

async fn add_emptied_zones(editor: &mut OpenBoard, changes: &mut Changes) -> Result<()> {
    for (id, zone) in editor.zones().await? {
        if let Some(emptied) = api::without_fill(&zone)? {
            changes.updated.insert(id, emptied);
        }
    }
    Ok(())
}

async fn fill_zones(editor: &mut OpenBoard, refill: Refill) -> Result<()> {
    match refill {
        Refill::NotAsked => {}
        Refill::WithCommit => editor.fill_emptied_zones().await?,
        Refill::Separately => editor.refill_all_zones().await?,
    }
    // The editor may be set to refill by itself after a change, so this waits in every case.
    editor.wait_for_zones().await
}

fn would_lose(lost: &BTreeSet<String>) -> Error {
    let message = "Nothing was changed: KiCad's API would drop something from these parts.";
    Error::new(Code::EDIT_WOULD_LOSE_DATA, message)
        .with("lost", lost)
        .hint(r#""allowLoss":true accepts that."#)
}
