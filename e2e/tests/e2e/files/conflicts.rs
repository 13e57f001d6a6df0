//! A sync keeps what has been edited at its destination.
//!
//! "Theirs" always means the destination's.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use adom_e2e::{read, tree, write, write_large};
use serde_json::json;

use super::sync_pair::{Direction, SyncPair};
use crate::support::{MIB, crash_and_restart, set_modified, tree_of};

/// The content of a file as the first sync copied it.
const ORIGINAL: &str = "base";

/// The content of a file that has since been changed at the source.
const SOURCES_EDIT: &str = "a new version";

/// The content of a file that has since been changed at the destination.
const THEIR_EDIT: &str = "their edit";

/// Writes a file as if it had been saved `age_seconds` ago.
fn write_with_age(path: PathBuf, content: &str, age_seconds: u64) {
    write(&path, content);
    set_modified(&path, SystemTime::now() - Duration::from_secs(age_seconds));
}

/// Syncs six files, and then changes each in the way that its name tells.
///
/// The numbers are ages in seconds, so the edit with the smaller number is the later one.
fn sync_and_then_edit_both_sides(pair: &SyncPair) {
    let SyncPair { source, destination, .. } = pair;
    for name in
        ["both, theirs first", "both, theirs last", "deleted", "only theirs", "plain", "touched"]
    {
        write_with_age(source.join(name), ORIGINAL, 100);
    }
    pair.sync(json!({})).ok();

    write_with_age(destination.join("both, theirs first"), THEIR_EDIT, 50);
    write_with_age(source.join("both, theirs first"), SOURCES_EDIT, 30);

    write_with_age(source.join("both, theirs last"), SOURCES_EDIT, 30);
    write_with_age(destination.join("both, theirs last"), THEIR_EDIT, 10);

    std::fs::remove_file(source.join("deleted")).unwrap();
    write_with_age(destination.join("deleted"), THEIR_EDIT, 10);

    write_with_age(destination.join("only theirs"), THEIR_EDIT, 10);

    // An older version, as a checkout may bring, is no reason for a conflict.
    write_with_age(source.join("plain"), SOURCES_EDIT, 1000);

    // A new time on the destination's unchanged content is no reason for a conflict either.
    write_with_age(source.join("touched"), SOURCES_EDIT, 30);
    write_with_age(destination.join("touched"), ORIGINAL, 1);
}

/// Makes two folders that were never synced. The destination has a `newer` and an `older` file.
fn start_with_unrelated_folders(direction: Direction) -> SyncPair {
    let pair = SyncPair::start(direction);
    write_with_age(pair.source.join("newer"), SOURCES_EDIT, 50);
    write_with_age(pair.source.join("older"), SOURCES_EDIT, 50);
    write_with_age(pair.destination.join("newer"), THEIR_EDIT, 10);
    write_with_age(pair.destination.join("older"), THEIR_EDIT, 100);
    pair
}

#[test]
fn an_edit_since_the_last_sync_is_kept_whichever_side_wrote_last_until_overwrite_is_given() {
    let conflicts = json!(["both, theirs first", "both, theirs last", "deleted", "only theirs"]);
    let with_their_edits = tree_of(&[
        ("both, theirs first", THEIR_EDIT),
        ("both, theirs last", THEIR_EDIT),
        ("deleted", THEIR_EDIT),
        ("only theirs", THEIR_EDIT),
        ("plain", SOURCES_EDIT),
        ("touched", SOURCES_EDIT),
    ]);

    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        let SyncPair { rig, source, destination, .. } = &pair;
        sync_and_then_edit_both_sides(&pair);

        // Repeating the sync does not make the conflicts go away.
        for _ in 0..2 {
            let reply = pair.sync(json!({ "delete": true }));
            let reply = reply.fails("conflict").error_contains("overwrite");
            assert_eq!(reply["conflicts"], conflicts);
            assert_eq!(tree(destination), with_their_edits);
        }

        let forced = pair.sync(json!({ "delete": true, "overwrite": true })).ok();
        assert_eq!(tree(destination), tree(source));

        // An undo brings back the edits, and with them the conflicts.
        rig.agent.call("file_undo", json!({ "id": forced["id"] })).ok();
        assert_eq!(tree(destination), with_their_edits);
        let reply = pair.sync(json!({ "delete": true })).fails("conflict");
        assert_eq!(reply["conflicts"], conflicts);
    }
}

#[test]
fn an_edit_travels_back_with_no_conflict_even_after_an_undo_or_a_restart() {
    for direction in Direction::BOTH {
        let mut pair = SyncPair::start(direction);
        write(pair.source.join("f"), ORIGINAL);
        pair.sync(json!({})).ok();
        write(pair.destination.join("f"), THEIR_EDIT);

        let synced = pair.sync_back(json!({})).ok();
        pair.rig.agent.call("file_undo", json!({ "id": synced["id"] })).ok();
        assert_eq!(read(pair.source.join("f")), ORIGINAL);

        crash_and_restart(&mut pair.rig.desktop, &pair.rig.agent);
        pair.sync_back(json!({})).ok();
        assert_eq!(read(pair.source.join("f")), THEIR_EDIT);
    }
}

#[test]
fn a_first_sync_keeps_the_newer_file() {
    for direction in Direction::BOTH {
        let pair = start_with_unrelated_folders(direction);

        let reply = pair.sync(json!({ "delete": false }));

        assert_eq!(reply["success"], false);
        assert_eq!(read(pair.destination.join("older")), SOURCES_EDIT);
        assert_eq!(read(pair.destination.join("newer")), THEIR_EDIT);
    }
}

#[test]
fn a_first_sync_that_may_delete_replaces_even_the_newer_file() {
    for direction in Direction::BOTH {
        let pair = start_with_unrelated_folders(direction);

        pair.sync(json!({ "delete": true })).ok();

        assert_eq!(read(pair.destination.join("older")), SOURCES_EDIT);
        assert_eq!(read(pair.destination.join("newer")), SOURCES_EDIT);
    }
}

#[test]
fn an_edit_made_while_the_file_is_being_copied_is_kept() {
    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        let SyncPair { rig, source, destination, .. } = &pair;
        write(source.join("large"), ORIGINAL);
        pair.sync(json!({})).ok();
        write_large(&source.join("large"), 32);

        // Stall the copy partway, and edit the file. Cutting the link then lets the copy resume.
        rig.proxy.hold_after(8 * MIB);
        let call = rig.agent.begin("sync_dir", direction.sync_args(json!({})));
        rig.proxy.wait_until_held();
        write(destination.join("large"), THEIR_EDIT);
        rig.proxy.cut();

        call.finish().fails("conflict");
        assert_eq!(read(destination.join("large")), THEIR_EDIT);
    }
}
