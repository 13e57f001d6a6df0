//! Copying files and folders between the machines with `send_files` and `pull_file`.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::time::{Duration, SystemTime};

use adom_e2e::{Rig, names_in, read, sha256, stdout_of, write};
use serde_json::json;

use crate::support::{set_mode, set_modified};

#[test]
fn files_go_both_ways_with_their_content_mode_and_time() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let modified = SystemTime::UNIX_EPOCH + Duration::new(1_600_000_000, 123_456_789);
    // A byte-order mark, a CRLF, a NUL and a byte that is not UTF-8.
    let awkward_bytes = b"\xef\xbb\xbf\r\n\0\xff";
    let original = write(agent.path("Büro plan.sh"), awkward_bytes);
    set_mode(&original, 0o750);
    set_modified(&original, modified);
    write(agent.path("empty"), "");

    // A file can be given as an object or as a plain path.
    let args = json!({ "files": [{ "path": original }, "empty"], "destinationFolder": "kicad/in" });
    let sent = agent.call("send_files", args).ok();

    let folder = desktop.path("Downloads/kicad/in");
    assert_eq!(sent["savedToDir"], json!(folder));
    assert_eq!(
        sent["destinationPaths"],
        json!([folder.join("Büro plan.sh"), folder.join("empty")])
    );

    let args = json!({ "filePaths": sent["destinationPaths"], "saveTo": "back" });
    let pulled = agent.call("pull_file", args).ok();

    let copy = agent.path("back/Büro plan.sh");
    let expected_entry = json!({
        "name": "Büro plan.sh",
        "path": copy,
        "size": awkward_bytes.len(),
        "sha256": sha256(&original),
        "chunks": 1,
    });
    assert_eq!(pulled["files"][0], expected_entry);
    assert_eq!(names_in(agent.path("back")), ["Büro plan.sh", "empty"]);
    assert_eq!(sha256(&copy), sha256(&original));
    let metadata = copy.metadata().unwrap();
    assert_eq!(metadata.permissions().mode() & 0o7777, 0o750);
    assert_eq!(metadata.modified().unwrap(), modified);
}

#[test]
fn getting_only_some_files_is_a_failure_that_lists_what_came_and_what_did_not() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/there", "x");
    stdout_of(Command::new("mkfifo").arg(desktop.path("Downloads/pipe")));

    let paths = ["~/Downloads/missing", "~/Downloads/there", "~/Downloads/pipe"];
    let reply = agent
        .call("pull_file", json!({ "filePaths": paths }))
        .fails("not_found");

    // With no `saveTo`, the file lands in the agent's temp folder.
    assert_eq!(reply.column("files", "path"), [agent.path("tmp/there").to_str().unwrap()]);
    assert_eq!(reply.column("errors", "errorCode"), ["not_found", "not_a_file"]);
}

#[test]
fn a_missing_source_or_an_impossible_destination_is_refused() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/there", "x");
    write(agent.path("here"), "x");

    let missing_source = agent.call("send_files", json!({ "path": "missing" }));
    missing_source.fails("not_found").error_contains("this machine");

    let out_of_downloads = json!({ "path": "here", "destinationFolder": "../.ssh" });
    agent.call("send_files", out_of_downloads).fails("invalid_args");

    let file_as_folder = json!({ "path": "~/Downloads/there", "saveTo": "here" });
    agent.call("pull_file", file_as_folder).fails("io_error");
}

#[test]
fn a_pulled_file_cannot_land_outside_its_folder_through_a_link() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/folder/file", "pulled");
    desktop.write("Downloads/file", "pulled");
    let outside = write(agent.path("elsewhere/file"), "untouched");
    std::fs::create_dir(agent.path("out")).unwrap();
    symlink("../elsewhere", agent.path("out/folder")).unwrap();
    symlink("../elsewhere/file", agent.path("out/file")).unwrap();

    let args = json!({ "filePaths": ["~/Downloads/folder", "~/Downloads/file"], "saveTo": "out" });
    let reply = agent.call("pull_file", args);

    // The pull refuses to write into the linked folder. It replaces the link `out/file`, and not
    // the file that the link leads to.
    assert_eq!(reply["success"], false);
    assert_eq!(read(outside), "untouched");
    assert_eq!(read(agent.path("out/file")), "pulled");
}

#[test]
fn two_files_of_one_name_never_overwrite_each_other() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let lower_case = write(agent.path("a/x.txt"), "a");
    let upper_case = write(agent.path("b/X.txt"), "b");

    agent
        .call("send_files", json!({ "filePaths": [lower_case, upper_case] }))
        .ok();
    assert_eq!(desktop.read("Downloads/x.txt"), "a");
    assert_eq!(desktop.read("Downloads/X (2).txt"), "b");

    desktop.write("Downloads/c/x.txt", "c");
    let paths = ["~/Downloads/x.txt", "~/Downloads/c/x.txt"];
    agent
        .call("pull_file", json!({ "filePaths": paths, "saveTo": "out" }))
        .ok();
    assert_eq!(read(agent.path("out/x.txt")), "a");
    assert_eq!(read(agent.path("out/x (2).txt")), "c");
}

#[test]
fn a_folder_travels_whole_except_for_its_private_files() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for name in ["a", "deep/er/b", ".env", ".git/config", ".git/HEAD"] {
        write(agent.path("project").join(name), name);
    }
    std::fs::create_dir(agent.path("project/empty")).unwrap();
    let mut send_args = json!({ "path": "project/" });
    let mut pull_args = json!({ "path": "~/Downloads/project", "saveTo": "out" });

    let sent = agent.call("send_files", send_args.clone()).fails("needs_approval");
    assert_eq!(sent.column("skipped", "path"), ["project/.env", "project/.git"]);
    assert_eq!(sent["files"][0]["fileCount"], 2);
    assert_eq!(names_in(desktop.path("Downloads/project")), ["a", "deep", "empty"]);

    desktop.write("Downloads/project/deep/.secret/key", "secret");
    let pulled = agent.call("pull_file", pull_args.clone()).fails("needs_approval");
    assert_eq!(pulled.column("skipped", "path"), ["project/deep/.secret"]);
    assert_eq!(read(agent.path("out/project/deep/er/b")), "deep/er/b");
    assert_eq!(names_in(agent.path("out/project/deep")), ["er"]);
    assert!(agent.path("out/project/empty").is_dir());
    assert!(desktop.prompts().is_empty());

    // Both calls succeed once they exclude the private files.
    send_args["exclude"] = json!([".env", ".git/"]);
    agent.call("send_files", send_args).ok();
    pull_args["exclude"] = json!(".secret");
    agent.call("pull_file", pull_args).ok();
}

#[test]
fn a_pull_that_replaces_a_file_can_be_undone_by_its_id_or_by_the_path() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/f", "the owner's");
    let local_file = agent.path("out/f");
    let pull = || {
        agent
            .call("pull_file", json!({ "path": "~/Downloads/f", "saveTo": "out" }))
            .ok()
    };

    let replaced_nothing = pull();
    assert!(replaced_nothing["id"].is_null());

    write(&local_file, "mine");
    let replaced = pull();
    assert_eq!(read(&local_file), "the owner's");
    agent.call("file_undo", json!({ "id": replaced["id"] })).ok();
    assert_eq!(read(&local_file), "mine");

    pull();
    assert_eq!(read(&local_file), "the owner's");
    agent.call("file_undo", json!({ "localPath": "out/f" })).ok();
    assert_eq!(read(&local_file), "mine");
}
