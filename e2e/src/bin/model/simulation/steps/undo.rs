//! The step that undoes the latest change.

use serde_json::json;

use crate::simulation::faults::Fault;
use crate::simulation::history::{Change, History};
use crate::simulation::machines::Call;
use crate::simulation::tree::{Tree, has_content_anywhere};

/// Undoes the latest change, if there is one, under a random fault.
pub fn undo_with_random_fault(history: &mut History) {
    if let Some(change) = history.undo_stack.pop() {
        let fault = history.choose_fault(change.side);
        undo(history, &change, &fault);
    }
}

/// Undoes the latest change, if there is one, with nothing going wrong.
pub fn undo_without_fault(history: &mut History) {
    if let Some(change) = history.undo_stack.pop() {
        undo(history, &change, &Fault::None);
    }
}

/// Undoes a change, tries again if the fault stops it, and checks the result.
fn undo(history: &mut History, change: &Change, fault: &Fault) {
    let side = change.side;
    let call = Call { side, verb: "file_undo", args: json!({ "id": change.id }) };
    let before = history.read_tree(side);
    let has_later_work = before != change.after;

    let mut outcome = history.call(&call, fault);
    let met_full_disk = outcome.failed_with("disk_full");
    let was_interrupted = outcome.was_killed && !outcome.succeeded();
    if met_full_disk {
        assert_eq!(history.read_tree(side), before, "an undo that failed changed something");
    }
    if met_full_disk || was_interrupted {
        outcome = history.call(&call, &Fault::None);
    }
    // The baseline is what the product remembers of earlier syncs. The test cannot predict it once
    // a sync is undone, or once a change is undone underneath later work.
    if change.is_sync || has_later_work {
        history.baseline = None;
    }

    let after = history.read_tree(side);
    // If the killed undo had done all its work, the retry finds nothing to undo.
    let finished_before_kill = was_interrupted && outcome.failed_with("nothing_to_undo");
    let is_undone = outcome.succeeded() || finished_before_kill;
    if !has_later_work {
        assert!(is_undone, "nothing had changed since, so it must be undone");
        assert_eq!(after, change.before);
        history.tally.count("undos that restored the tree exactly");
    } else if is_undone || was_interrupted {
        // An interrupted undo may have done part of its work, even if its retry was refused.
        assert_later_work_survives(change, &before, &after);
    } else {
        assert_eq!(after, before, "an undo that was refused changed something");
        history.tally.count("undos refused for later work");
    }
}

/// Asserts that an undo lost none of the work that was done after `change`.
///
/// That work may be at another path, since the undo may have moved the folder that holds it.
fn assert_later_work_survives(change: &Change, before_undo: &Tree, after_undo: &Tree) {
    for (path, node) in before_undo {
        let is_later_work = !has_content_anywhere(&change.after, node);
        if is_later_work {
            assert!(has_content_anywhere(after_undo, node), "the undo lost {node:?} at {path:?}");
        }
    }
}
