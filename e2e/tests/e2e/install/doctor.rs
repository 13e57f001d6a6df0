//! Being told what is wrong, and the fix.

use adom_e2e::{Agent, Desktop, Reply, Rig, wait_until};
use serde_json::{Value, json};

/// The check of that name, which must have that result.
#[track_caller]
fn check(report: &Reply, name: &str, result: &str) -> Value {
    let checks = report["checks"].as_array().unwrap();
    assert!(
        checks
            .iter()
            .all(|check| (check["result"] == "ok") == check["fix"].is_null()),
        "{report:?}"
    );
    let found = checks
        .iter()
        .find(|check| check["check"] == name && check["result"] == result);
    found.unwrap_or_else(|| panic!("{report:?}")).clone()
}

#[track_caller]
fn fails(agent: &Agent, name: &str, fix: &str) {
    let report = agent.run(&["doctor"]);
    assert!(
        check(&report, name, "failed")["fix"].as_str().unwrap().contains(fix)
            && report["success"] == false,
        "{report:?}"
    );
}

#[test]
fn it_gives_the_next_step_from_nothing_to_a_working_desktop_and_back() {
    let mut agent = Agent::idle();
    fails(&agent, "relay", "serve --supervise");
    agent.start_relay();
    fails(&agent, "link", "setup_desktop");

    let mut desktop = Desktop::joining("laptop", &agent.code());
    agent.wait_for("laptop");
    let report = agent.run(&["doctor"]).ok();
    assert_eq!(check(&report, "version", "ok")["desktop"], "laptop");
    assert!(
        check(&report, "windows", "warning")["fix"]
            .as_str()
            .unwrap()
            .contains("--virtual-display")
    );

    desktop.owner(&["pause"]);
    fails(&agent, "pause", "adom-bridge resume");
    desktop.kill();
    wait_until("the link to drop", || agent.connected().is_empty());
    fails(&agent, "link", "start adom-bridge");
}

#[test]
fn a_paused_bridges_fix_works_as_written() {
    let Rig { agent, desktop, .. } = &Rig::with_hello_rust();
    desktop.owner(&["grant", "app:hello-rust"]);
    agent.call("bridge_pause", json!({ "name": "hello-rust" })).ok();
    let paused = check(&agent.run(&["doctor"]), "bridge hello-rust", "warning");
    let fix = paused["fix"].as_str().unwrap().replace('\'', "");
    agent.run(&fix.splitn(3, ' ').skip(1).collect::<Vec<_>>()).ok();
    check(&agent.run(&["doctor"]).ok(), "bridge hello-rust", "ok");
}
