//! The direct API, which the daemon serves to programs on the owner's own computer.

use adom_e2e::{Desktop, PendingCall, Rig, executable, http};
use serde_json::json;

use crate::support::{
    WEB_PAGE_ORIGIN, assert_contains, command, mode_of, try_a_command,
    websocket_status_from_a_web_page,
};

/// The body of a request that any caller may make.
const PING: &str = r#"{"command":"ping"}"#;

/// Starts a daemon that is paired with no relay.
fn start_unpaired_desktop() -> Desktop {
    let mut desktop = Desktop::new("laptop");
    desktop.start(&[]);
    desktop
}

#[test]
fn the_api_describes_itself() {
    let Rig { desktop, .. } = &Rig::start();
    let no_headers = &[];
    let no_body = None;
    let get = |path: &str| http(desktop.direct_port(), path, no_headers, no_body).json;

    let health = get("/health");
    assert_eq!(health, json!({ "ok": true, "service": "adom-desktop" }));

    let status = get("/status");
    let verbs_that_need_the_cli = status["directApi"]["cliRequired"].as_array().unwrap();
    assert!(verbs_that_need_the_cli.contains(&json!("pull_file")));

    let catalog = get("/commands");
    let shell_execute = &catalog["commands"]["shell"]["shell_execute"];
    assert!(shell_execute["args"]["command"].is_string());
}

#[test]
fn a_local_program_is_an_agent_with_grants_and_activity_of_its_own() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    let request = json!({
        "app": "desktop",
        "command": "shell_execute",
        "args": { "command": "echo hi" },
    });

    // The relay's grant does not cover local programs.
    let refused = desktop.post(&[], request.clone());
    assert_eq!(refused["errorCode"], "reason_required");

    desktop.owner(&["grant", "execute", "--to", "local"]);
    let allowed = desktop.post(&[], request);
    assert_eq!(allowed["stdout"], "hi\n");

    let seen_from_the_relay = agent.run(&["activity_list"]);
    assert_eq!(seen_from_the_relay["activity"], json!([]));
}

#[test]
fn a_transfer_a_malformed_body_and_an_unknown_verb_are_each_refused() {
    let desktop = start_unpaired_desktop();
    let port = desktop.direct_port();

    let pull = json!({ "command": "pull_file", "args": { "path": "~/Downloads" } });
    assert_eq!(desktop.post(&[], pull)["errorCode"], "cli_required");

    let status = http(port, "/command", &[], Some("{")).status;
    assert_eq!(status, 400);

    let status = http(port, "/command", &[], Some(r#"{"command":"pong"}"#)).status;
    assert_eq!(status, 404);
}

#[test]
fn the_cli_finds_the_local_daemon_with_no_relay() {
    let desktop = start_unpaired_desktop();
    desktop.write("Downloads/file", "content");
    let run_cli_on_desktop = |args: &[&str]| {
        let mut cli = desktop.program(executable("adom-desktop"), args);
        PendingCall::start(&mut cli).finish()
    };

    let status = run_cli_on_desktop(&["status"]).ok();
    assert_eq!(status["desktop"]["capabilities"], json!(["files", "shell"]));

    run_cli_on_desktop(&["pull_file", r#"{"path":"~/Downloads/file","saveTo":"copy"}"#]).ok();
    assert_eq!(desktop.read("copy/file"), "content");
    assert_eq!(desktop.owner(&["log"])["activity"][0]["relay"], "local");
}

#[test]
fn requests_from_a_web_page_are_refused() {
    let desktop = start_unpaired_desktop();
    let port = desktop.direct_port();

    let own_host = format!("localhost:{port}");
    let status = http(port, "/command", &[("Host", &own_host)], Some(PING)).status;
    assert_eq!(status, 200);

    for browser_header in [
        ("Origin", WEB_PAGE_ORIGIN),
        ("Origin", "null"),
        ("Host", "site.example"),
        ("Sec-Fetch-Site", "cross-site"),
    ] {
        let headers = [browser_header, ("Content-Type", "text/plain")];
        let status = http(port, "/command", &headers, Some(PING)).status;
        assert_eq!(status, 403, "{browser_header:?}");
    }
    let no_authorization = "";
    assert_eq!(websocket_status_from_a_web_page(port, "/call", no_authorization), 403);
}

#[test]
fn other_users_cannot_read_the_daemons_state() {
    let desktop = start_unpaired_desktop();
    let state_folder = desktop.path(".adom");

    assert_eq!(mode_of(&state_folder), 0o700);
    for name in ["owner-token", "identity.json", "journal.sqlite"] {
        assert_eq!(mode_of(state_folder.join(name)), 0o600, "{name}");
    }
}

#[test]
fn a_holder_of_the_owners_token_can_grant_everyone() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let waiting_call = agent.begin("shell_execute", command("true")).wait_for_prompt();

    let bearer = format!("Bearer {}", desktop.read(".adom/owner-token"));
    let request = json!({ "command": "shell_auto_approve", "args": { "permanent": true } });
    let granted = desktop.post(&[("Authorization", &bearer)], request);

    assert_eq!(granted["success"], true);
    waiting_call.finish().ok();
    let config = desktop.read(".adom/config.json");
    assert_contains(&config, r#""shell_auto_approve_permanent": true"#);

    // Giving the permission up needs no token.
    let revoked = agent.run(&["desktop_revoke_approvals"]).ok();

    assert_eq!(revoked["revoked"], 1);
    let config = desktop.read(".adom/config.json");
    assert_contains(&config, r#""shell_auto_approve_permanent": false"#);
    try_a_command(agent).fails("reason_required");
}
