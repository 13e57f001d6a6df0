//! Taking back an agent's changes with `file_undo`.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::time::SystemTime;

use adom_e2e::{Agent, Rig, names_in, tree, wait_until, write, write_large};
use serde_json::json;

use super::properties::Properties;
use super::sync_pair::Direction;
use crate::support::{
    MIB, crash_and_restart, mode_of, set_mode, set_modified, tree_of, wait_until_reachable,
};

/// The content and metadata of a file at one moment.
#[derive(Debug, PartialEq)]
struct Snapshot {
    content: Vec<u8>,
    mode: u32,
    modified: SystemTime,
}

/// Reads a file's content and metadata, or returns `None` if the file does not exist.
fn snapshot(path: &Path) -> Option<Snapshot> {
    let metadata = path.metadata().ok()?;
    Some(Snapshot {
        content: std::fs::read(path).unwrap(),
        mode: metadata.mode(),
        modified: metadata.modified().unwrap(),
    })
}

#[test]
fn each_verbs_change_is_undone_in_turn_byte_for_byte_across_a_restart() {
    let Rig { agent, desktop, .. } = &mut Rig::start();
    let path = desktop.write("Downloads/f", b"\xff\0original\r\n");
    set_mode(&path, 0o640);
    write(agent.path("f"), "sent");

    let mut states_before = Vec::new();
    for (verb, args) in [
        ("send_files", json!({ "path": "f" })),
        ("edit_file", json!({ "path": path, "old": "sent", "new": "edited" })),
        ("move_file", json!({ "from": path, "to": "~/Downloads/deep/g" })),
        ("write_file", json!({ "path": path, "content": "written" })),
        ("delete_file", json!({ "path": path })),
    ] {
        states_before.push(snapshot(&path));
        agent.call(verb, args).ok();
    }
    let history = agent.call("file_history", json!({ "path": path })).ok();
    let newest_first = ["deleted", "created", "moved", "replaced", "replaced"];
    assert_eq!(history.column("changes", "action"), newest_first);

    crash_and_restart(desktop, agent);
    for expected in states_before.into_iter().rev() {
        agent.call("file_undo", json!({ "path": path })).ok();
        assert_eq!(snapshot(&path), expected);
    }

    agent
        .call("file_undo", json!({ "path": path }))
        .fails("nothing_to_undo");
    assert_eq!(names_in(desktop.path("Downloads")), ["f"]);
}

#[test]
fn an_undo_refuses_when_anything_has_changed_since_and_can_itself_be_undone() {
    let Rig { agent, desktop, .. } = &Rig::start();
    write(agent.path("a"), "sent");
    write(agent.path("b"), "sent");
    let sent = agent.call("send_files", json!({ "filePaths": ["a", "b"] })).ok();

    // The owner's edit keeps the size and the time, so only the content gives it away.
    let edited = desktop.path("Downloads/a");
    let time_when_sent = edited.metadata().unwrap().modified().unwrap();
    write(&edited, "mine");
    set_modified(&edited, time_when_sent);
    agent
        .call("file_undo", json!({ "id": sent["id"] }))
        .fails("file_changed");
    assert_eq!(names_in(desktop.path("Downloads")), ["a", "b"]);

    // The owner did not touch `b`, so it can still be undone alone.
    let undone = agent.call("file_undo", json!({ "path": "~/Downloads/b" })).ok();
    assert_eq!(names_in(desktop.path("Downloads")), ["a"]);

    agent.call("file_undo", json!({ "id": undone["id"] })).ok();
    assert_eq!(desktop.read("Downloads/b"), "sent");
}

#[test]
fn another_relay_can_neither_see_nor_undo_a_change() {
    let Rig { agent, desktop, .. } = &Rig::start();
    write(agent.path("a"), "sent");
    let sent = agent.call("send_files", json!({ "path": "a" })).ok();
    let other_agent = Agent::with_relay();
    desktop.owner(&["connect", &other_agent.code()]);

    let undo = other_agent.call("file_undo", json!({ "id": sent["id"] }));
    let history = other_agent.run(&["file_history"]).ok();

    undo.fails("nothing_to_undo");
    assert_eq!(history["changes"], json!([]));
}

#[test]
fn a_deleted_folder_and_an_overwriting_move_come_back_whole() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let downloads = desktop.path("Downloads");
    for name in ["d/a", "d/deep/b", "x", "y"] {
        write(downloads.join(name), name);
    }
    let outside = desktop.write("outside", "not part of it");
    symlink(outside, downloads.join("d/link")).unwrap();
    set_mode(downloads.join("d/deep"), 0o700);
    let before = tree(&downloads);

    agent
        .call("delete_file", json!({ "path": "~/Downloads/d", "recursive": true }))
        .ok();
    let x_over_y = json!({ "from": "~/Downloads/x", "to": "~/Downloads/y", "overwrite": true });
    agent.call("move_file", x_over_y).ok();
    assert_eq!(tree(&downloads), tree_of(&[("y", "x")]));

    agent.call("file_undo", json!({ "path": "~/Downloads/x" })).ok();
    agent.call("file_undo", json!({ "path": "~/Downloads/d" })).ok();
    assert_eq!(tree(&downloads), before);
    assert_eq!(mode_of(downloads.join("d/deep")), 0o700);
}

#[test]
fn undoing_one_file_of_a_deleted_folder_restores_the_folders_properties() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let folder = desktop.path("Downloads/folder");
    write(folder.join("a"), "a");
    write(folder.join("b"), "b");
    set_mode(&folder, 0o700);
    let before = Properties::of(&folder);
    agent
        .call("delete_file", json!({ "path": folder, "recursive": true }))
        .ok();

    agent.call("file_undo", json!({ "path": folder.join("a") })).ok();

    assert_eq!(names_in(&folder), ["a"]);
    assert_eq!(Properties::of(&folder), before);
}

#[test]
fn undoing_a_change_to_a_private_file_asks_again() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let args = json!({ "path": "~/notes", "content": "x", "reason": "r" });
    let call = agent.begin("write_file", args);
    desktop.answer(&["approve"]);
    call.finish().ok();

    let undo = agent.call("file_undo", json!({ "path": "~/notes" }));

    undo.fails("reason_required");
}

#[test]
fn replacing_or_deleting_a_file_that_is_too_large_to_keep_asks_first() {
    let Rig { agent, desktop, .. } = &Rig::start();
    // The daemon keeps at most 1 GiB of one file for an undo, and this file is larger. It is
    // sparse, so it takes no room and no time.
    let huge = desktop.write("Downloads/folder/huge", "");
    File::create(&huge).unwrap().set_len(2048 * MIB).unwrap();
    write(agent.path("folder/huge"), "small");

    let sent = agent
        .call("send_files", json!({ "path": "folder" }))
        .fails("needs_approval");
    assert_eq!(sent.column("skipped", "path"), ["folder/huge"]);

    // An append loses nothing, so it needs no approval.
    agent
        .call("write_file", json!({ "path": huge, "content": "x", "append": true }))
        .ok();
    let replaced = agent.call("write_file", json!({ "path": huge, "content": "" }));
    replaced.fails("reason_required");

    let args = json!({ "path": "~/Downloads/folder", "recursive": true, "reason": "r" });
    let call = agent.begin("delete_file", args);
    let prompt = desktop.answer(&["approve"]);
    assert_eq!(prompt["irreversible"], true);
    let deleted = call.finish().ok();
    agent
        .call("file_undo", json!({ "id": deleted["id"] }))
        .fails("not_kept");
}

#[test]
fn an_undo_takes_back_a_push_whose_caller_was_killed_and_not_the_change_before_it() {
    let Rig { agent, desktop, proxy } = &Rig::start();
    agent
        .call("write_file", json!({ "path": "~/Downloads/p/a", "content": "earlier" }))
        .ok();
    write(agent.path("p/a"), "pushed");
    write_large(&agent.path("p/large"), 32);

    // The caller dies after the first file has arrived, in the middle of the second.
    proxy.hold_after(8 * MIB);
    let mut push = agent.begin("sync_dir", Direction::Push.sync_args(json!({})));
    wait_until("the first file", || desktop.read("Downloads/p/a") == "pushed");
    proxy.wait_until_held();
    push.process.kill();
    proxy.cut();
    wait_until_reachable(agent);

    agent.call("file_undo", json!({ "path": "~/Downloads/p" })).ok();

    assert_eq!(tree(desktop.path("Downloads/p")), tree_of(&[("a", "earlier")]));
}
