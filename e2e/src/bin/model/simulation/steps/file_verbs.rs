//! The steps that write, move or delete one thing on the desktop.

use serde_json::{Value, json};

use super::interruption::assert_nothing_is_half_written;
use crate::simulation::history::{History, desktop_argument};
use crate::simulation::machines::{Call, Side};
use crate::simulation::reference::{self, DeleteFile, MoveFile, WriteFile};
use crate::simulation::tree::{Node, Tree};

/// Writes or appends to a random path.
pub fn write_file(history: &mut History) {
    let before = history.read_tree(Side::Desktop);
    let path = history.chooser.desktop_path(&before, &history.desktop_folder);
    // A write goes to where a link leads, and the reference model does not follow links.
    if before.get(&path).is_some_and(Node::is_link) {
        return;
    }
    let text = history.chooser.text();
    let append = history.chooser.coin_flip();

    let args = json!({ "path": desktop_argument(&path), "content": text, "append": append });
    let expected = reference::write_file(&before, &WriteFile { path, text, append });
    check_all_or_nothing(history, "write_file", args, &before, expected);
}

/// Moves something to a random path, which may be on the other disk.
pub fn move_file(history: &mut History) {
    let before = history.read_tree(Side::Desktop);
    let from = history
        .chooser
        .existing_desktop_path(&before, &history.desktop_folder);
    let to = history.chooser.desktop_path(&before, &history.desktop_folder);
    let overwrite = history.chooser.coin_flip();

    let args = json!({
        "from": desktop_argument(&from),
        "to": desktop_argument(&to),
        "overwrite": overwrite,
    });
    let expected = reference::move_file(&before, &MoveFile { from, to, overwrite });
    check_all_or_nothing(history, "move_file", args, &before, expected);
}

/// Deletes something, usually with all that it holds.
pub fn delete_file(history: &mut History) {
    let before = history.read_tree(Side::Desktop);
    let path = history
        .chooser
        .existing_desktop_path(&before, &history.desktop_folder);
    let recursive = !history.chooser.one_in(4);

    let args = json!({ "path": desktop_argument(&path), "recursive": recursive });
    let expected = reference::delete_file(&before, &DeleteFile { path, recursive });
    check_all_or_nothing(history, "delete_file", args, &before, expected);
}

/// Calls a verb under a random fault, and checks that it did all of its work or none.
///
/// Only a call that is killed may stop halfway. `expected` is `None` if the verb must refuse.
fn check_all_or_nothing(
    history: &mut History,
    verb: &'static str,
    args: Value,
    before: &Tree,
    expected: Option<Tree>,
) {
    let call = Call { side: Side::Desktop, verb, args };
    let fault = history.choose_fault(Side::Desktop);
    let outcome = history.call_undoably(&call, &fault, before);
    let after = history.read_tree(Side::Desktop);

    if outcome.succeeded() {
        assert_eq!(Some(after), expected);
    } else if outcome.was_killed {
        // A call that must be refused has an empty goal, so it may leave nothing new.
        let goal = expected.unwrap_or_default();
        assert_nothing_is_half_written(&after, before, &goal);
    } else {
        assert_eq!(after, *before, "a call that failed changed something");
        let must_refuse = expected.is_none();
        assert!(must_refuse || outcome.failed_with("disk_full"), "it should have worked");
    }
}
