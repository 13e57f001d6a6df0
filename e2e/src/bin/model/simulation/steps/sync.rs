//! The step that synchronizes the folder from one machine to the other.
//!
//! The *baseline* holds each path as it was when the two sides last agreed on it. The *model* is a
//! [`SyncDir`], which predicts what the sync should do.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use adom_os::path_text;
use serde_json::json;

use super::interruption::assert_nothing_is_half_written;
use crate::simulation::faults::Fault;
use crate::simulation::history::{History, SYNCED_FOLDER_NAME, desktop_argument};
use crate::simulation::machines::{Call, Outcome, Side};
use crate::simulation::reference::{SyncDir, SyncFlags};
use crate::simulation::tree::{Node, Tree, has_content_at, with_subtree};

/// Pushes the agent's folder to the empty desktop, which gives the history its first baseline.
pub fn first_sync(history: &mut History) {
    let flags = SyncFlags { delete: false, overwrite: false };
    let call = sync_call(history, Side::Desktop, flags);
    let outcome = history.machines.call(&call, &Fault::None);
    assert!(outcome.succeeded(), "{}", outcome.reply);

    history.baseline = Some(history.read_synced_folder(Side::Agent));
    record_shared_files(history);
}

/// Synchronizes from the other machine to `side`, with random options and a random fault.
pub fn sync_towards(history: &mut History, side: Side) {
    let delete = history.chooser.coin_flip();
    let overwrite = history.chooser.one_in(4);
    let flags = SyncFlags { delete, overwrite };
    let call = sync_call(history, side, flags);

    let source_tree_before = history.read_tree(side.opposite());
    let tree_before = history.read_tree(side);
    let model = SyncDir {
        source: history.read_synced_folder(side.opposite()),
        destination: history.read_synced_folder(side),
        flags,
    };

    let fault = history.choose_fault(side);
    let outcome = history.call_undoably(&call, &fault, &tree_before);
    let folder_after = history.read_synced_folder(side);

    // These hold however the call ended.
    assert_eq!(history.read_tree(side.opposite()), source_tree_before, "the source changed");
    if !overwrite {
        assert_no_edit_was_replaced(history, &model, &folder_after);
    }
    record_shared_files(history);

    let has_finished = outcome.succeeded() || outcome.failed_with("conflict");
    if !has_finished {
        assert!(outcome.was_killed || outcome.failed_with("disk_full"), "it should have worked");
        assert_nothing_is_half_written(&folder_after, &model.destination, &model.source);
        // It is not known what the product remembers of a sync that was cut short.
        history.baseline = None;
        return;
    }

    let conflicts = check_conflicts(history, &model, &outcome, &folder_after);
    let expected_folder = model.destination_after(&conflicts);
    let expected_tree = with_subtree(&tree_before, &history.synced_folder(side), &expected_folder);
    assert_eq!(history.read_tree(side), expected_tree);

    if matches!(fault, Fault::FullDisk { .. }) {
        // The product may have had no room to save its baseline.
        history.baseline = None;
        return;
    }
    let repeats_sync = history.chooser.coin_flip();
    if repeats_sync {
        let second_model = SyncDir { destination: folder_after, ..model };
        check_repeat_changes_nothing(history, &call, &second_model, &outcome);
    }
}

fn sync_call(history: &History, destination: Side, flags: SyncFlags) -> Call {
    let direction = match destination {
        Side::Desktop => "push",
        Side::Agent => "pull",
    };
    let args = json!({
        "direction": direction,
        "path": desktop_argument(&history.desktop_folder),
        "localPath": format!("work/{SYNCED_FOLDER_NAME}"),
        "delete": flags.delete,
        "overwrite": flags.overwrite,
    });
    Call { side: destination, verb: "sync_dir", args }
}

/// Returns the conflicts that a finished sync reported.
///
/// If the baseline is known, this checks them against the model and advances the baseline.
fn check_conflicts(
    history: &mut History,
    model: &SyncDir,
    outcome: &Outcome,
    folder_after: &Tree,
) -> BTreeSet<PathBuf> {
    let conflicts = reported_conflicts(outcome);
    assert_eq!(outcome.reply["success"], conflicts.is_empty());
    if !conflicts.is_empty() {
        history.tally.count("syncs with conflicts");
    }

    if let Some(baseline) = &history.baseline {
        assert_eq!(conflicts, model.conflicts(baseline));
        history.baseline = Some(model.baseline_after(baseline, folder_after));
        history.tally.count("syncs with their conflicts predicted");
    }
    conflicts
}

fn reported_conflicts(outcome: &Outcome) -> BTreeSet<PathBuf> {
    let Some(paths) = outcome.reply["conflicts"].as_array() else {
        return BTreeSet::new();
    };
    paths
        .iter()
        .map(|path| path_text::to_path(path.as_str().unwrap()))
        .collect()
}

/// Repeats a finished sync, and checks that it changes nothing and reports the same conflicts.
fn check_repeat_changes_nothing(
    history: &mut History,
    call: &Call,
    model: &SyncDir,
    first_outcome: &Outcome,
) {
    let reply = history.machines.call(call, &Fault::None).reply;

    let folder_after = history.read_synced_folder(call.side);
    assert_eq!(folder_after, model.destination, "a second sync changed something");
    assert_eq!(reply["conflicts"], first_outcome.reply["conflicts"]);
    // A call that changed nothing has no `id` for `file_undo`.
    assert!(reply["id"].is_null(), "{reply}");

    // No file has changed, but the baseline has. The product forgets a path once a sync starts with
    // it missing from the destination, and that is now true of what the first sync deleted.
    if let Some(baseline) = &history.baseline {
        history.baseline = Some(model.baseline_after(baseline, &folder_after));
    }
}

/// Asserts that the sync replaced only files and links that the source has had too.
fn assert_no_edit_was_replaced(history: &History, model: &SyncDir, folder_after: &Tree) {
    for (path, node) in &model.destination {
        let was_replaced =
            model.source.contains_key(path) && !has_content_at(folder_after, path, node);
        if was_replaced && !node.is_folder() {
            assert!(was_ever_shared(history, path, node), "the edit of {path:?} was replaced");
        }
    }
}

fn was_ever_shared(history: &History, path: &Path, node: &Node) -> bool {
    history
        .ever_shared
        .iter()
        .any(|(shared_path, shared_node)| shared_path == path && shared_node.has_same_content(node))
}

/// Adds what both sides have at present to the list of all that they have ever shared.
fn record_shared_files(history: &mut History) {
    let desktop_folder = history.read_synced_folder(Side::Desktop);
    let agent_folder = history.read_synced_folder(Side::Agent);
    for (path, node) in agent_folder {
        if has_content_at(&desktop_folder, &path, &node) {
            history.ever_shared.push((path, node));
        }
    }
}
