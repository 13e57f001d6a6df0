//! A file that is written to stays the file that it was.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Command;

use adom_e2e::{Rig, executable, names_in, printed, read, system_program, tree, wait_until, write};
use serde_json::json;

/// All that a file has besides its content and its time.
#[derive(Debug, PartialEq)]
struct Properties {
    mode: u32,
    user: u32,
    group: u32,
    links: u64,
    attributes: Vec<(std::ffi::OsString, Option<Vec<u8>>)>,
}

fn properties(path: &Path) -> Properties {
    let found = path.metadata().unwrap();
    let mut attributes: Vec<_> = xattr::list(path)
        .unwrap()
        .map(|name| (name.clone(), xattr::get(path, name).unwrap()))
        .collect();
    attributes.sort();
    Properties {
        mode: found.mode(),
        user: found.uid(),
        group: found.gid(),
        links: found.nlink(),
        attributes,
    }
}

/// Gives a file or folder a tag and an access list and, where the tests may, another owner.
fn decorate(path: &Path) {
    xattr::set(path, "user.tag", b"red").unwrap();
    printed(Command::new("setfacl").args(["-m", "u:55:rw"]).arg(path));
    if adom_os::is_root() {
        std::os::unix::fs::chown(path, Some(1234), Some(4321)).unwrap();
    }
}

#[test]
fn a_program_that_has_a_log_open_loses_no_line_to_an_append_or_an_edit() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let path = desktop.write("Downloads/run.log", "");
    let mut program = File::options().append(true).open(&path).unwrap();
    program.write_all(b"one\n").unwrap();
    let appended = agent
        .call("write_file", json!({ "path": path, "content": "agent\n", "append": true }))
        .ok();
    program.write_all(b"two\n").unwrap();
    agent
        .call("file_undo", json!({ "id": appended["id"] }))
        .fails("file_changed");
    agent
        .call("edit_file", json!({ "path": path, "old": "agent", "new": "edited" }))
        .ok();
    program.write_all(b"three\n").unwrap();
    assert_eq!(read(&path), "one\nedited\ntwo\nthree\n");

    agent
        .call("write_file", json!({ "path": path, "content": "again\n", "append": true }))
        .ok();
    let undone = agent.call("file_undo", json!({ "path": path })).ok();
    assert_eq!(read(&path), "one\nedited\ntwo\nthree\n");
    agent.call("file_undo", json!({ "id": undone["id"] })).ok();
    program.write_all(b"four\n").unwrap();
    assert_eq!(read(&path), "one\nedited\ntwo\nthree\nagain\nfour\n");
}

#[test]
fn every_way_to_change_a_file_keeps_its_properties_and_so_does_its_undo() {
    let Rig { agent, desktop, .. } = &Rig::granting("private");
    write(agent.path("p/f"), "changed");
    let path = desktop.path("Downloads/p/f");
    let twin = desktop.path("Downloads/twin");
    desktop.write("Downloads/p/f", "original");
    decorate(&path);
    // What is sent brings its own mode, which here is the one that the file has.
    std::fs::set_permissions(agent.path("p/f"), path.metadata().unwrap().permissions()).unwrap();
    // A new file would get this, and the old one does not have it.
    printed(
        Command::new("setfacl")
            .args(["-d", "-m", "u:66:r"])
            .arg(desktop.path("Downloads/p")),
    );

    for is_hard_linked in [false, true] {
        if is_hard_linked {
            std::fs::hard_link(&path, &twin).unwrap();
        }
        let before = properties(&path);
        for (verb, args) in [
            ("edit_file", json!({ "path": path, "old": "original", "new": "changed" })),
            ("write_file", json!({ "path": path, "content": "changed" })),
            ("send_files", json!({ "path": "p" })),
            (
                "sync_dir",
                json!({ "direction": "push", "path": "~/Downloads/p", "localPath": "p", "overwrite": true }),
            ),
            ("delete_file", json!({ "path": path })),
        ] {
            let id = agent.call(verb, args).ok()["id"].clone();
            if verb != "delete_file" {
                assert_eq!(read(&path), "changed");
                assert_eq!(read(&twin), if is_hard_linked { "changed" } else { "" });
                assert_eq!(properties(&path), before, "{verb}");
            }
            agent.call("file_undo", json!({ "id": id })).ok();
            assert_eq!(read(&path), "original");
            assert_eq!(properties(&path), before, "the undo of {verb}");
        }
    }
    assert_eq!(path.metadata().unwrap().ino(), twin.metadata().unwrap().ino());
}

#[test]
fn a_folder_keeps_its_properties_when_it_is_deleted_or_moved_to_another_disk() {
    let Rig { agent, desktop, .. } = &Rig::granting("private");
    let other_disk = tempfile::tempdir_in("/dev/shm").unwrap();
    let folder = desktop.path("Downloads/folder");
    let file = desktop.write("Downloads/folder/file", "content");
    std::fs::hard_link(&file, folder.join("twin")).unwrap();
    for path in [&file, &folder] {
        printed(Command::new("setfacl").args(["-m", "u:55:rwx"]).arg(path));
    }
    std::fs::set_permissions(&folder, Permissions::from_mode(0o2750)).unwrap();
    let before = [properties(&folder), properties(&file)];

    agent
        .call("delete_file", json!({ "path": folder, "recursive": true }))
        .ok();
    agent.call("file_undo", json!({ "path": folder })).ok();
    assert_eq!([properties(&folder), properties(&file)], before);

    let moved = other_disk.path().join("moved");
    agent.call("move_file", json!({ "from": folder, "to": moved })).ok();
    assert!(names_in(desktop.path("Downloads")).is_empty());
    for (path, expected) in [(&moved, &before[0]), (&moved.join("file"), &before[1])] {
        let found = properties(path);
        assert_eq!((found.mode, found.attributes), (expected.mode, expected.attributes.clone()));
    }
    agent.call("file_undo", json!({ "path": moved })).ok();
    assert_eq!([properties(&folder), properties(&file)], before);
    assert!(names_in(other_disk.path()).is_empty());
}

#[test]
fn a_name_that_is_not_utf8_is_listed_in_a_form_that_every_verb_takes() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let latin1 = OsStr::from_bytes(b"caf\xe9");
    let file = write(desktop.path("Downloads/old").join(latin1).join(latin1), "noir");
    let listed = agent
        .call("list_dir", json!({ "path": "~/Downloads/old", "depth": 2 }))
        .ok();
    let name = &listed.column("entries", "name")[1];
    assert_eq!(name, "caf\u{fffd}E9/caf\u{fffd}E9");
    let path = format!("~/Downloads/old/{name}");

    let found = agent
        .call("search_files", json!({ "path": "~/Downloads/old", "pattern": "noir" }))
        .ok();
    assert_eq!(&found.column("matches", "path")[0], name);
    agent
        .call("edit_file", json!({ "path": path, "old": "noir", "new": "crème" }))
        .ok();
    assert_eq!(read(&file), "crème");
    agent
        .call("pull_file", json!({ "filePaths": [path, "~/Downloads/old"], "saveTo": "out" }))
        .ok();
    assert_eq!(read(agent.path("out").join(latin1)), "crème");
    agent
        .call("send_files", json!({ "path": "out/old", "destinationFolder": "back" }))
        .ok();
    assert_eq!(read(desktop.path("Downloads/back/old").join(latin1).join(latin1)), "crème");

    agent
        .call("move_file", json!({ "from": "~/Downloads/old", "to": "~/Downloads/new" }))
        .ok();
    agent
        .call("delete_file", json!({ "path": "~/Downloads/new", "recursive": true }))
        .ok();
    for path in ["~/Downloads/new", "~/Downloads/new", &path] {
        agent.call("file_undo", json!({ "path": path })).ok();
    }
    assert_eq!(read(&file), "noir");
}

/// Restarts the daemon as a user whom modes bind, even if the tests run as root.
fn without_privileges(rig: &mut Rig) {
    rig.desktop.kill();
    let bridge = executable("adom-bridge");
    let args = ["--map-user=1000", "--map-group=1000", bridge.to_str().unwrap()];
    let command = rig
        .desktop
        .program(system_program("unshare"), &[&args[..], &rig.desktop.daemon_flags()].concat());
    rig.desktop.start_as(command);
    wait_until("the desktop to return", || rig.agent.run(&["ping"])["success"] == true);
}

#[test]
fn a_read_only_folder_is_synced_into_and_edited_in_but_never_half_deleted() {
    let mut rig = Rig::start();
    without_privileges(&mut rig);
    let Rig { agent, desktop, .. } = &rig;
    let set_mode =
        |path: &Path, mode| std::fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    for name in ["p/locked/a", "p/z"] {
        write(agent.path(name), "1");
    }
    set_mode(&agent.path("p/locked"), 0o555);
    let push = || {
        agent.call(
            "sync_dir",
            json!({ "direction": "push", "path": "~/Downloads/p", "localPath": "p" }),
        )
    };
    push().ok();
    write(agent.path("p/locked/a"), "22");
    push().ok();
    let locked = desktop.path("Downloads/p/locked");
    assert_eq!(locked.metadata().unwrap().mode() & 0o777, 0o555);
    agent
        .call("edit_file", json!({ "path": locked.join("a"), "old": "22", "new": "333" }))
        .ok();

    let whole = [("locked/a".into(), "333".into()), ("z".into(), "1".into())].into();
    assert_eq!(tree(desktop.path("Downloads/p")), whole);
    agent
        .call("delete_file", json!({ "path": "~/Downloads/p", "recursive": true }))
        .fails("permission_denied");
    assert_eq!(tree(desktop.path("Downloads/p")), whole);

    for _ in 0..3 {
        agent.call("file_undo", json!({ "path": "~/Downloads/p" })).ok();
    }
    assert!(names_in(desktop.path("Downloads")).is_empty());
    set_mode(&agent.path("p/locked"), 0o755);
}

#[test]
fn two_names_of_one_file_each_get_what_was_sent_for_them_and_an_undo_joins_them_again() {
    let Rig { agent, desktop, .. } = &Rig::granting("private");
    let sync = |direction| json!({ "direction": direction, "path": "~/Downloads/p", "localPath": "p", "overwrite": true });
    let here = agent.path("p");
    let there = desktop.path("Downloads/p");
    for (verb, args, source, destination) in [
        ("send_files", json!({ "path": "p" }), &here, &there),
        ("sync_dir", sync("push"), &here, &there),
        ("sync_dir", sync("pull"), &there, &here),
    ] {
        for [first, second] in
            [["AAA", "BBBBB"], ["AAA", "old"], ["old", "BBBBB"], ["same", "same"]]
        {
            for folder in [source, destination] {
                let _ = std::fs::remove_dir_all(folder);
            }
            std::fs::hard_link(write(destination.join("a"), "old"), destination.join("b")).unwrap();
            write(source.join("a"), first);
            write(source.join("b"), second);

            let id = agent.call(verb, args.clone()).ok()["id"].clone();
            assert_eq!(tree(destination), tree(source), "{args}");
            agent.call("file_undo", json!({ "id": id })).ok();
            assert_eq!([read(destination.join("a")), read(destination.join("b"))], ["old", "old"]);
            let [a, b] = ["a", "b"].map(|name| destination.join(name).metadata().unwrap().ino());
            assert_eq!(a, b, "{args}");
        }
    }
}

#[test]
fn a_file_that_is_undone_alone_comes_back_in_its_folder_as_that_was() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let folder = desktop.path("Downloads/folder");
    for name in ["a", "b"] {
        write(folder.join(name), name);
    }
    std::fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
    let before = properties(&folder);
    agent
        .call("delete_file", json!({ "path": folder, "recursive": true }))
        .ok();
    agent.call("file_undo", json!({ "path": folder.join("a") })).ok();
    assert_eq!(names_in(&folder), ["a"]);
    assert_eq!(properties(&folder), before);
}
