//! Synchronizing a real git repository, with git itself to check the result.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use adom_e2e::{Rig, read, stdout_of, write};
use serde_json::json;

use crate::files::sync_pair::{Direction, SyncPair};
use crate::support::{mode_of, set_mode};

/// Runs git in a folder, without the real user's settings, and returns what it prints.
fn git(folder: &Path, args: &[&str]) -> String {
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    stdout_of(command.args(args))
}

/// Lists how the destination differs from the source's last commit, ignored files included.
fn differences_from_commit(pair: &SyncPair) -> String {
    let git_dir = format!("--git-dir={}", pair.source.join(".git").display());
    git(&pair.destination, &[&git_dir, "--work-tree=.", "status", "--short", "--ignored"])
}

/// Makes a repository that tracks ignored files, links and modes, and has untracked files too.
fn create_repository(folder: &Path) {
    write(folder.join(".gitignore"), "*.a\nvendor/\n");
    for name in [
        "libphy.a",
        "vendor/sdk/blob.bin",
        "vendor/LICENSE",
        "ver.h",
        "run.sh",
        ".clang-format",
        "private/notes",
    ] {
        write(folder.join(name), name);
    }
    set_mode(folder.join("run.sh"), 0o755);
    set_mode(folder.join("private"), 0o700);

    let outside = write(folder.with_file_name("outside"), "not part of it");
    symlink("ver.h", folder.join("link.h")).unwrap();
    symlink("vendor/sdk", folder.join("sdk")).unwrap();
    symlink(outside, folder.join("out")).unwrap();

    git(folder, &["init", "-q"]);
    git(folder, &["add", "--force", "."]);
    git(folder, &["commit", "-qm", "All of it"]);

    write(folder.join("built.a"), "");
    write(folder.join("vendor/cache"), "");
}

#[test]
fn all_that_git_tracks_arrives_as_git_has_it() {
    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        let SyncPair { source, destination, .. } = &pair;
        create_repository(source);

        pair.sync(json!({})).ok();
        assert_eq!(differences_from_commit(&pair), "");
        assert_eq!(mode_of(destination.join("private")), 0o700);

        let repeated = pair.sync(json!({ "delete": true })).ok();
        assert_eq!(repeated["copied"], 0);

        // Changes to `libphy.a` and `blob.bin` must arrive too, although both match `.gitignore`
        // and the destination has no git index to say that they are tracked.
        write(source.join("libphy.a"), "a newer blob");
        git(source, &["rm", "-q", "vendor/sdk/blob.bin"]);
        set_mode(source.join("run.sh"), 0o600);
        std::fs::remove_file(source.join("link.h")).unwrap();
        symlink("run.sh", source.join("link.h")).unwrap();
        git(source, &["commit", "-qam", "Some changes"]);

        let updated = pair.sync(json!({ "delete": true })).ok();
        assert_eq!(differences_from_commit(&pair), "");
        assert_eq!(updated["copied"], 2);
        assert_eq!(mode_of(destination.join("run.sh")), 0o600);
    }
}

#[test]
fn a_part_of_a_repository_and_a_linked_worktree_carry_their_tracked_files_too() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let push = |from: &str, to: &str| {
        agent.call("sync_dir", json!({ "direction": "push", "localPath": from, "path": to }))
    };
    let repository = agent.path("repository");
    write(repository.join("firmware/.gitignore"), "*.a\n");
    write(repository.join("firmware/libphy.a"), "blob");
    // The index uses the least common of git's formats.
    git(&repository, &["init", "-q", "--object-format=sha256"]);
    git(&repository, &["add", "--force", "."]);
    git(&repository, &["commit", "-qm", "All of it"]);
    git(&repository, &["update-index", "--index-version=4", "--split-index"]);
    git(&repository, &["worktree", "add", "-q", "../worktree"]);

    push("repository/firmware", "~/Downloads/part").ok();
    assert_eq!(desktop.read("Downloads/part/libphy.a"), "blob");

    push("worktree", "~/Downloads/whole").ok();
    assert_eq!(desktop.read("Downloads/whole/firmware/libphy.a"), "blob");

    // Without the index the sync would leave tracked files out, so it fails.
    write(repository.join(".git/index"), "damaged");
    let reply = push("repository/firmware", "~/Downloads/third");
    reply.fails("io_error").error_contains("index is damaged");
}

#[test]
fn an_edit_of_a_tracked_file_comes_back_from_a_copy_that_has_no_index() {
    for direction in Direction::BOTH {
        let pair = SyncPair::start(direction);
        let SyncPair { source, destination, .. } = &pair;
        // All three files are both ignored and tracked.
        write(source.join(".gitignore"), "sdkconfig\nvendor/\n");
        for name in ["sdkconfig", "vendor/lib.a", "vendor/lib.h"] {
            write(source.join(name), "first");
        }
        git(source, &["init", "-q"]);
        git(source, &["add", "--force", "."]);
        pair.sync(json!({})).ok();

        for name in ["sdkconfig", "vendor/lib.h", "vendor/untracked"] {
            write(destination.join(name), "their edit");
        }
        let reply = pair.sync_back(json!({ "delete": true })).ok();
        assert_eq!(reply["changed"], json!(["sdkconfig", "vendor/lib.h"]));
        assert_eq!(read(source.join("sdkconfig")), "their edit");

        write(source.join("vendor/lib.a"), "a newer blob");
        pair.sync(json!({})).ok();
        assert_eq!(read(destination.join("vendor/lib.a")), "a newer blob");
    }
}
