//! Files that are easy to damage by writing: open ones, hard-linked ones, and oddly named ones.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use adom_e2e::{Rig, read, tree, write};
use serde_json::{Value, json};

use super::properties::inode_of;
use super::sync_pair::Direction;

#[test]
fn a_program_that_has_a_log_open_loses_no_line_to_an_append_an_edit_or_an_undo() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let path = desktop.write("Downloads/run.log", "");
    let mut programs_log = File::options().append(true).open(&path).unwrap();
    let append = |text: &str| {
        let args = json!({ "path": path, "content": text, "append": true });
        agent.call("write_file", args).ok()
    };

    // This undo is refused, because it would cut off what the program wrote after the append.
    writeln!(programs_log, "one").unwrap();
    let appended = append("agent\n");
    writeln!(programs_log, "two").unwrap();
    agent
        .call("file_undo", json!({ "id": appended["id"] }))
        .fails("file_changed");

    agent
        .call("edit_file", json!({ "path": path, "old": "agent", "new": "edited" }))
        .ok();
    writeln!(programs_log, "three").unwrap();
    assert_eq!(read(&path), "one\nedited\ntwo\nthree\n");

    append("again\n");
    let undone = agent.call("file_undo", json!({ "path": path })).ok();
    assert_eq!(read(&path), "one\nedited\ntwo\nthree\n");

    // Undoing the undo brings "again" back.
    agent.call("file_undo", json!({ "id": undone["id"] })).ok();
    writeln!(programs_log, "four").unwrap();
    assert_eq!(read(&path), "one\nedited\ntwo\nthree\nagain\nfour\n");
}

#[test]
fn a_name_that_is_not_utf8_is_listed_in_a_form_that_every_verb_takes() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let latin1_name = OsStr::from_bytes(b"caf\xe9");
    let real_name = Path::new(latin1_name).join(latin1_name);
    let file = write(desktop.path("Downloads/old").join(&real_name), "noir");

    // A byte that is not UTF-8 is shown as the replacement character and the byte in hex.
    let listed_name = "caf\u{fffd}E9/caf\u{fffd}E9";
    let listed = agent
        .call("list_dir", json!({ "path": "~/Downloads/old", "depth": 2 }))
        .ok();
    assert_eq!(listed.column("entries", "name")[1], listed_name);

    let args = json!({ "path": "~/Downloads/old", "pattern": "noir" });
    let found = agent.call("search_files", args).ok();
    assert_eq!(found.column("matches", "path")[0], listed_name);

    let path = format!("~/Downloads/old/{listed_name}");
    agent
        .call("edit_file", json!({ "path": path, "old": "noir", "new": "crème" }))
        .ok();
    assert_eq!(read(&file), "crème");

    // The real bytes of the name travel in both directions.
    let args = json!({ "filePaths": [path, "~/Downloads/old"], "saveTo": "out" });
    agent.call("pull_file", args).ok();
    assert_eq!(read(agent.path("out").join(latin1_name)), "crème");
    agent
        .call("send_files", json!({ "path": "out/old", "destinationFolder": "back" }))
        .ok();
    assert_eq!(read(desktop.path("Downloads/back/old").join(&real_name)), "crème");

    agent
        .call("move_file", json!({ "from": "~/Downloads/old", "to": "~/Downloads/new" }))
        .ok();
    agent
        .call("delete_file", json!({ "path": "~/Downloads/new", "recursive": true }))
        .ok();

    // The three undos take back the deletion, the move and the edit.
    for changed_path in ["~/Downloads/new", "~/Downloads/new", &path] {
        agent.call("file_undo", json!({ "path": changed_path })).ok();
    }
    assert_eq!(read(&file), "noir");
}

/// A call that copies one folder onto another.
struct FolderCopy<'a> {
    verb: &'static str,
    args: Value,
    source: &'a Path,
    destination: &'a Path,
}

#[test]
fn two_names_of_one_file_each_get_what_was_sent_for_them_and_an_undo_joins_them_again() {
    let Rig { agent, desktop, .. } = &Rig::granting("private");
    let on_agent = &agent.path("p");
    let on_desktop = &desktop.path("Downloads/p");
    let copies = [
        FolderCopy {
            verb: "send_files",
            args: json!({ "path": "p" }),
            source: on_agent,
            destination: on_desktop,
        },
        FolderCopy {
            verb: "sync_dir",
            args: Direction::Push.sync_args(json!({ "overwrite": true })),
            source: on_agent,
            destination: on_desktop,
        },
        FolderCopy {
            verb: "sync_dir",
            args: Direction::Pull.sync_args(json!({ "overwrite": true })),
            source: on_desktop,
            destination: on_agent,
        },
    ];
    // At the destination, `a` and `b` start as one file that holds "old". Each pair is what the
    // source has for them: both change, only one changes, or both change to the same text.
    let new_contents = [("AAA", "BBBBB"), ("AAA", "old"), ("old", "BBBBB"), ("same", "same")];

    for FolderCopy { verb, args, source, destination } in copies {
        for (content_of_a, content_of_b) in new_contents {
            let first_name = write(destination.join("a"), "old");
            let second_name = destination.join("b");
            std::fs::hard_link(&first_name, &second_name).unwrap();
            write(source.join("a"), content_of_a);
            write(source.join("b"), content_of_b);

            let copied = agent.call(verb, args.clone()).ok();
            assert_eq!(tree(destination), tree(source), "{args}");

            agent.call("file_undo", json!({ "id": copied["id"] })).ok();
            assert_eq!(read(&first_name), "old");
            assert_eq!(read(&second_name), "old");
            assert_eq!(inode_of(&first_name), inode_of(&second_name), "{args}");

            std::fs::remove_dir_all(source).unwrap();
            std::fs::remove_dir_all(destination).unwrap();
        }
    }
}
