use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, SystemTime};

use adom_e2e::{Rig, names_in, peak_data_mb, read, sha256, write, write_large};
use serde_json::json;

#[test]
fn files_go_both_ways_with_their_content_mode_and_time() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let time = SystemTime::UNIX_EPOCH + Duration::new(1_600_000_000, 123_456_789);
    let source = write(agent.path("Büro plan.sh"), b"\xef\xbb\xbf\r\n\0\xff");
    File::open(&source)
        .and_then(|file| {
            file.set_permissions(Permissions::from_mode(0o750))
                .and(file.set_modified(time))
        })
        .unwrap();
    write(agent.path("empty"), "");

    let sent = agent
        .call(
            "send_files",
            json!({ "files": [{ "path": source }, "empty"], "destinationFolder": "kicad/in" }),
        )
        .ok();
    let there = desktop.path("Downloads/kicad/in");
    assert_eq!(sent["savedToDir"], json!(there));
    assert_eq!(sent["destinationPaths"], json!([there.join("Büro plan.sh"), there.join("empty")]));

    let pulled = agent
        .call("pull_file", json!({ "filePaths": sent["destinationPaths"], "saveTo": "back" }))
        .ok();
    let back = agent.path("back/Büro plan.sh");
    assert_eq!(
        pulled["files"][0],
        json!({ "name": "Büro plan.sh", "path": back, "size": 7, "sha256": sha256(&source), "chunks": 1 })
    );
    let found = back.metadata().unwrap();
    assert_eq!(
        (sha256(&back), found.permissions().mode() & 0o7777, found.modified().unwrap()),
        (sha256(&source), 0o750, time)
    );
    assert_eq!(names_in(agent.path("back")), ["Büro plan.sh", "empty"]);
}

#[test]
fn a_gibibyte_cut_in_the_middle_resumes_and_verifies_in_little_memory() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();
    let hash = write_large(&desktop.path("Downloads/large"), 1024);
    proxy.hold_after(500 << 20);
    let pull = agent.begin("pull_file", json!({ "path": "~/Downloads/large", "saveTo": "out" }));
    proxy.wait_until_held();
    assert!(!agent.path("out/large").exists());
    proxy.cut();

    let pulled = pull.finish().ok();
    assert_eq!(
        (&pulled["files"][0]["sha256"], sha256(&agent.path("out/large"))),
        (&json!(hash), hash.clone())
    );
    assert!(proxy.carried() < 1060 << 20, "it started again: {} bytes", proxy.carried());
    for peak in [
        pulled.peak_memory_mb,
        peak_data_mb(desktop.pid()).unwrap(),
        peak_data_mb(agent.relay_pid()).unwrap(),
    ] {
        assert!((1..64).contains(&peak), "{peak} MB");
    }
}

#[test]
fn a_send_resumes_after_the_relay_is_killed_and_replaces_the_old_file_only_when_whole() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();
    let hash = write_large(&agent.path("large"), 64);
    desktop.write("Downloads/large", "old");
    proxy.hold_after(30 << 20);
    let send = agent.begin("send_files", json!({ "path": "large" }));
    proxy.wait_until_held();
    agent.kill_relay();
    proxy.cut();
    assert_eq!(desktop.read("Downloads/large"), "old");
    agent.start_relay();

    assert_eq!(send.finish().ok()["files"][0]["sha256"], hash);
    assert_eq!(
        (sha256(&desktop.path("Downloads/large")), names_in(desktop.path("Downloads"))),
        (hash, vec!["large".into()])
    );
    assert!(proxy.carried() < 80 << 20, "it started again: {} bytes", proxy.carried());
}

#[test]
fn a_pull_starts_over_after_a_daemon_crash() {
    let Rig { agent, desktop, proxy } = &mut Rig::start();
    let hash = write_large(&desktop.path("Downloads/large"), 32);
    proxy.hold_after(10 << 20);
    let pull = agent.begin("pull_file", json!({ "path": "~/Downloads/large", "saveTo": "out" }));
    proxy.wait_until_held();
    desktop.kill();
    proxy.cut();
    desktop.start(&[]);
    pull.finish().ok();
    assert_eq!(
        (sha256(&agent.path("out/large")), names_in(agent.path("out"))),
        (hash, vec!["large".into()])
    );
}

#[test]
fn a_file_that_changes_while_it_is_pulled_is_not_delivered() {
    let Rig { agent, desktop, proxy } = &Rig::start();
    write_large(&desktop.path("Downloads/large"), 32);
    proxy.hold_after(1 << 20);
    let pull = agent.begin("pull_file", json!({ "path": "~/Downloads/large", "saveTo": "out" }));
    proxy.wait_until_held();
    File::options()
        .write(true)
        .open(desktop.path("Downloads/large"))
        .unwrap()
        .set_len(20 << 20)
        .unwrap();
    proxy.cut();
    assert_eq!(pull.finish().fails("file_changed").column("errors", "path"), ["large"]);
    assert!(names_in(agent.path("out")).is_empty());
}

#[test]
fn getting_only_some_files_is_a_failure_that_lists_both() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/there", "x");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(desktop.path("Downloads/pipe"))
            .status()
            .unwrap()
            .success()
    );
    let paths = ["~/Downloads/missing", "~/Downloads/there", "~/Downloads/pipe"];
    let pulled = agent
        .call("pull_file", json!({ "filePaths": paths }))
        .fails("not_found");
    assert_eq!(pulled.column("files", "path"), [agent.path("tmp/there").to_str().unwrap()]);
    assert_eq!(pulled.column("errors", "errorCode"), ["not_found", "not_a_file"]);

    agent
        .call("send_files", json!({ "path": "missing" }))
        .fails("not_found")
        .says("this machine");
    agent
        .call("send_files", json!({ "path": "tmp/there", "destinationFolder": "../.ssh" }))
        .fails("invalid_args");
    agent
        .call("pull_file", json!({ "path": "~/Downloads/there", "saveTo": "tmp/there" }))
        .fails("io_error");
}

#[test]
fn a_pulled_file_cannot_land_outside_its_folder() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/folder/file", "pulled");
    desktop.write("Downloads/file", "pulled");
    write(agent.path("elsewhere/file"), "untouched");
    std::fs::create_dir(agent.path("out")).unwrap();
    symlink("../elsewhere", agent.path("out/folder")).unwrap();
    symlink("../elsewhere/file", agent.path("out/file")).unwrap();
    let pulled = agent.call(
        "pull_file",
        json!({ "filePaths": ["~/Downloads/folder", "~/Downloads/file"], "saveTo": "out" }),
    );
    assert_eq!(
        (&pulled["success"], read(agent.path("elsewhere/file")), read(agent.path("out/file"))),
        (&json!(false), "untouched".into(), "pulled".into())
    );
}

#[test]
fn two_files_of_one_name_never_overwrite_each_other() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let sources = [write(agent.path("a/x.txt"), "a"), write(agent.path("b/X.txt"), "b")];
    agent.call("send_files", json!({ "filePaths": sources })).ok();
    assert_eq!([desktop.read("Downloads/x.txt"), desktop.read("Downloads/X (2).txt")], ["a", "b"]);

    desktop.write("Downloads/c/x.txt", "c");
    agent
        .call(
            "pull_file",
            json!({ "filePaths": ["~/Downloads/x.txt", "~/Downloads/c/x.txt"], "saveTo": "out" }),
        )
        .ok();
    assert_eq!([read(agent.path("out/x.txt")), read(agent.path("out/x (2).txt"))], ["a", "c"]);
}

#[test]
fn folders_travel_whole_less_what_the_caller_may_not_touch() {
    let Rig { agent, desktop, .. } = &Rig::start();
    for name in ["a", "deep/er/b", ".env", ".git/config", ".git/HEAD"] {
        write(agent.path("project").join(name), name);
    }
    std::fs::create_dir(agent.path("project/empty")).unwrap();
    let sent = agent
        .call("send_files", json!({ "path": "project/" }))
        .fails("needs_approval");
    assert_eq!(
        (sent.column("skipped", "path"), &sent["files"][0]["fileCount"]),
        (vec!["project/.env".into(), "project/.git".into()], &json!(2))
    );
    assert_eq!(names_in(desktop.path("Downloads/project")), ["a", "deep", "empty"]);

    desktop.write("Downloads/project/deep/.secret/key", "secret");
    let pulled = agent.call("pull_file", json!({ "path": "~/Downloads/project", "saveTo": "out" }));
    assert_eq!(pulled.fails("needs_approval").column("skipped", "path"), ["project/deep/.secret"]);
    assert_eq!(
        (read(agent.path("out/project/deep/er/b")), names_in(agent.path("out/project/deep"))),
        ("deep/er/b".into(), vec!["er".into()])
    );
    assert!(agent.path("out/project/empty").is_dir() && desktop.prompts().is_empty());

    agent
        .call("send_files", json!({ "path": "project/", "exclude": [".env", ".git/"] }))
        .ok();
    agent
        .call(
            "pull_file",
            json!({ "path": "~/Downloads/project", "saveTo": "out", "exclude": ".secret" }),
        )
        .ok();
}

#[test]
fn a_log_that_grows_while_it_is_pulled_arrives_as_it_stood() {
    let Rig { agent, desktop, proxy } = &Rig::start();
    let log = desktop.path("Downloads/build.log");
    let hash = write_large(&log, 32);
    proxy.hold_after(1 << 20);
    let pull = agent.begin("pull_file", json!({ "path": log, "saveTo": "out" }));
    proxy.wait_until_held();
    File::options()
        .append(true)
        .open(&log)
        .unwrap()
        .write_all(b"one more line\n")
        .unwrap();
    proxy.cut();
    pull.finish().ok();
    assert_eq!(sha256(&agent.path("out/build.log")), hash);
}

#[test]
fn a_file_that_is_rewritten_and_longer_is_not_taken_for_a_growing_log() {
    let Rig { agent, desktop, proxy } = &Rig::start();
    let path = desktop.path("Downloads/large");
    write_large(&path, 32);
    proxy.hold_after(1 << 20);
    let pull = agent.begin("pull_file", json!({ "path": path, "saveTo": "out" }));
    proxy.wait_until_held();
    std::fs::write(&path, vec![7; 33 << 20]).unwrap();
    proxy.cut();
    pull.finish().fails("file_changed");
    assert!(names_in(agent.path("out")).is_empty());
}

#[test]
fn a_pull_keeps_the_file_that_it_replaces() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/f", "the owner's");
    let pull = || {
        agent
            .call("pull_file", json!({ "path": "~/Downloads/f", "saveTo": "out" }))
            .ok()
    };
    assert!(pull()["id"].is_null());
    for undo_by in ["id", "localPath"] {
        write(agent.path("out/f"), "mine");
        let pulled = pull();
        assert_eq!(read(agent.path("out/f")), "the owner's");
        let which = if undo_by == "id" {
            pulled["id"].clone()
        } else {
            "out/f".into()
        };
        agent.call("file_undo", json!({ undo_by: which })).ok();
        assert_eq!(read(agent.path("out/f")), "mine");
    }
}
