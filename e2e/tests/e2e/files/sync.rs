//! The `sync_dir` verb, which makes a folder on one machine like a folder on the other.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use adom_e2e::{Rig, names_in, read, stdout_of, tree, write, write_large};
use serde_json::json;

use super::sync_pair::{Direction, SyncPair};
use crate::support::{batch_step, set_modified, unix_time};

/// Writes a file with a fixed time, as unpacking a reproducible archive does.
fn write_with_fixed_time(path: &Path, content: &str) {
    write(path, content);
    set_modified(path, unix_time(0));
}

#[test]
fn a_missing_source_is_an_error_and_not_an_empty_folder() {
    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        std::fs::remove_dir(&pair.source).unwrap();

        pair.sync(json!({ "delete": true })).fails("not_found");

        assert!(!pair.destination.exists());
    }
}

#[test]
fn only_what_differs_is_copied_and_nothing_is_deleted_by_default() {
    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        let SyncPair { rig, source, destination, .. } = &pair;
        for name in ["a", "src/b", "src/deep/c", "build/out", "x.log", ".git/HEAD"] {
            write(source.join(name), name);
        }
        write(source.join(".gitignore"), "build/\n*.log\n");
        write_large(&source.join("large"), 8);

        let dry_run = pair.sync(json!({ "dryRun": true })).ok();
        assert_eq!(dry_run["changed"], json!([".gitignore", "a", "large", "src/b", "src/deep/c"]));
        assert!(!destination.exists());

        let first_sync = pair.sync(json!({})).ok();
        assert_eq!(first_sync["copied"], 5);

        // The large file gets a new time but keeps its content, so it must not travel again.
        let bytes_before = rig.proxy.total_bytes();
        write(source.join("a"), "A");
        set_modified(source.join("large"), SystemTime::now());
        std::fs::remove_dir_all(source.join("src/deep")).unwrap();
        write(destination.join("build/theirs"), "built there");
        let second_sync = pair.sync(json!({})).ok();
        assert_eq!(second_sync["copied"], 1);
        assert_eq!(second_sync["unchanged"], 3, ".gitignore, large and src/b");
        // `extra` counts what only the destination has and is not ignored: `src/deep` and its file.
        assert_eq!(second_sync["extra"], 2);
        assert!(rig.proxy.total_bytes() - bytes_before < 100_000);
        assert!(destination.join("src/deep/c").exists());

        // `delete` removes what the source lacks, but spares what is ignored.
        std::fs::remove_file(source.join("src/b")).unwrap();
        write(source.join("src/b/now a folder"), "");
        let third_sync = pair.sync(json!({ "delete": true })).ok();
        assert_eq!(third_sync["deleted"], 3, "src/b, src/deep and src/deep/c");
        let names: Vec<_> = tree(destination).into_keys().collect();
        assert_eq!(names, [".gitignore", "a", "build/theirs", "large", "src/b/now a folder"]);
        assert_eq!(read(destination.join("a")), "A");
    }
}

#[test]
fn a_push_is_undone_as_one_and_a_pull_spares_the_local_copy_of_a_private_file() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let push = |options| agent.call("sync_dir", Direction::Push.sync_args(options));
    let pull = |options| agent.call("sync_dir", Direction::Pull.sync_args(options));
    for name in ["kept", "replaced", "deleted/a", ".env"] {
        desktop.write(&format!("Downloads/p/{name}"), "the owner's");
    }
    write(agent.path("p/kept"), "the owner's");
    for name in ["replaced", "new/b", ".env"] {
        write(agent.path("p").join(name), "mine");
    }
    let downloads_before = tree(desktop.path("Downloads"));

    // `.env` is private, so the push skips it and fails. It still copies the rest.
    let pushed = push(json!({ "delete": true })).fails("needs_approval");
    assert_eq!(pushed.column("skipped", "path"), [".env"]);
    assert_eq!(names_in(desktop.path("Downloads/p")), [".env", "kept", "new", "replaced"]);

    agent.call("file_undo", json!({ "id": pushed["id"] })).ok();
    assert_eq!(tree(desktop.path("Downloads")), downloads_before);

    pull(json!({ "delete": true }))
        .fails("needs_approval")
        .error_contains("exclude");
    pull(json!({ "delete": true, "exclude": ".env" })).ok();
    assert_eq!(names_in(agent.path("p")), [".env", "deleted", "kept", "replaced"]);
    assert_eq!(read(agent.path("p/.env")), "mine");
}

#[test]
fn a_sync_in_a_batch_sees_what_the_steps_before_it_did() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/p/owners", "new");
    let sync_step = |direction: &str, path: &str, local_path: &str| {
        let args = json!({
            "direction": direction,
            "path": path,
            "localPath": local_path,
            "delete": true,
        });
        batch_step("sync_dir", args)
    };
    // The agent's folder `p` exists only after the first step.
    let steps = [
        sync_step("pull", "~/Downloads/p", "p"),
        sync_step("push", "~/Downloads/p", "p"),
        sync_step("push", "~/Downloads/q", "p"),
        sync_step("push", "~/Downloads/q", "missing"),
    ];

    let reply = agent.call("batch", json!({ "calls": steps }));

    assert_eq!(reply.column("results", "errorCode"), ["null", "null", "null", "not_found"]);
    assert_eq!(desktop.read("Downloads/p/owners"), "new");
    assert_eq!(desktop.read("Downloads/q/owners"), "new");
}

#[test]
fn a_pull_into_the_agents_home_leaves_its_state_folder_alone() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/p/a", "a");
    write(agent.path("stale"), "mine");
    let token_before = agent.api_token();

    let args = Direction::Pull.sync_args(json!({ "localPath": "~", "delete": true }));
    let pulled = agent.call("sync_dir", args).ok();
    assert_eq!(names_in(agent.path("")), [".adom", "a"]);
    assert_eq!(agent.api_token(), token_before);

    agent.call("file_undo", json!({ "id": pulled["id"] })).ok();
    assert_eq!(read(agent.path("stale")), "mine");
}

#[test]
fn a_file_that_cannot_be_copied_fails_the_call_until_it_is_excluded_or_granted() {
    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        let SyncPair { rig, source, destination, .. } = &pair;
        write(source.join("main.c"), "code");
        write(source.join(".vscode/tasks.json"), "tasks");
        stdout_of(Command::new("mkfifo").arg(source.join("pipe")));

        let mut skipped = pair.sync(json!({ "dryRun": true })).ok().column("skipped", "path");
        skipped.sort();
        assert_eq!(skipped, [".vscode/tasks.json", "pipe"]);

        // The call fails, but it copies the rest.
        assert_eq!(pair.sync(json!({}))["success"], false);
        assert_eq!(read(destination.join("main.c")), "code");

        // With one of the two files excluded, the call fails for the other.
        pair.sync(json!({ "exclude": ".vscode/" })).fails("not_a_file");
        let without_pipe = pair.sync(json!({ "exclude": "pipe" }));
        without_pipe.fails("needs_approval").error_contains("request_access");

        let access = json!({ "folders": ["~/Downloads/p/.vscode"], "reason": "Share the tasks." });
        let request = rig.agent.begin("request_access", access);
        rig.desktop.answer(&["approve"]);
        request.finish().ok();
        pair.sync(json!({ "exclude": "pipe" })).ok();
        assert_eq!(read(destination.join(".vscode/tasks.json")), "tasks");
    }
}

#[test]
fn a_file_that_one_sync_spared_as_ignored_is_spared_after_its_ignore_rule_is_replaced() {
    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        let SyncPair { source, destination, .. } = &pair;
        write(source.join("a"), "a");
        write(source.join("replaced/.gitignore"), "*.o\n");
        for folder in [destination.join("own"), destination.join("replaced")] {
            write(folder.join(".gitignore"), "local.cfg\n");
            write(folder.join("local.cfg"), "mine");
        }
        write(destination.join("stale"), "");

        // The first sync overwrites the rule that ignores `replaced/local.cfg`. The later ones must
        // still spare that file.
        for _ in 0..3 {
            pair.sync(json!({ "delete": true })).ok();

            assert_eq!(names_in(destination), ["a", "own", "replaced"]);
            assert_eq!(names_in(destination.join("own")), [".gitignore", "local.cfg"]);
            assert_eq!(read(destination.join("replaced/local.cfg")), "mine");
            assert_eq!(read(destination.join("replaced/.gitignore")), "*.o\n");
        }
    }
}

#[test]
fn new_content_with_the_old_size_and_time_arrives() {
    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        write_with_fixed_time(&pair.destination.join("version"), "1.0");

        for version in ["1.1", "1.2"] {
            write_with_fixed_time(&pair.source.join("version"), version);
            pair.sync(json!({})).ok();

            assert_eq!(read(pair.destination.join("version")), version);
        }
    }
}

#[test]
fn a_link_whose_target_differs_only_by_a_slash_is_changed() {
    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        let link = pair.source.join("link");

        for target in ["lib/", "lib"] {
            symlink(target, &link).unwrap();
            pair.sync(json!({})).ok();

            let copied_target = pair.destination.join("link").read_link().unwrap();
            assert_eq!(copied_target.as_os_str(), target);
            std::fs::remove_file(&link).unwrap();
        }
    }
}
