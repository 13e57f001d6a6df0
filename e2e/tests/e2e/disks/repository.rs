//! Synchronizing a real git repository, which git itself then judges.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Reply, Rig, names_in, printed, read, write};
use serde_json::{Value, json};

/// A sync in one direction, with nothing granted.
pub struct Pair {
    pub rig: Rig,
    pub source: PathBuf,
    pub destination: PathBuf,
    direction: &'static str,
}

impl Pair {
    pub fn each_way() -> impl Iterator<Item = Self> {
        ["push", "pull"].into_iter().map(|direction| {
            let rig = Rig::start();
            let mut source = rig.agent.path("p");
            let mut destination = rig.desktop.path("Downloads/p");
            if direction == "pull" {
                std::mem::swap(&mut source, &mut destination);
            }
            std::fs::create_dir(&source).unwrap();
            Self { rig, source, destination, direction }
        })
    }

    #[track_caller]
    pub fn sync(&self, args: Value) -> Reply {
        self.sync_as(self.direction, args)
    }

    #[track_caller]
    pub fn sync_back(&self, args: Value) -> Reply {
        self.sync_as(if self.direction == "push" { "pull" } else { "push" }, args)
    }

    #[track_caller]
    fn sync_as(&self, direction: &str, mut args: Value) -> Reply {
        args["direction"] = direction.into();
        args["path"] = "~/Downloads/p".into();
        args["localPath"] = "p".into();
        self.rig.agent.call("sync_dir", args)
    }
}

fn git(folder: &Path, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    printed(
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(args),
    )
}

fn set_mode(path: &Path, mode: u32) {
    std::fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn mode_of(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn all_that_git_tracks_arrives_as_git_has_it() {
    for pair in Pair::each_way() {
        let Pair { source, destination, .. } = &pair;
        write(source.join(".gitignore"), "*.a\nvendor/\n");
        for name in [
            "libphy.a",
            "vendor/sdk/blob.bin",
            "vendor/LICENSE",
            "ver.h",
            "run.sh",
            ".clang-format",
            "private/notes",
        ] {
            write(source.join(name), name);
        }
        set_mode(&source.join("run.sh"), 0o755);
        set_mode(&source.join("private"), 0o700);
        let outside = write(source.with_file_name("outside"), "not part of it");
        for (link, target) in
            [("link.h", Path::new("ver.h")), ("sdk", "vendor/sdk".as_ref()), ("out", &outside)]
        {
            symlink(target, source.join(link)).unwrap();
        }
        git(source, &["init", "-q"]);
        git(source, &["add", "--force", "."]);
        git(source, &["commit", "-qm", "All of it"]);
        for untracked in ["built.a", "vendor/cache"] {
            write(source.join(untracked), "");
        }

        let git_folder = format!("--git-dir={}", source.join(".git").display());
        let differences =
            || git(destination, &[&git_folder, "--work-tree=.", "status", "--short", "--ignored"]);
        pair.sync(json!({})).ok();
        assert_eq!(differences(), "");
        assert_eq!(mode_of(&destination.join("private")), 0o700);
        assert_eq!(pair.sync(json!({ "delete": true })).ok()["copied"], 0);

        // The destination has no index, so by its own rules it ignores these.
        write(source.join("libphy.a"), "a newer blob");
        git(source, &["rm", "-q", "vendor/sdk/blob.bin"]);
        set_mode(&source.join("run.sh"), 0o600);
        std::fs::remove_file(source.join("link.h")).unwrap();
        symlink("run.sh", source.join("link.h")).unwrap();
        git(source, &["commit", "-qam", "Some changes"]);
        let synced = pair.sync(json!({ "delete": true })).ok();
        assert_eq!(differences(), "");
        assert_eq!((&synced["copied"], mode_of(&destination.join("run.sh"))), (&json!(2), 0o600));
    }
}

#[test]
fn a_part_of_a_repository_and_a_linked_worktree_carry_their_tracked_files_too() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let repository = agent.path("repository");
    write(repository.join("firmware/.gitignore"), "*.a\n");
    write(repository.join("firmware/libphy.a"), "blob");
    git(&repository, &["init", "-q", "--object-format=sha256"]);
    git(&repository, &["add", "--force", "."]);
    git(&repository, &["commit", "-qm", "All of it"]);
    git(&repository, &["update-index", "--index-version=4", "--split-index"]);
    git(&repository, &["worktree", "add", "-q", "../worktree"]);
    let push = |folder: &str, to: &str| {
        agent.call(
            "sync_dir",
            json!({ "direction": "push", "localPath": folder, "path": format!("~/Downloads/{to}") }),
        )
    };
    push("repository/firmware", "part").ok();
    push("worktree", "whole").ok();
    for name in ["Downloads/part/libphy.a", "Downloads/whole/firmware/libphy.a"] {
        assert_eq!(desktop.read(name), "blob");
    }

    write(repository.join(".git/index"), "damaged");
    push("repository/firmware", "third")
        .fails("io_error")
        .says("index is damaged");
}

#[test]
fn what_cannot_travel_fails_the_call_until_it_is_excluded_or_granted() {
    for pair in Pair::each_way() {
        let Pair { rig, source, destination, .. } = &pair;
        for name in ["main.c", ".vscode/tasks.json"] {
            write(source.join(name), name);
        }
        printed(Command::new("mkfifo").arg(source.join("pipe")));
        let mut skipped = pair.sync(json!({ "dryRun": true })).ok().column("skipped", "path");
        skipped.sort();
        assert_eq!(skipped, [".vscode/tasks.json", "pipe"]);
        assert_eq!(pair.sync(json!({}))["success"], false);
        assert_eq!(read(destination.join("main.c")), "main.c");

        pair.sync(json!({ "exclude": ".vscode/" })).fails("not_a_file");
        pair.sync(json!({ "exclude": "pipe" }))
            .fails("needs_approval")
            .says("request_access");
        let asking =
            json!({ "folders": ["~/Downloads/p/.vscode"], "reason": "Share the build tasks." });
        let request = rig.agent.begin("request_access", asking);
        rig.desktop.answer(&["approve"]);
        request.finish().ok();
        pair.sync(json!({ "exclude": "pipe" })).ok();
        assert_eq!(read(destination.join(".vscode/tasks.json")), ".vscode/tasks.json");
    }
}

#[test]
fn a_later_sync_spares_what_an_earlier_one_spared_whatever_became_of_the_rules() {
    for pair in Pair::each_way() {
        let Pair { source, destination, .. } = &pair;
        write(source.join("a"), "a");
        write(source.join("replaced/.gitignore"), "*.o\n");
        for folder in ["own", "replaced"] {
            write(destination.join(folder).join(".gitignore"), "local.cfg\n");
            write(destination.join(folder).join("local.cfg"), "mine");
        }
        write(destination.join("stale"), "");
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
fn an_edit_of_a_tracked_file_comes_back_from_a_copy_that_has_no_index() {
    for pair in Pair::each_way() {
        let Pair { source, destination, .. } = &pair;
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
        assert_eq!(
            pair.sync_back(json!({ "delete": true })).ok()["changed"],
            json!(["sdkconfig", "vendor/lib.h"])
        );
        assert_eq!(read(source.join("sdkconfig")), "their edit");

        write(source.join("vendor/lib.a"), "a newer blob");
        pair.sync(json!({})).ok();
        assert_eq!(read(destination.join("vendor/lib.a")), "a newer blob");
    }
}

#[test]
fn new_content_with_the_old_size_and_time_arrives() {
    let unpack = |path: PathBuf, content: &str| {
        let file = std::fs::File::open(write(path, content)).unwrap();
        file.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    };
    for pair in Pair::each_way() {
        unpack(pair.destination.join("version"), "1.0");
        for version in ["1.1", "1.2"] {
            unpack(pair.source.join("version"), version);
            pair.sync(json!({})).ok();
            assert_eq!(read(pair.destination.join("version")), version);
        }
    }
}

#[test]
fn a_link_that_differs_only_by_a_slash_is_changed() {
    for pair in Pair::each_way() {
        for target in ["lib/", "lib"] {
            let _ = std::fs::remove_file(pair.source.join("link"));
            symlink(target, pair.source.join("link")).unwrap();
            pair.sync(json!({})).ok();
            assert_eq!(pair.destination.join("link").read_link().unwrap().as_os_str(), target);
        }
    }
}
