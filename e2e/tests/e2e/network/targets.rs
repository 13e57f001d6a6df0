//! Choosing among several desktops on one relay.

use adom_e2e::{Agent, Desktop, PendingCall, Reply, Rig, read, wait_until};
use serde_json::json;

/// A relay with two desktops connected, which are named "Büro Mac" and "vm".
struct TwoDesktops {
    mac: Desktop,
    vm: Desktop,
    agent: Agent,
}

impl TwoDesktops {
    /// Starts all three, and waits until both desktops have connected.
    fn start() -> Self {
        let agent = Agent::with_relay();
        let mac = Desktop::start_paired("Büro Mac", &agent.code());
        let vm = Desktop::start_paired("vm", &agent.code());
        wait_until("both desktops", || agent.connected() == ["Büro Mac", "vm"]);
        Self { mac, vm, agent }
    }
}

/// Runs the CLI with `ADOM_TARGET` set to `target`.
fn run_with_default_target(agent: &Agent, target: &str, args: &[&str]) -> Reply {
    let mut cli = agent.cli(args);
    cli.env("ADOM_TARGET", target);
    PendingCall::start(&mut cli).finish()
}

#[test]
fn with_no_desktop_a_call_fails_and_status_lists_none() {
    let agent = Agent::with_relay();

    let ping = agent.run(&["ping"]).fails("no_desktop");
    let status = agent.run(&["status"]).ok();

    assert_eq!(ping["status"], "busy");
    assert_eq!(status["clients"], json!([]));
}

#[test]
fn a_call_goes_to_the_named_desktop_and_never_to_a_guess() {
    let TwoDesktops { agent, .. } = &TwoDesktops::start();

    let unnamed = agent.run(&["ping"]).fails("ambiguous_target");
    assert_eq!(unnamed["error"], "ambiguous_target");
    assert_eq!(unnamed["connected"], json!(["Büro Mac", "vm"]));

    let unknown = agent.run(&["--target", "pc", "ping"]).fails("target_not_found");
    assert_eq!(unknown["requested"], "pc");

    let in_other_case = agent.run(&["ping", "--target", "BÜRO mac"]).ok();
    assert_eq!(in_other_case["name"], "Büro Mac");

    let by_variable = run_with_default_target(agent, "vm", &["ping"]);
    assert_eq!(by_variable["name"], "vm");

    let flag_over_variable = run_with_default_target(agent, "pc", &["--target", "vm", "ping"]);
    assert_eq!(flag_over_variable["name"], "vm");

    // While both desktops reconnect, the first to return is not mistaken for the only desktop.
    agent.run(&["kick_all"]).ok();
    agent.run(&["ping"]).fails("ambiguous_target");
}

#[test]
fn a_call_to_all_desktops_reports_and_saves_each_ones_result_apart() {
    let TwoDesktops { agent, mac, vm } = &TwoDesktops::start();

    vm.owner(&["grant", "execute"]);
    let reply = agent.run(&["--target", "all", "shell_execute", r#"{"command":"echo hi"}"#]);
    assert_eq!(reply["summary"], json!({ "total": 2, "ok": 1, "failed": 1 }));
    assert_eq!(reply["results"]["vm"]["stdout"], "hi\n");
    assert_eq!(reply["results"]["Büro Mac"]["errorCode"], "reason_required");

    mac.write("Downloads/log", "mac");
    vm.write("Downloads/log", "vm");
    let args = r#"{"path":"~/Downloads/log","saveTo":"out"}"#;
    agent.run(&["--target", "all", "pull_file", args]).ok();
    assert_eq!(read(agent.path("out/Büro Mac/log")), "mac");
    assert_eq!(read(agent.path("out/vm/log")), "vm");
}

#[test]
fn a_kicked_desktop_comes_back() {
    let Rig { agent, proxy, .. } = &Rig::start();

    let reply = agent.run(&["kick_all"]).ok();
    assert_eq!(reply["kicked"], 1);

    agent.wait_for("laptop");
    // The desktop has connected once at its start, and once after the kick.
    assert_eq!(proxy.accepted(), 2);
    assert_eq!(agent.run(&["ping"]).ok()["echo"], "pong");
}
