//! A journal in the first stored format is migrated, and its changes can still be undone.

use std::process::Command;

use adom_e2e::{Desktop, crate_path, read, stdout_of, tree};
use serde_json::json;

use crate::support::{mode_of, set_modified, tree_of, unix_time};

/// A Python program that runs the SQL in its second argument on the database in its first.
const RUN_SQL: &str =
    "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";

/// Gives a stopped desktop a journal of version 1 with four calls, and the files that they left.
fn write_version_1_state(desktop: &Desktop) {
    // These names, and the time below, are the ones that `fixtures/journal-1.sql` records.
    desktop.write(".adom/history/158150a8cfbd00873c7a1e85", "old text");
    desktop.write(".adom/history/2a45c3ac3b79e340822921cb", "deleted text");
    desktop.write("Downloads/edited", "new text");
    desktop.write("Downloads/created", "created text");
    let moved = desktop.write("Downloads/new/moved", "moved text");
    set_modified(moved, unix_time(1_700_000_000));

    let home = desktop.path("").display().to_string();
    let schema = read(crate_path("../owner/daemon/src/journal/schema-1.sql"));
    let rows = read(crate_path("fixtures/journal-1.sql"));
    let rows = rows.replace("$HOME", home.trim_end_matches('/'));

    let mut python = Command::new("/usr/bin/python3");
    python.args(["-c", RUN_SQL]);
    python.arg(desktop.path(".adom/journal.sqlite")).arg(schema + &rows);
    stdout_of(&mut python);
}

#[test]
fn changes_in_a_journal_of_version_1_are_still_undone() {
    let mut desktop = Desktop::new("laptop");
    write_version_1_state(&desktop);
    desktop.start(&[]);

    // These are the ids of the four recorded calls, newest first.
    for id in [4, 3, 2, 1] {
        let reply = desktop.post(&[], json!({ "command": "file_undo", "args": { "id": id } }));
        assert_eq!(reply["success"], true, "{reply}");
    }

    let original_files = tree_of(&[
        ("edited", "old text"),
        ("folder/deleted", "deleted text"),
        ("folder/link", "-> deleted"),
        ("moved", "moved text"),
    ]);
    assert_eq!(tree(desktop.path("Downloads")), original_files);
    assert_eq!(mode_of(desktop.path("Downloads/edited")), 0o640);
}
