//! Modes, owners, access control lists and extended attributes are kept and obeyed.

use std::path::Path;
use std::process::Command;

use adom_e2e::{Rig, executable, names_in, read, stdout_of, system_program, tree, write};
use serde_json::json;

use crate::files::properties::{Properties, inode_of};
use crate::files::sync_pair::Direction;
use crate::support::{mode_of, set_mode, tree_of, wait_until_reachable};

/// Changes the access control list of a file or folder.
fn setfacl(args: &[&str], path: &Path) {
    stdout_of(Command::new("setfacl").args(args).arg(path));
}

/// Gives a file an extended attribute, an access list and, if the tests run as root, another owner.
fn add_unusual_properties(path: &Path) {
    // The attribute's name and value are arbitrary, and so are the user and group ids.
    xattr::set(path, "user.tag", b"red").unwrap();
    setfacl(&["--modify", "u:55:rw"], path);
    if adom_os::is_root() {
        std::os::unix::fs::chown(path, Some(1234), Some(4321)).unwrap();
    }
}

/// Restarts the daemon as a user who must obey modes, even if the tests run as root.
fn restart_without_privileges(rig: &mut Rig) {
    let ordinary_user = ["--map-user=1000", "--map-group=1000"];
    let mut unshare = rig.desktop.program(system_program("unshare"), &ordinary_user);
    unshare
        .arg(executable("adom-bridge"))
        .args(rig.desktop.daemon_flags());

    rig.desktop.kill();
    rig.desktop.start_with_command(unshare);
    wait_until_reachable(&rig.agent);
}

#[test]
fn every_way_to_change_a_file_keeps_its_properties_and_so_does_its_undo() {
    let rig = Rig::granting("private");
    let file = rig.desktop.write("Downloads/p/f", "original");
    add_unusual_properties(&file);
    // New files in the folder inherit this entry, so a careless replacement would gain it.
    setfacl(&["--default", "--modify", "u:66:r"], &rig.desktop.path("Downloads/p"));
    // A sent file brings its own mode, so the replacement is given the original's mode.
    let replacement = write(rig.agent.path("p/f"), "changed");
    set_mode(replacement, mode_of(&file));

    assert_changes_keep_properties(&rig, &file, &[&file]);

    let second_name = rig.desktop.path("Downloads/twin");
    std::fs::hard_link(&file, &second_name).unwrap();
    assert_changes_keep_properties(&rig, &file, &[&file, &second_name]);
    assert_eq!(inode_of(&file), inode_of(&second_name));
}

/// Changes `file` with each verb, and undoes each change.
///
/// `all_names` are the file's hard links, including `file`. A change must show in each of them.
fn assert_changes_keep_properties(rig: &Rig, file: &Path, all_names: &[&Path]) {
    let original = Properties::of(file);
    let undo = |verb: &str, id| {
        rig.agent.call("file_undo", json!({ "id": id })).ok();
        assert_eq!(read(file), "original");
        assert_eq!(Properties::of(file), original, "the undo of {verb}");
    };

    for (verb, args) in [
        ("edit_file", json!({ "path": file, "old": "original", "new": "changed" })),
        ("write_file", json!({ "path": file, "content": "changed" })),
        ("send_files", json!({ "path": "p" })),
        ("sync_dir", Direction::Push.sync_args(json!({ "overwrite": true }))),
    ] {
        let changed = rig.agent.call(verb, args).ok();

        for name in all_names {
            assert_eq!(read(name), "changed", "{verb}");
        }
        assert_eq!(Properties::of(file), original, "{verb}");
        undo(verb, changed["id"].clone());
    }

    let deleted = rig.agent.call("delete_file", json!({ "path": file })).ok();
    undo("delete_file", deleted["id"].clone());
}

#[test]
fn a_folder_keeps_its_properties_when_it_is_deleted_or_moved_to_another_disk() {
    let Rig { agent, desktop, .. } = &Rig::granting("private");
    let folder = desktop.path("Downloads/folder");
    let file = write(folder.join("file"), "content");
    std::fs::hard_link(&file, folder.join("twin")).unwrap();
    setfacl(&["--modify", "u:55:rwx"], &file);
    setfacl(&["--modify", "u:55:rwx"], &folder);
    // The 2 is the set-group-id bit, which must be kept too.
    set_mode(&folder, 0o2750);
    let original_folder = Properties::of(&folder);
    let original_file = Properties::of(&file);

    agent
        .call("delete_file", json!({ "path": folder, "recursive": true }))
        .ok();
    agent.call("file_undo", json!({ "path": folder })).ok();
    assert_eq!(Properties::of(&folder), original_folder);
    assert_eq!(Properties::of(&file), original_file);

    let other_disk = tempfile::tempdir_in("/dev/shm").unwrap();
    let moved = other_disk.path().join("moved");
    agent.call("move_file", json!({ "from": folder, "to": moved })).ok();
    assert!(names_in(desktop.path("Downloads")).is_empty());
    let moved_file = moved.join("file");
    for (path, original) in [(&moved, &original_folder), (&moved_file, &original_file)] {
        let copy = Properties::of(path);
        assert_eq!(copy.mode, original.mode);
        assert_eq!(copy.attributes, original.attributes);
    }

    agent.call("file_undo", json!({ "path": moved })).ok();
    assert_eq!(Properties::of(&folder), original_folder);
    assert_eq!(Properties::of(&file), original_file);
    assert!(names_in(other_disk.path()).is_empty());
}

#[test]
fn a_read_only_folder_is_synced_into_and_edited_in_but_never_half_deleted() {
    let mut rig = Rig::start();
    restart_without_privileges(&mut rig);
    let Rig { agent, desktop, .. } = &rig;
    let project = desktop.path("Downloads/p");
    let push = || agent.call("sync_dir", Direction::Push.sync_args(json!({})));
    write(agent.path("p/locked/a"), "1");
    write(agent.path("p/z"), "1");
    set_mode(agent.path("p/locked"), 0o555);

    push().ok();
    write(agent.path("p/locked/a"), "22");
    push().ok();
    assert_eq!(mode_of(project.join("locked")), 0o555);

    let edit = json!({ "path": project.join("locked/a"), "old": "22", "new": "333" });
    agent.call("edit_file", edit).ok();
    let all_files = tree_of(&[("locked/a", "333"), ("z", "1")]);
    assert_eq!(tree(&project), all_files);

    let deleted = agent.call("delete_file", json!({ "path": "~/Downloads/p", "recursive": true }));
    deleted.fails("permission_denied");
    assert_eq!(tree(&project), all_files);

    // This undoes the edit and the two pushes.
    for _ in 0..3 {
        agent.call("file_undo", json!({ "path": "~/Downloads/p" })).ok();
    }
    assert!(names_in(desktop.path("Downloads")).is_empty());

    // The agent's temporary home could not be removed otherwise.
    set_mode(agent.path("p/locked"), 0o755);
}
