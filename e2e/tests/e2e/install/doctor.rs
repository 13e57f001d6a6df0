//! `adom-desktop doctor`, which says what is wrong and how to fix it.

use adom_e2e::{Agent, Desktop, Reply, Rig, wait_until};
use serde_json::{Value, json};

/// Returns the check called `name` from a report, where it must have the given `result`.
///
/// It also asserts what holds for every report: an ok check has no fix, and any other has one.
#[track_caller]
fn expect_check<'a>(report: &'a Reply, name: &str, result: &str) -> &'a Value {
    let checks = report["checks"].as_array().unwrap();
    for check in checks {
        let is_ok = check["result"] == "ok";
        let has_fix = !check["fix"].is_null();
        assert_eq!(has_fix, !is_ok, "{report:?}");
    }

    let found = checks
        .iter()
        .find(|check| check["check"] == name && check["result"] == result);
    found.unwrap_or_else(|| panic!("no check {name} is {result} in {report:?}"))
}

/// Returns the fix that a check proposes.
#[track_caller]
fn fix_of(check: &Value) -> &str {
    check["fix"].as_str().unwrap()
}

/// Runs `doctor`, and asserts that the check `name` fails and that its fix contains `expected_fix`.
#[track_caller]
fn assert_doctor_fails(agent: &Agent, name: &str, expected_fix: &str) {
    let report = agent.run(&["doctor"]);

    let check = expect_check(&report, name, "failed");
    assert!(fix_of(check).contains(expected_fix), "{report:?}");
    assert_eq!(report["success"], false, "{report:?}");
}

#[test]
fn doctor_gives_the_next_step_from_nothing_to_a_working_desktop_and_back() {
    let mut agent = Agent::without_relay();
    assert_doctor_fails(&agent, "relay", "serve --supervise");

    agent.start_relay();
    assert_doctor_fails(&agent, "link", "setup_desktop");

    // A desktop with no screen works, and earns only a warning.
    let mut desktop = Desktop::start_paired("laptop", &agent.code());
    agent.wait_for("laptop");
    let report = agent.run(&["doctor"]).ok();
    let version_check = expect_check(&report, "version", "ok");
    assert_eq!(version_check["desktop"], "laptop");
    let windows_check = expect_check(&report, "windows", "warning");
    assert!(fix_of(windows_check).contains("--virtual-display"));

    desktop.owner(&["pause"]);
    assert_doctor_fails(&agent, "pause", "adom-bridge resume");

    desktop.kill();
    wait_until("the link to drop", || agent.connected().is_empty());
    assert_doctor_fails(&agent, "link", "start adom-bridge");
}

#[test]
fn a_paused_bridges_fix_works_as_written() {
    let Rig { agent, desktop, .. } = &Rig::with_hello_rust();
    desktop.owner(&["grant", "app:hello-rust"]);
    agent.call("bridge_pause", json!({ "name": "hello-rust" })).ok();
    let report = agent.run(&["doctor"]);
    let check = expect_check(&report, "bridge hello-rust", "warning");

    // The fix is a command line of the form `adom-desktop <verb> '<arguments>'`.
    let command_line = fix_of(check).replace('\'', "");
    let (_program, verb_and_args) = command_line.split_once(' ').unwrap();
    let (verb, args) = verb_and_args.split_once(' ').unwrap();
    agent.run(&[verb, args]).ok();

    let report = agent.run(&["doctor"]).ok();
    expect_check(&report, "bridge hello-rust", "ok");
}
