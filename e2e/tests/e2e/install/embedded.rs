//! The daemon embedded in a parent application, Adom Hydrogen, for which a small server stands in.

use adom_e2e::{
    Agent, Desktop, GuiRig, Pairing, Rig, Site, free_port, http, stdout_of, wait_until,
};
use serde_json::{Value, json};

/// Returns the fields of `desktop_embedded_status` that say whether and how the daemon is embedded.
///
/// `source` says why the daemon is embedded in its present run. `enteredVia` says how it was first
/// embedded, which a marker file remembers from one run to the next.
fn embedding(agent: &Agent) -> Value {
    let status = agent.run(&["desktop_embedded_status"]).ok();
    json!({
        "embedded": status["embedded"],
        "source": status["source"],
        "enteredVia": status["enteredVia"],
        "markerExists": status["markerExists"],
    })
}

/// Returns what [`embedding`] gives for a daemon that is embedded.
fn embedded(source: &str, entered_via: &str) -> Value {
    json!({ "embedded": true, "source": source, "enteredVia": entered_via, "markerExists": true })
}

/// Returns what [`embedding`] gives for a daemon that has no parent.
fn standalone() -> Value {
    json!({ "embedded": false, "source": null, "enteredVia": null, "markerExists": false })
}

/// Starts a stand-in for the parent, and tells the desktop its port. Dropping it ends the parent.
fn start_parent(desktop: &Desktop) -> Site {
    let parent = Site::hydrogen();
    desktop.write_hydrogen_port(parent.port);
    parent
}

/// Waits until the daemon has found that its parent answers.
fn wait_until_parent_is_seen(agent: &Agent) {
    wait_until("the parent to be seen", || {
        let status = agent.run(&["desktop_embedded_status"]);
        status["parentAlive"] == true
    });
}

#[test]
fn each_signal_embeds_the_daemon_and_it_outlives_its_parent_unless_told_not_to() {
    let agent = Agent::with_relay();
    let mut desktop = Desktop::new("laptop");
    let parent = start_parent(&desktop);

    the_launch_flag_embeds_the_daemon(&agent, &mut desktop);
    logging_out_removes_the_session_token(&agent, &desktop);
    the_marker_file_embeds_a_restarted_daemon(&agent, &mut desktop);

    drop(parent);
    wait_until("the daemon to stand alone", || embedding(&agent) == standalone());

    a_marker_file_is_ignored_without_a_parent(&agent, &mut desktop);
    the_environment_embeds_a_daemon_that_exits_with_its_parent(&agent, &mut desktop);
}

/// Starts the daemon as its parent does, with a relay and the session token `s3` in its flags.
fn the_launch_flag_embeds_the_daemon(agent: &Agent, desktop: &mut Desktop) {
    let setup = agent.run(&["setup_desktop"]);
    let relay = &setup["server_config"];
    let token_file = desktop.write("relay-token", relay["authToken"].as_str().unwrap());

    desktop.start(&[
        "--embedded",
        "--start-hidden",
        "--relay-url",
        relay["url"].as_str().unwrap(),
        "--relay-token-file",
        token_file.to_str().unwrap(),
        "--session-token",
        "s3",
    ]);
    agent.wait_for("laptop");

    let command_line = adom_e2e::read(format!("/proc/{}/cmdline", desktop.pid()));
    assert!(command_line.ends_with("relay-token\0"), "{command_line:?}");
    assert_eq!(embedding(agent), embedded("flag", "launch-flag"));
    let relays = agent.run(&["server_list"]);
    assert_eq!(relays.column("servers", "name"), ["adom-hydrogen"]);
    agent.run(&["update_check"]).fails("managed_by_parent");
}

fn logging_out_removes_the_session_token(agent: &Agent, desktop: &Desktop) {
    assert!(desktop.read(".adom/session.json").contains("s3"));
    desktop.owner(&["grant", "execute"]);

    let first_logout = agent.run(&["desktop_logout"]).ok();
    let second_logout = agent.run(&["desktop_logout"]).ok();

    assert_eq!(first_logout["cleared"], true);
    assert_eq!(second_logout["cleared"], false);
    assert!(!desktop.path(".adom/session.json").exists());
}

fn the_marker_file_embeds_a_restarted_daemon(agent: &Agent, desktop: &mut Desktop) {
    desktop.kill();

    // A relay that comes with no token is only noted as pending, and is not dialled.
    let unused_url = format!("ws://127.0.0.1:{}", free_port());
    desktop.start(&["--relay-url", &unused_url, "--relay-name", "tokenless"]);
    wait_until_parent_is_seen(agent);

    assert_eq!(embedding(agent), embedded("marker", "launch-flag"));
    let status = agent.run(&["desktop_embedded_status"]);
    assert_eq!(status["pendingRelayName"], "tokenless");
}

fn a_marker_file_is_ignored_without_a_parent(agent: &Agent, desktop: &mut Desktop) {
    desktop.kill();
    desktop.write(".adom/embedded.json", r#"{"version":1}"#);

    desktop.start(&[]);
    desktop.wait_for_log("Connected to");

    assert_eq!(embedding(agent), standalone());
}

fn the_environment_embeds_a_daemon_that_exits_with_its_parent(
    agent: &Agent,
    desktop: &mut Desktop,
) {
    desktop.kill();
    let parent = start_parent(desktop);

    desktop.env.push(("ADOM_EMBEDDED", "1".into()));
    desktop.start(&["--exit-with-parent"]);
    wait_until_parent_is_seen(agent);
    assert_eq!(embedding(agent)["source"], "env");

    drop(parent);
    let daemon = desktop.daemon.as_mut().unwrap();
    assert!(daemon.wait().success());
}

#[test]
fn only_the_owners_token_adopts_the_daemon_and_the_window_says_who_manages_it() {
    let gui = GuiRig::start(Pairing::Paired);
    let Rig { agent, desktop, .. } = &gui.rig;

    // Neither an agent with every grant nor a local caller without the token can adopt it.
    desktop.write_hydrogen_port(free_port());
    desktop.owner(&["grant", "all"]);
    agent.run(&["desktop_embedded_enter"]).fails("human_only");
    assert_eq!(request_adoption(desktop, &[]), 403);
    assert_eq!(embedding(agent), standalone());

    let _parent = start_parent(desktop);
    let owner_token = format!("Bearer {}", desktop.read(".adom/owner-token"));
    assert_eq!(request_adoption(desktop, &[("Authorization", &owner_token)]), 200);
    assert_eq!(embedding(agent), embedded("verb", "runtime-adopt"));
    gui.wait_for_text("Adom Bridge", "Managed by Adom Hydrogen");

    agent.run(&["desktop_embedded_release"]).ok();
    assert_eq!(embedding(agent), standalone());

    // A second launch with the flag adopts the daemon that is already running.
    let second_launch = desktop.bridge(&["--embedded"]).output().unwrap();
    assert!(second_launch.status.success());
    assert_eq!(embedding(agent)["enteredVia"], "runtime-adopt");

    the_parents_shell_approval_lasts_until_the_release(agent, desktop);
}

/// Asks the daemon's direct API to embed it, and returns the HTTP status.
fn request_adoption(desktop: &Desktop, headers: &[(&str, &str)]) -> u16 {
    let empty_body = Some("");
    http(desktop.direct_port(), "/embedded/enter", headers, empty_body).status
}

fn the_parents_shell_approval_lasts_until_the_release(agent: &Agent, desktop: &Desktop) {
    let set_shell_approval = |approval| {
        stdout_of(&mut desktop.bridge(&["--embedded", "--shell-approval", approval]));
    };
    let can_run_commands = || {
        let reply = agent.call("shell_execute", json!({ "command": "true" }));
        reply["success"] == true
    };
    // Earlier steps granted everything, which would hide the parent's approval.
    desktop.owner(&["revoke"]);

    set_shell_approval("permanent");
    assert!(can_run_commands());

    set_shell_approval("prompt");
    assert!(!can_run_commands());

    set_shell_approval("1h");
    assert!(can_run_commands());

    agent.run(&["desktop_embedded_release"]).ok();
    assert!(!can_run_commands());
}
