use std::fs::{File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;
use std::time::{Duration, SystemTime};

use adom_e2e::{Agent, Desktop, Rig, names_in, own_file, printed, read, tree, wait_until, write};
use serde_json::json;

#[test]
fn each_verbs_change_is_undone_in_turn_byte_for_byte_across_a_restart() {
    let Rig { agent, desktop, .. } = &mut Rig::start();
    let path = desktop.write("Downloads/f", b"\xff\0original\r\n");
    std::fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    let facts = || {
        path.metadata()
            .ok()
            .map(|found| (std::fs::read(&path).unwrap(), found.mode(), found.modified().unwrap()))
    };
    write(agent.path("f"), "sent");
    let mut states = Vec::new();
    for (verb, args) in [
        ("send_files", json!({ "path": "f" })),
        ("edit_file", json!({ "path": path, "old": "sent", "new": "edited" })),
        ("move_file", json!({ "from": path, "to": "~/Downloads/deep/g" })),
        ("write_file", json!({ "path": path, "content": "written" })),
        ("delete_file", json!({ "path": path })),
    ] {
        states.push(facts());
        agent.call(verb, args).ok();
    }
    let history = agent.call("file_history", json!({ "path": path })).ok();
    assert_eq!(
        history.column("changes", "action"),
        ["deleted", "created", "moved", "replaced", "replaced"]
    );

    desktop.kill();
    desktop.start(&[]);
    wait_until("the desktop to return", || agent.run(&["ping"])["success"] == true);
    while let Some(state) = states.pop() {
        agent.call("file_undo", json!({ "path": path })).ok();
        assert_eq!(facts(), state);
    }
    agent
        .call("file_undo", json!({ "path": path }))
        .fails("nothing_to_undo");
    assert_eq!(names_in(desktop.path("Downloads")), ["f"]);
}

#[test]
fn undo_refuses_when_anything_has_changed_since_and_can_itself_be_undone() {
    let Rig { agent, desktop, .. } = &Rig::start();
    ["a", "b"]
        .iter()
        .for_each(|name| drop(write(agent.path(name), "sent")));
    let id =
        json!({ "id": agent.call("send_files", json!({ "filePaths": ["a", "b"] })).ok()["id"] });
    // The same size and time, so only its content gives it away.
    let time = desktop.path("Downloads/a").metadata().unwrap().modified().unwrap();
    File::open(desktop.write("Downloads/a", "mine"))
        .unwrap()
        .set_modified(time)
        .unwrap();
    agent.call("file_undo", id.clone()).fails("file_changed");
    assert_eq!(names_in(desktop.path("Downloads")), ["a", "b"]);

    let undone = agent.call("file_undo", json!({ "path": "~/Downloads/b" })).ok();
    assert_eq!(names_in(desktop.path("Downloads")), ["a"]);
    agent.call("file_undo", json!({ "id": undone["id"] })).ok();
    assert_eq!(desktop.read("Downloads/b"), "sent");

    let other = Agent::serving();
    desktop.owner(&["connect", &other.code()]);
    other.call("file_undo", id).fails("nothing_to_undo");
    assert_eq!(other.run(&["file_history"]).ok()["changes"], json!([]));
}

#[test]
fn a_deleted_folder_and_an_overwriting_move_come_back_whole() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for name in ["d/a", "d/deep/b", "x", "y"] {
        desktop.write(&format!("Downloads/{name}"), name);
    }
    symlink("/etc/hostname", desktop.path("Downloads/d/link")).unwrap();
    std::fs::set_permissions(desktop.path("Downloads/d/deep"), Permissions::from_mode(0o700))
        .unwrap();
    let before = tree(desktop.path("Downloads"));
    agent
        .call("delete_file", json!({ "path": "~/Downloads/d", "recursive": true }))
        .ok();
    agent
        .call(
            "move_file",
            json!({ "from": "~/Downloads/x", "to": "~/Downloads/y", "overwrite": true }),
        )
        .ok();
    assert_eq!(tree(desktop.path("Downloads")), [("y".into(), "x".into())].into());

    for path in ["~/Downloads/x", "~/Downloads/d"] {
        agent.call("file_undo", json!({ "path": path })).ok();
    }
    assert_eq!(
        (
            tree(desktop.path("Downloads")),
            desktop.path("Downloads/d/deep").metadata().unwrap().mode() & 0o777
        ),
        (before, 0o700)
    );
}

#[test]
fn undoing_a_private_change_asks_again_and_what_cannot_be_kept_asks_first() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let call =
        agent.begin("write_file", json!({ "path": "~/notes", "content": "x", "reason": "r" }));
    desktop.answer(&["approve"]);
    call.finish().ok();
    agent
        .call("file_undo", json!({ "path": "~/notes" }))
        .fails("reason_required");

    let huge = desktop.write("Downloads/folder/huge", "");
    File::options()
        .write(true)
        .open(&huge)
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    write(agent.path("folder/huge"), "small");
    assert_eq!(
        agent
            .call("send_files", json!({ "path": "folder" }))
            .fails("needs_approval")
            .column("skipped", "path"),
        ["folder/huge"]
    );
    agent
        .call("write_file", json!({ "path": huge, "content": "x", "append": true }))
        .ok();
    agent
        .call("write_file", json!({ "path": huge, "content": "" }))
        .fails("reason_required");
    let call = agent.begin(
        "delete_file",
        json!({ "path": "~/Downloads/folder", "recursive": true, "reason": "r" }),
    );
    assert_eq!(desktop.answer(&["approve"])["irreversible"], true);
    let id = call.finish().ok()["id"].clone();
    agent.call("file_undo", json!({ "id": id })).fails("not_kept");
}

#[test]
fn a_push_whose_caller_was_killed_is_what_an_undo_takes_back() {
    let Rig { agent, desktop, proxy } = &Rig::start();
    agent
        .call("write_file", json!({ "path": "~/Downloads/p/a", "content": "earlier" }))
        .ok();
    write(agent.path("p/a"), "pushed");
    adom_e2e::write_large(&agent.path("p/large"), 32);
    proxy.hold_after(8 << 20);
    let mut push = agent.begin(
        "sync_dir",
        json!({ "direction": "push", "path": "~/Downloads/p", "localPath": "p" }),
    );
    wait_until("the first file", || desktop.read("Downloads/p/a") == "pushed");
    proxy.wait_until_held();
    push.process.kill();
    proxy.cut();
    wait_until("the desktop to return", || agent.run(&["ping"])["success"] == true);

    agent.call("file_undo", json!({ "path": "~/Downloads/p" })).ok();
    assert_eq!(tree(desktop.path("Downloads/p")), [("a".into(), "earlier".into())].into());
}

#[test]
fn changes_in_a_journal_of_version_1_are_still_undone() {
    let mut desktop = Desktop::new("laptop");
    desktop.write(".adom/history/158150a8cfbd00873c7a1e85", "old text");
    desktop.write(".adom/history/2a45c3ac3b79e340822921cb", "deleted text");
    desktop.write("Downloads/edited", "new text");
    desktop.write("Downloads/created", "created text");
    let moved = File::open(desktop.write("Downloads/new/moved", "moved text")).unwrap();
    moved
        .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000))
        .unwrap();
    let schema = read(own_file("../owner/daemon/src/journal/schema-1.sql"));
    let home = desktop.path("").components().as_path().display().to_string();
    let rows = read(own_file("fixtures/journal-1.sql")).replace("$HOME", &home);
    let run_sql = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
    let journal = desktop.path(".adom/journal.sqlite");
    printed(
        Command::new("/usr/bin/python3")
            .args(["-c", run_sql])
            .arg(journal)
            .arg(schema + &rows),
    );

    desktop.start(&[]);
    for id in [4, 3, 2, 1] {
        let undone = desktop.post(&[], json!({ "command": "file_undo", "args": { "id": id } }));
        assert_eq!(undone["success"], true, "{undone}");
    }
    let expected = [
        ("edited", "old text"),
        ("folder/deleted", "deleted text"),
        ("folder/link", "-> deleted"),
        ("moved", "moved text"),
    ];
    assert_eq!(
        tree(desktop.path("Downloads")),
        expected.map(|(name, text)| (name.into(), text.into())).into()
    );
    assert_eq!(desktop.path("Downloads/edited").metadata().unwrap().mode() & 0o777, 0o640);
}
