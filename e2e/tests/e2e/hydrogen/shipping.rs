//! `hd_ship`, which pulls a commit, builds it, launches it, and verifies that it is what runs.
//!
//! A failure's `failedAt` names the stage at which it stopped.

use adom_e2e::{Reply, is_alive};
use serde_json::{Value, json};

use super::repository::{CLONE, Repository};

#[test]
fn a_push_is_built_launched_and_verified_and_never_overwrites_the_owners_work() {
    let repository = Repository::start(&[]);
    a_missing_or_malformed_hash_is_refused(&repository);
    nothing_is_launched_before_a_build(&repository);

    let first_commit = repository.push("README", "one");
    a_commit_is_shipped(&repository, &first_commit);
    let first_pids = repository.call("hd_status", json!({})).ok()["pids"].clone();

    let second_commit = repository.push("README", "two");
    a_commit_that_is_not_the_newest_is_refused(&repository, &first_commit);
    the_owners_edits_and_commits_are_kept(&repository, &second_commit, &first_pids);
    a_clone_on_another_branch_is_left_alone(&repository, &second_commit);

    a_stale_executable_is_noticed_and_rebuilt(&repository, &second_commit);
    let first_pid = first_pids[0].as_u64().unwrap() as u32;
    assert!(!is_alive(first_pid), "the application that was shipped first still runs");

    a_crash_at_launch_is_reported(&repository, &second_commit);
    a_compile_error_is_reported(&repository);
    a_failure_to_clean_is_reported(&repository);
}

fn a_missing_or_malformed_hash_is_refused(repository: &Repository) {
    for args in [json!({}), json!({ "expectSha": "--hard" })] {
        let refused = repository.call("hd_ship", args).fails("invalid_args");
        assert_eq!(refused["failedAt"], "args");
    }
}

fn nothing_is_launched_before_a_build(repository: &Repository) {
    let refused = repository.call("hd_launch", json!({})).fails("binary_missing");

    assert_eq!(refused["launched"], false);
}

fn a_commit_is_shipped(repository: &Repository, commit: &str) {
    let abbreviation = commit[..8].to_uppercase();

    let shipped = ship(repository, &abbreviation).ok();

    assert_eq!(shipped["builtSha"], commit);
    assert_eq!(shipped["compiled"], true);
    assert!(commit.starts_with(&shipped.text("runningSha")));
    let log = repository.call("hd_log", json!({})).ok();
    assert_eq!(log["lines"], json!(["The stand-in is up."]));
}

fn a_commit_that_is_not_the_newest_is_refused(repository: &Repository, old_commit: &str) {
    let refused = ship(repository, old_commit).fails("sha_mismatch");

    assert_eq!(refused["failedAt"], "git");
}

/// `pids` are the processes of the running application, which a refused call must not restart.
fn the_owners_edits_and_commits_are_kept(repository: &Repository, commit: &str, pids: &Value) {
    let desktop = &repository.rig.desktop;
    let readme = format!("{CLONE}/README");

    desktop.write(&readme, "mine");
    let refused = ship(repository, commit)
        .fails("local_work")
        .error_contains("uncommitted");
    assert_eq!(refused["failedAt"], "git");

    repository.git(CLONE, &["commit", "--quiet", "--all", "--message", "mine"]);
    ship(repository, commit)
        .fails("local_work")
        .error_contains("origin/main lacks");

    assert_eq!(desktop.read(&readme), "mine");
    let status = repository.call("hd_status", json!({}));
    assert_eq!(status["pids"], *pids, "the running application is left alone");

    // This drops the owner's commit, so that the later steps can ship.
    repository.git(CLONE, &["reset", "--quiet", "--hard", "HEAD~"]);
}

fn a_clone_on_another_branch_is_left_alone(repository: &Repository, commit: &str) {
    repository.git(CLONE, &["checkout", "--quiet", "--detach"]);

    ship(repository, commit)
        .fails("local_work")
        .error_contains("other than main");

    repository.git(CLONE, &["checkout", "--quiet", "main"]);
}

/// Ships a commit that changes no source, for which Cargo keeps the previous executable.
fn a_stale_executable_is_noticed_and_rebuilt(repository: &Repository, commit: &str) {
    let stale = ship(repository, commit).fails("sha_mismatch").error_contains("clean");
    assert_eq!(stale["failedAt"], "verify");
    assert_eq!(stale["compiled"], false);

    repository
        .call("hd_ship", json!({ "expectSha": commit, "clean": true }))
        .ok();
}

fn a_crash_at_launch_is_reported(repository: &Repository, commit: &str) {
    // The stand-in exits as it starts if this file exists.
    repository.rig.desktop.write(".config/adom-hydrogen/crash", "");

    let crashed = ship(repository, commit).fails("launch_failed");

    assert_eq!(crashed["failedAt"], "launch");
    assert!(crashed["lastLines"].to_string().contains("told to crash"));
}

fn a_compile_error_is_reported(repository: &Repository) {
    let commit = repository.push("src-tauri/src/main.rs", "fn main() { nothing }");

    let failed = ship(repository, &commit).fails("build_failed");

    assert_eq!(failed["failedAt"], "build");
    assert!(failed["lastLines"].to_string().contains("cannot find value"));
    repository.call("hd_restart", json!({})).fails("build_failed");
}

fn a_failure_to_clean_is_reported(repository: &Repository) {
    // Cargo cannot even clean a package whose manifest is broken.
    let commit = repository.push("src-tauri/Cargo.toml", "[");

    let failed = repository.call("hd_ship", json!({ "expectSha": commit, "clean": true }));

    assert_eq!(failed["failedAt"], "clean");
}

#[track_caller]
fn ship(repository: &Repository, commit: &str) -> Reply {
    repository.call("hd_ship", json!({ "expectSha": commit }))
}
