//! The owner's browser shows a site that listens only on the agent's own localhost.
//!
//! The agent has a network namespace of its own here, so the relay is the only route to the site.

use adom_e2e::{Agent, Desktop, Site, executable, read, wait_until};
use serde_json::json;

#[test]
fn the_agents_localhost_is_reached_from_another_network_namespace_until_the_session_closes() {
    let mut agent = Agent::without_relay();
    agent.move_to_own_network();
    agent.start_relay();
    let site = Site::shop_with_python(agent.program("/usr/bin/python3".as_ref()));
    assert!(!is_listening_in_this_namespace(site.port));
    let _desktop = start_desktop_connected_by_pipe(&agent);
    let url = format!("http://localhost:{}/socket", site.port);

    a_page_and_its_websocket_load(&agent, &url);
    the_site_is_reached_after_the_relay_restarts(&mut agent, &url);
    closing_the_session_withdraws_its_access(&agent, &url);
    a_caller_that_bypasses_the_cli_has_no_access(&agent, &url);
}

fn a_page_and_its_websocket_load(agent: &Agent, url: &str) {
    let opened = agent
        .call("browser_open_window", json!({ "from": "agent", "url": url }))
        .ok();

    assert_eq!(opened["url"], url);
    // The page shows the first message that its WebSocket gets.
    agent.call("browser_wait_for", json!({ "text": "hot reloaded" })).ok();
}

fn the_site_is_reached_after_the_relay_restarts(agent: &mut Agent, url: &str) {
    agent.kill_relay();
    agent.start_relay();

    wait_until("the page to load again", || {
        let loaded = agent.call("browser_navigate", json!({ "url": url }));
        loaded["httpStatus"] == 200
    });
}

fn closing_the_session_withdraws_its_access(agent: &Agent, url: &str) {
    // In this file the relay lists the sessions that may reach its loopback. This test's session is
    // named "default".
    let allowed_sessions = agent.path(".adom/relay/loopback.json");
    assert!(read(&allowed_sessions).contains("default"));

    let calls = json!([
        { "verb": "browser_navigate", "args": { "url": url } },
        { "verb": "browser_close_window" },
    ]);
    agent.call("batch", json!({ "calls": calls })).ok();

    assert!(!read(&allowed_sessions).contains("default"));
}

/// Opens a window through the relay's HTTP API. Only the CLI tells the relay to allow a session.
fn a_caller_that_bypasses_the_cli_has_no_access(agent: &Agent, url: &str) {
    let call = json!({ "command": "browser_open_window", "args": { "from": "agent", "url": url } });
    let mut curl = agent.program("curl".as_ref());
    curl.arg("--silent");
    curl.args(["--header", &format!("Authorization: Bearer {}", agent.api_token())]);
    curl.args(["--data", &call.to_string()]);
    curl.arg(format!("127.0.0.1:{}/command", agent.api_port()));

    let output = curl.output().unwrap();

    let reply = String::from_utf8(output.stdout).unwrap();
    assert!(reply.contains("navigation_failed"), "{reply}");
}

/// Starts a desktop that reaches the relay by running the agent's CLI, as it would through `ssh`.
fn start_desktop_connected_by_pipe(agent: &Agent) -> Desktop {
    // This command is `nsenter`, its flags and then the CLI, so it enters the agent's network.
    let cli = agent.cli(&[]);
    let mut words = vec![cli.get_program().to_str().unwrap()];
    for argument in cli.get_args() {
        words.push(argument.to_str().unwrap());
    }
    let cli_line = words.join(" ");
    assert!(cli_line.ends_with(executable("adom-desktop").to_str().unwrap()));
    let via = format!("env ADOM_HOME={} {cli_line}", agent.path(".adom").display());

    let mut desktop = Desktop::new("laptop");
    desktop.owner(&["connect", "--name", "box", "--via", &via]);
    desktop.start(&[]);
    agent.wait_for("laptop");
    desktop
}

/// Says whether anything listens at `127.0.0.1:port` in the namespace of the test and the desktop.
fn is_listening_in_this_namespace(port: u16) -> bool {
    // The kernel lists each socket in hex, and writes 127.0.0.1 with its bytes reversed.
    let own_address = format!("0100007F:{port:04X}");
    let no_peer = "00000000:0000";
    let listening_state = "0A";
    let listener = format!("{own_address} {no_peer} {listening_state}");
    let sockets = std::fs::read_to_string("/proc/net/tcp").unwrap();
    sockets.contains(&listener)
}
