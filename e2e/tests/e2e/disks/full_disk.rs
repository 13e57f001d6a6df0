//! File verbs on a separate disk, which may be full: a call that fails leaves nothing half done.

use std::os::unix::fs::symlink;

use adom_e2e::{Rig, names_in, tree, write, write_large};
use serde_json::json;

use super::small_disk::SmallDisk;
use crate::support::{MIB, tree_of};

#[test]
fn a_send_that_fills_the_disk_leaves_the_old_file_whole_and_delivers_what_fits() {
    let mut rig = Rig::start();
    let downloads = SmallDisk::mount(&mut rig, "Downloads");
    write(downloads.path.join("large"), "old");
    // The disk holds 8 MiB, and this file is 16.
    write_large(&rig.agent.path("large"), 16);
    write(rig.agent.path("small"), "fits");

    let reply = rig
        .agent
        .call("send_files", json!({ "filePaths": ["large", "small"] }));

    assert_eq!(reply.fails("disk_full").column("files", "name"), ["small"]);
    assert_eq!(tree(&downloads.path), tree_of(&[("large", "old"), ("small", "fits")]));
}

#[test]
fn a_call_that_meets_a_full_disk_leaves_everything_as_it_was() {
    let mut rig = Rig::granting("private");
    let disk = SmallDisk::mount(&mut rig, "Downloads");
    let Rig { agent, desktop, .. } = &rig;
    let downloads = &disk.path;
    let work = &desktop.path("work");

    // The filler takes 7 MiB of the disk's 8, which leaves just under one free.
    write_large(&downloads.join("filler"), 7);
    write(downloads.join("kept"), "old");
    let linked = write(downloads.join("linked"), "old");
    std::fs::hard_link(linked, downloads.join("twin")).unwrap();
    write(work.join("folder/small"), "fits");
    write_large(&work.join("folder/large"), 2);
    let too_long = "x".repeat(2 * MIB as usize);
    let too_long_file = write(agent.path("long"), &too_long);
    // Overwriting a hard-linked file takes two copies of the new content: a temporary file, and
    // then the file itself. The disk has room for only one copy of this text.
    let fits_once = "x".repeat(700 * 1024);

    let names_before = names_in(downloads);
    let downloads_before = tree(downloads);
    let work_before = tree(work);
    let kept = "~/Downloads/kept";
    for (verb, args) in [
        ("move_file", json!({ "from": "~/work/folder/large", "to": kept, "overwrite": true })),
        ("move_file", json!({ "from": "~/work/folder", "to": "~/Downloads/new/folder" })),
        ("send_files", json!({ "path": too_long_file, "destinationFolder": "new" })),
        ("write_file", json!({ "path": "~/Downloads/new/file", "content": too_long })),
        ("write_file", json!({ "path": kept, "content": too_long, "append": true })),
        ("write_file", json!({ "path": "~/Downloads/linked", "content": fits_once })),
    ] {
        // Some of these arguments are too long for a command line.
        write(agent.path("args.json"), args.to_string());
        agent.run(&[verb, "@args.json"]).fails("disk_full");

        assert_eq!(names_in(downloads), names_before, "{verb}");
        assert!(tree(downloads) == downloads_before, "{verb} changed the full disk");
        assert!(tree(work) == work_before, "{verb} changed its source");
    }
    assert_eq!(agent.run(&["file_history"]).ok()["changes"], json!([]));
}

#[test]
fn a_folder_moves_to_another_disk_and_an_undo_brings_it_back() {
    let mut rig = Rig::start();
    let downloads = SmallDisk::mount(&mut rig, "Downloads");
    let Rig { agent, desktop, .. } = &rig;
    let work = desktop.path("work");
    write(work.join("d/deep/a"), "a");
    symlink("deep/a", work.join("d/link")).unwrap();
    let original = tree(&work);
    desktop.owner(&["share", "work"]);

    let moved = agent
        .call("move_file", json!({ "from": "~/work/d", "to": "~/Downloads/" }))
        .ok();
    assert_eq!(tree(&downloads.path), original);
    assert!(names_in(&work).is_empty());

    agent.call("file_undo", json!({ "id": moved["id"] })).ok();
    assert_eq!(tree(&work), original);
    assert!(names_in(&downloads.path).is_empty());
}
