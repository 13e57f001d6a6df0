//! Builds of Hydrogen that run in the background, and launching what they make.

use adom_e2e::{Reply, is_alive, wait_for, wait_until, write_script};
use serde_json::{Value, json};

use super::repository::Repository;
use crate::support::{UNTIL_GO, pid_in};

#[test]
fn a_build_outlasts_its_call_is_followed_and_shown_and_ends_with_a_pause() {
    let repository = Repository::start(&["--virtual-display"]);
    install_slow_pnpm(&repository);
    repository.call("hd_build_status", json!({})).fails("no_build");

    repository.call("hd_build_frontend", json!({})).ok();
    let pnpm_pid = pid_in(&repository.rig.desktop, "pid");
    let log_offset = only_whole_lines_of_a_running_build_are_returned(&repository);
    nothing_is_launched_during_a_build(&repository);
    the_owners_pause_ends_the_build(&repository, pnpm_pid);

    let commit = repository.push("README", "one");
    a_full_build_is_shown_in_a_terminal(&repository);
    the_log_of_a_finished_build_says_so(&repository, &log_offset);

    the_application_is_launched_once_or_restarted(&repository, &commit);
    a_build_with_no_change_compiles_nothing(&repository);
    stopping_says_whether_the_application_was_running(&repository);
}

/// Installs a `pnpm` that prints a line and a half, and then waits for the file `go`.
fn install_slow_pnpm(repository: &Repository) {
    let script = format!(
        r"echo $$ > ~/pid
        printf 'bundling\nhalf'
        {UNTIL_GO}
        echo"
    );
    write_script(repository.rig.desktop.path("bin/pnpm"), &script);
}

/// Waits for pnpm's first line, and returns the offset from which to read the rest of the log.
fn only_whole_lines_of_a_running_build_are_returned(repository: &Repository) -> Value {
    let tail = wait_for("pnpm's output", || {
        let tail = repository.call("hd_build_tail", json!({}));
        // pnpm's output starts at the log's second line.
        if tail["lines"][1] == "bundling" {
            Some(tail)
        } else {
            None
        }
    });

    // The unfinished third line, "half", is held back.
    assert_eq!(tail["lines"].as_array().unwrap().len(), 2);
    assert_eq!(tail["done"], false);
    tail["newOffset"].clone()
}

fn nothing_is_launched_during_a_build(repository: &Repository) {
    let refused = repository.call("hd_launch", json!({})).fails("build_in_progress");

    assert_eq!(refused["reason"], "build_in_progress");
}

fn the_owners_pause_ends_the_build(repository: &Repository, pnpm_pid: u32) {
    let desktop = &repository.rig.desktop;

    desktop.owner(&["pause"]);
    wait_until("the build to be killed", || !is_alive(pnpm_pid));
    desktop.owner(&["resume"]);

    assert_eq!(wait_for_build(repository)["failed"], true);
}

fn a_full_build_is_shown_in_a_terminal(repository: &Repository) {
    let rig = &repository.rig;

    let started = repository
        .call("hd_build", json!({ "show": true, "lingerSecs": 0 }))
        .ok();
    assert_eq!(started["lingerSecs"], 0);
    wait_until("the terminal to open", || !rig.windows().is_empty());

    // This lets the slow `pnpm` finish.
    rig.desktop.write("go", "");
    let built = wait_for_build(repository);
    assert_eq!(built["compiledCrates"], json!(["adom-hydrogen"]));
    assert_eq!(built["exeChanged"], true);
    wait_until("the terminal to close", || rig.windows().is_empty());
}

fn the_log_of_a_finished_build_says_so(repository: &Repository, log_offset: &Value) {
    let tail = repository.call("hd_build_tail", json!({ "offset": log_offset }));
    assert_eq!(tail["done"], true);

    let log = repository.call("hd_build_log", json!({})).text("log");
    assert!(log.ends_with("BUILD_OK"));
}

fn the_application_is_launched_once_or_restarted(repository: &Repository, commit: &str) {
    let launched = repository.call("hd_launch", json!({})).ok();
    assert_eq!(launched["builtSha"], commit);

    repository.call("hd_launch", json!({})).fails("already_running");

    let restarted = repository.call("hd_restart", json!({})).ok();
    assert_eq!(restarted["killedFirst"], true);
}

fn a_build_with_no_change_compiles_nothing(repository: &Repository) {
    repository.call("hd_build_rust", json!({})).ok();

    assert_eq!(wait_for_build(repository)["relinkOnly"], true);
}

fn stopping_says_whether_the_application_was_running(repository: &Repository) {
    let first = repository.call("hd_stop", json!({})).ok();
    let second = repository.call("hd_stop", json!({})).ok();

    assert_eq!(first["wasRunning"], true);
    assert_eq!(second["wasRunning"], false);
}

/// Waits for the current build to end, and returns its final status.
#[track_caller]
fn wait_for_build(repository: &Repository) -> Reply {
    wait_for("the build to end", || {
        let status = repository.call("hd_build_status", json!({})).ok();
        if status["building"] == false {
            Some(status)
        } else {
            None
        }
    })
}
