//! How the agent's CLI works out the way by which a desktop can reach its relay.

use adom_e2e::{Agent, Desktop, PendingCall, Reply};

/// The variable that `sshd` sets for a session: the client's address and port, then the server's.
const SSH_CONNECTION: (&str, &str) = ("SSH_CONNECTION", "192.0.2.1 5000 192.0.2.7 22");

/// Runs `setup_desktop` with these extra environment variables, and asserts that it succeeds.
fn setup_with_env(agent: &Agent, variables: &[(&str, &str)]) -> Reply {
    let mut cli = agent.cli(&["setup_desktop"]);
    cli.envs(variables.iter().copied());
    PendingCall::start(&mut cli).finish().ok()
}

#[test]
fn setup_recognises_its_surroundings_and_registering_offers_a_pairing() {
    let agent = Agent::with_relay();

    a_hosted_editor_gives_its_forwarded_url(&agent);
    an_ssh_session_gives_a_via_command(&agent);
    registering_outside_adoms_cloud_gives_a_working_pairing_code(&agent);
}

fn a_hosted_editor_gives_its_forwarded_url(agent: &Agent) {
    let port = agent.link_port();

    let codespace_env =
        [("CODESPACE_NAME", "box"), ("GITHUB_CODESPACES_PORT_FORWARDING_DOMAIN", "example.dev")];
    let codespace = setup_with_env(agent, &codespace_env);
    assert_eq!(codespace["server_config"]["url"], format!("wss://box-{port}.example.dev/"));

    let vscode_env = [("VSCODE_PROXY_URI", "https://box.example/proxy/{{port}}/")];
    let vscode = setup_with_env(agent, &vscode_env);
    assert_eq!(vscode["server_config"]["url"], format!("wss://box.example/proxy/{port}/"));
}

fn an_ssh_session_gives_a_via_command(agent: &Agent) {
    let setup = setup_with_env(agent, &[SSH_CONNECTION, ("USER", "me")]);
    let expected_command = r#"adom-bridge connect --via "ssh -p 22 me@192.0.2.7" --run"#;
    assert_eq!(setup["via_command"], expected_command);

    // The owner pastes the command into a shell. So no command is offered if the shell would expand
    // the user name.
    let setup = setup_with_env(agent, &[SSH_CONNECTION, ("USER", "$(id)")]);
    assert!(setup["via_command"].is_null());
}

fn registering_outside_adoms_cloud_gives_a_working_pairing_code(agent: &Agent) {
    // Registering fails here, but its reply still carries a pairing code.
    let refusal = agent.run(&["register_container"]).fails("not_adom_cloud");

    let _desktop = Desktop::start_paired("laptop", &refusal.text("pairing_code"));

    agent.wait_for("laptop");
}
