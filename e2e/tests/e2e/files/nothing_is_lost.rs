//! Crashes and full disks.

use std::path::PathBuf;

use adom_e2e::{
    Rig, executable, names_in, read, sha256, system_program, tree, wait_until, write, write_large,
};
use serde_json::json;

#[test]
fn killing_the_daemon_in_mid_write_leaves_the_old_file_whole_and_no_litter() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();
    write_large(&agent.path("f"), 32);
    let old = write_large(&desktop.path("Downloads/f"), 3);
    proxy.hold_after(16 << 20);
    let send = agent.begin("send_files", json!({ "path": "f" }));
    proxy.wait_until_held();
    desktop.kill();
    proxy.cut();
    desktop.start(&[]);
    send.finish().fails("outcome_unknown");
    assert_eq!(
        (sha256(&desktop.path("Downloads/f")), names_in(desktop.path("Downloads"))),
        (old.clone(), vec!["f".into()])
    );

    agent.call("send_files", json!({ "path": "f" })).ok();
    agent.call("file_undo", json!({ "path": "~/Downloads/f" })).ok();
    assert_eq!(sha256(&desktop.path("Downloads/f")), old);
}

/// Restarts the daemon with an 8 MiB disk of its own under `folder`, and gives the way to that disk from here.
fn with_small_disk(rig: &mut Rig, folder: &str) -> PathBuf {
    rig.desktop.kill();
    let mount = r#"cp -a "$0" "$0.was" && mount -t tmpfs -o size=8m,mode=700 small "$0" && cp -a "$0.was/." "$0" && exec "$@""#;
    let (folder, bridge) = (rig.desktop.path(folder), executable("adom-bridge"));
    let args = [
        "--mount",
        "--map-root-user",
        "sh",
        "-c",
        mount,
        folder.to_str().unwrap(),
        bridge.to_str().unwrap(),
    ];
    let command = rig
        .desktop
        .program(system_program("unshare"), &[&args[..], &rig.desktop.daemon_flags()].concat());
    rig.desktop.start_as(command);
    wait_until("the desktop to return", || rig.agent.run(&["ping"])["success"] == true);
    format!("/proc/{}/root{}", rig.desktop.pid(), folder.display()).into()
}

#[test]
fn filling_the_disk_leaves_the_old_file_whole() {
    let mut rig = Rig::start();
    let downloads = with_small_disk(&mut rig, "Downloads");
    write(downloads.join("f"), "old");
    write_large(&rig.agent.path("f"), 16);
    write(rig.agent.path("g"), "fits");
    let sent = rig
        .agent
        .call("send_files", json!({ "filePaths": ["f", "g"] }))
        .fails("disk_full");
    assert_eq!(sent.column("files", "name"), ["g"]);
    assert_eq!(tree(&downloads), [("f".into(), "old".into()), ("g".into(), "fits".into())].into());
}

#[test]
fn a_call_that_meets_a_full_disk_leaves_everything_as_it_was() {
    let mut rig = Rig::granting("private");
    let downloads = with_small_disk(&mut rig, "Downloads");
    let Rig { agent, desktop, .. } = &rig;
    write(downloads.join("kept"), "old");
    std::fs::hard_link(write(downloads.join("linked"), "old"), downloads.join("twin")).unwrap();
    write_large(&downloads.join("filler"), 7);
    desktop.write("work/folder/small", "fits");
    write_large(&desktop.path("work/folder/large"), 2);
    let long_text = write(agent.path("long"), "x".repeat(2 << 20));
    let before = (tree(&downloads), names_in(&downloads), tree(desktop.path("work")));

    for (verb, args) in [
        (
            "move_file",
            json!({ "from": "~/work/folder/large", "to": "~/Downloads/kept", "overwrite": true }),
        ),
        ("move_file", json!({ "from": "~/work/folder", "to": "~/Downloads/new/folder" })),
        ("send_files", json!({ "path": long_text, "destinationFolder": "new" })),
        ("write_file", json!({ "path": "~/Downloads/new/file", "content": "x".repeat(2 << 20) })),
        (
            "write_file",
            json!({ "path": "~/Downloads/kept", "content": "x".repeat(2 << 20), "append": true }),
        ),
        // This fits once, as a draft, and not a second time, in the file that has two names.
        ("write_file", json!({ "path": "~/Downloads/linked", "content": "x".repeat(700 << 10) })),
    ] {
        write(agent.path("args.json"), args.to_string());
        agent.run(&[verb, "@args.json"]).fails("disk_full");
        let after = (tree(&downloads), names_in(&downloads), tree(desktop.path("work")));
        assert!(after == before, "{verb} left {:?}", after.1);
    }
    assert_eq!(agent.run(&["file_history"]).ok()["changes"], json!([]));
}

#[test]
fn a_folder_moves_to_another_disk_and_back() {
    let mut rig = Rig::start();
    let downloads = with_small_disk(&mut rig, "Downloads");
    rig.desktop.write("work/d/deep/a", "a");
    std::os::unix::fs::symlink("deep/a", rig.desktop.path("work/d/link")).unwrap();
    let before = tree(rig.desktop.path("work"));
    rig.desktop.owner(&["share", "work"]);
    let moved = rig
        .agent
        .call("move_file", json!({ "from": "~/work/d", "to": "~/Downloads/" }))
        .ok();
    assert_eq!((tree(&downloads), names_in(rig.desktop.path("work"))), (before.clone(), vec![]));
    rig.agent.call("file_undo", json!({ "id": moved["id"] })).ok();
    assert_eq!((tree(rig.desktop.path("work")), names_in(downloads)), (before, vec![]));
}

#[test]
fn with_the_journals_disk_full_changes_are_refused_while_status_deny_and_pause_work() {
    let mut rig = Rig::granting("private");
    let state = with_small_disk(&mut rig, ".adom");
    rig.desktop.env.push(("ADOM_HOME", state.display().to_string()));
    let Rig { agent, desktop, .. } = &rig;
    desktop.write("Downloads/f", "old");
    let waiting = agent
        .begin("shell_execute", crate::support::command("touch ran"))
        .asked();
    assert!(std::fs::write(state.join("filler"), vec![1; 16 << 20]).is_err());

    let write = || agent.call("write_file", json!({ "path": "~/Downloads/f", "content": "new" }));
    write().fails("disk_full");
    assert_eq!(read(desktop.path("Downloads/f")), "old");
    assert_eq!(agent.call("read_file", json!({ "path": "~/Downloads/f" })).ok()["content"], "old");
    agent.run(&["status"]).ok();
    desktop.answer(&["deny"]);
    waiting.finish().fails("denied");
    desktop.owner(&["pause"]);
    write().fails("paused");

    std::fs::remove_file(state.join("filler")).unwrap();
    desktop.owner(&["resume"]);
    write().ok();
}
