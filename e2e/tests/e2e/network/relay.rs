//! Starting, supervising and stopping a relay on the agent's machine.

use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use adom_e2e::{
    Agent, Desktop, PendingCall, Reply, executable, http, is_alive, read, signal, wait_until,
};
use serde_json::json;

use crate::support::{as_pid, as_port, assert_contains, server_config};

/// Starts a supervised relay that will tell the desktop named "Owner" about its restarts.
///
/// The CLI's output is piped, so this would hang if the relay kept the pipe open. `3>&1` gives the
/// CLI one more copy of that pipe, which the relay must also close.
fn serve_through_a_pipe(agent: &Agent) -> Reply {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#""$0" serve --supervise --owner Owner 2>&1 3>&1 | cat"#]);
    shell.arg(executable("adom-desktop")).stdin(Stdio::null());

    // The shell gets exactly the environment that the agent's CLI has.
    let cli = agent.cli(&[]);
    shell.env_clear();
    for (name, value) in cli.get_envs() {
        shell.env(name, value.unwrap());
    }
    PendingCall::start(&mut shell).finish()
}

#[test]
fn a_supervised_relay_holds_no_pipe_restarts_and_stops() {
    let agent = Agent::without_relay();
    let started = serve_through_a_pipe(&agent).ok();
    let relay_pid = as_pid(&started["pid"]);
    let watchdog_pid = as_pid(&started["watchdogPid"]);
    let api_port = as_port(&started["httpPort"]);

    let second_start = agent.run(&["serve", "--supervise"]).ok();
    assert_eq!(second_start["alreadyRunning"], true);

    let code = agent
        .call("setup_desktop", json!({ "reusable": true }))
        .ok()
        .text("pairing_code");
    // Names are compared without regard to case, so this is the desktop named "Owner".
    let owners_desktop = Desktop::start_paired("owner", &code);
    let other_desktop = Desktop::start_paired("other", &code);
    wait_until("both desktops", || agent.connected().len() == 2);

    // Both desktops reconnect after a crash, and only the owner's is told about it.
    signal(relay_pid, "KILL");
    owners_desktop.wait_for_log("the relay was restarted after it ended (signal: 9");
    wait_until("the other desktop", || other_desktop.log().matches("Connected to").count() == 2);
    assert!(!other_desktop.log().contains("restarted"));
    assert_contains(&read(agent.path(".adom/relay/relay.log")), "restarting");
    let health = http(api_port, "/health", &[], None).json;
    assert_eq!(health["ok"], true);

    assert_eq!(agent.run(&["serve", "--stop"]).ok()["stopped"], true);
    wait_until("the watchdog to end", || !is_alive(watchdog_pid));
    wait_until("the port to close", || TcpStream::connect(("127.0.0.1", api_port)).is_err());
    assert_eq!(agent.run(&["serve", "--stop"]).ok()["stopped"], false);
}

#[test]
fn agents_setting_up_at_once_share_one_relay() {
    let agent = Agent::without_relay();

    let mut calls = Vec::new();
    for _ in 0..5 {
        calls.push(agent.begin("setup_desktop", json!({})));
    }
    let first_reply = calls.remove(0).finish().ok();
    for call in calls {
        let reply = call.finish().ok();
        assert_eq!(reply["server_config"]["url"], first_reply["server_config"]["url"]);
    }

    // The JSON form pairs a desktop as well as the code does.
    let _desktop = Desktop::start_paired("laptop", &first_reply["server_config"].to_string());
    agent.wait_for("laptop");
}

#[test]
fn the_relays_public_address_is_remembered_as_a_websocket_url() {
    let agent = Agent::without_relay();
    agent.run(&["setup_desktop"]).ok();

    agent
        .call("setup_desktop", json!({ "url": "https://box.example/proxy/8765/" }))
        .ok();

    assert_eq!(server_config(&agent)["url"], "wss://box.example/proxy/8765/");
}

#[test]
fn a_second_relay_starts_only_when_forced_and_stops_without_the_first() {
    let agent = Agent::with_relay();

    let not_forced = agent.run(&["serve"]).ok();
    assert_eq!(not_forced["httpPort"], agent.api_port());

    let forced = agent.run(&["serve", "--supervise", "--force-bind"]).ok();
    assert_ne!(forced["httpPort"], agent.api_port());

    let mut stop_second = agent.cli(&["serve", "--stop"]);
    stop_second.env("ADOM_HTTP_PORT", forced["httpPort"].to_string());
    PendingCall::start(&mut stop_second).finish().ok();
    agent.run(&["targets"]).ok();
}

#[test]
fn a_relay_whose_port_is_taken_names_the_setting_to_change() {
    let agent = Agent::with_relay();
    let other_program = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken_port = other_program.local_addr().unwrap().port();

    let mut serve = agent.cli(&["serve", "--supervise", "--force-bind"]);
    serve.env("ADOM_WS_PORT", taken_port.to_string());
    let reply = PendingCall::start(&mut serve).finish();

    reply.fails("relay_start_failed").error_contains("ADOM_WS_PORT");
}
