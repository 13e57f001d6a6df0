//! Who may join a relay, call its API, or call a desktop's direct API.

use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use adom_e2e::{Agent, Desktop, PendingCall, Rig, Site, http, wait_until};
use serde_json::{Value, json};

use super::tunnel_support::{Direction, open_tunnel};
use crate::support::{
    WEB_PAGE_ORIGIN, server_config, try_a_command, websocket_status_from_a_web_page,
};

/// The body of a request that needs no grant.
const PING: &str = r#"{"command":"ping"}"#;

/// A position in a pairing's token that lies in the relay's public key.
const IN_RELAYS_KEY: usize = 0;

/// A position in a pairing's token that lies in the secret that admits a desktop.
const IN_JOIN_SECRET: usize = 60;

const ROOT_UID: u32 = 0;
const NOBODY_UID: u32 = 65534;

/// Returns a pairing, as JSON text, with the character at `position` of its token changed.
fn with_altered_token(pairing: &Value, position: usize) -> String {
    let mut token = pairing["authToken"].as_str().unwrap().to_owned();
    let original = token.remove(position);
    let replacement = if original == 'A' { 'B' } else { 'A' };
    token.insert(position, replacement);

    let mut altered = pairing.clone();
    altered["authToken"] = json!(token);
    altered.to_string()
}

/// Pings a desktop's direct API from a process of the given user, and returns the HTTP status.
fn status_of_ping_by_user(desktop: &Desktop, uid: u32) -> String {
    status_of_post_by_user(desktop.direct_port(), uid)
}

/// Posts a ping to a loopback port as the given user, and returns the HTTP status, or `000`.
fn status_of_post_by_user(port: u16, uid: u32) -> String {
    let url = format!("http://127.0.0.1:{port}/command");
    let mut curl = Command::new("curl");
    curl.args(["--disable", "--silent", "--noproxy", "*"]);
    curl.args(["--output", "/dev/null", "--write-out", "%{http_code}"]);
    curl.args(["--data", PING, &url]);

    let output = curl.uid(uid).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_wrong_token_a_taken_name_and_a_revoked_desktop_are_refused() {
    let agent = Agent::with_relay();
    let code = agent.reusable_code();
    let kept = Desktop::start_paired("kept", &code);
    let revoked = Desktop::start_paired("revoked", &code);
    wait_until("both desktops", || agent.connected().len() == 2);

    let pairing = server_config(&agent);
    let wrong_secret = with_altered_token(&pairing, IN_JOIN_SECRET);
    Desktop::start_paired("guesser", &wrong_secret).wait_for_log("pairing code is wrong");
    let wrong_key = with_altered_token(&pairing, IN_RELAYS_KEY);
    Desktop::start_paired("misled", &wrong_key)
        .wait_for_log("not the relay that the pairing code names");
    // Names are compared without regard to case, so "kept" has taken this one.
    Desktop::start_paired("KEPT", &code).wait_for_log("belongs to another computer");

    // Revoking a desktop also voids the code that it knows.
    agent.call("target_revoke", json!({ "name": "Revoked" })).ok();
    revoked.wait_for_log("wrong or was revoked");
    Desktop::start_paired("latecomer", &code).wait_for_log("wrong or was revoked");

    // A desktop that had already joined with that code can still reconnect.
    agent.run(&["kick_all"]).ok();
    wait_until("the kept desktop to return", || kept.log().matches("Connected to").count() == 2);
    wait_until("only the kept desktop to be listed", || agent.connected() == ["kept"]);

    // The revoked name is free for another computer with a new code.
    let _successor = Desktop::start_paired("revoked", &agent.code());
    agent.wait_for("revoked");
}

#[test]
fn the_relays_api_needs_its_own_token() {
    let Rig { agent, .. } = &Rig::start();
    let port = agent.api_port();

    let status = http(port, "/command", &[], Some(PING)).status;
    assert_eq!(status, 401);

    // The token with which a desktop joins does not open the API.
    let pairing = server_config(agent);
    let join_token = format!("Bearer {}", pairing["authToken"].as_str().unwrap());
    let status = http(port, "/command", &[("Authorization", &join_token)], Some(PING)).status;
    assert_eq!(status, 401);

    let mut cli = agent.cli(&["ping"]);
    cli.env("ADOM_AUTH_TOKEN", "wrong");
    PendingCall::start(&mut cli).finish().fails("unauthorized");
}

#[test]
fn the_relay_refuses_web_pages_even_with_its_token() {
    let Rig { agent, .. } = &Rig::start();
    let port = agent.api_port();
    let bearer = format!("Bearer {}", agent.api_token());

    let headers =
        [("Origin", WEB_PAGE_ORIGIN), ("Content-Type", "text/plain"), ("Authorization", &bearer)];
    let status = http(port, "/command", &headers, Some(PING)).status;
    assert_eq!(status, 403);

    let status = http(port, "/health", &[("Host", "site.example")], None).status;
    assert_eq!(status, 403);

    assert_eq!(websocket_status_from_a_web_page(port, "/call", &bearer), 403);
    assert_eq!(websocket_status_from_a_web_page(agent.link_port(), "/", &bearer), 403);
}

#[test]
fn with_its_token_the_relays_api_can_be_called_through_a_proxy_of_another_name() {
    let Rig { agent, .. } = &Rig::start();
    let bearer = format!("Bearer {}", agent.api_token());
    let post = |body: &str| {
        let headers = [("Authorization", bearer.as_str()), ("Host", "box.example")];
        http(agent.api_port(), "/command", &headers, Some(body)).json
    };

    assert_eq!(post(PING)["echo"], "pong");
    assert_eq!(post(r#"{"command":"targets"}"#)["count"], 1);
    assert_eq!(post(r#"{"command":"ping","target":"all"}"#)["summary"]["ok"], 1);
}

#[test]
fn idle_connections_do_not_keep_a_desktop_out() {
    let agent = Agent::with_relay();
    let mut idle_connections = Vec::new();
    for _ in 0..300 {
        idle_connections.push(TcpStream::connect(("127.0.0.1", agent.link_port())).unwrap());
    }

    let _desktop = Desktop::start_paired("laptop", &agent.code());

    agent.wait_for("laptop");
}

#[test]
#[cfg_attr(not(is_root), ignore = "only root can make a request as another user")]
fn the_direct_api_refuses_another_user_of_the_computer() {
    let mut desktop = Desktop::new("laptop");
    desktop.start(&[]);

    assert_eq!(status_of_ping_by_user(&desktop, ROOT_UID), "200");
    assert_eq!(status_of_ping_by_user(&desktop, NOBODY_UID), "403");
}

#[test]
#[cfg_attr(not(is_root), ignore = "only root can make a request as another user")]
fn a_tunnels_port_refuses_another_user_at_either_end() {
    let rig = Rig::granting("private");

    for direction in Direction::BOTH {
        let site = Site::start();
        let port = open_tunnel(&rig, site.port, direction);

        assert_eq!(status_of_post_by_user(port, NOBODY_UID), "000");
        assert!(!site.log().contains("POST"));
        // The site takes no posts, so this status shows that it was reached.
        assert_eq!(status_of_post_by_user(port, ROOT_UID), "501");
    }
}

#[test]
fn an_agent_adds_a_relay_only_with_permission_and_removing_it_ends_its_grants() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let second_agent = Agent::with_relay();
    let mut second_relay = server_config(&second_agent);
    second_relay["name"] = json!("second");

    agent
        .call("server_add", second_relay.clone())
        .fails("reason_required");
    let log = desktop.owner(&["log"]).to_string();
    let token = second_relay["authToken"].as_str().unwrap();
    assert!(!log.contains(token), "the token is in the owner's log");

    desktop.owner(&["grant", "execute"]);
    let added = agent.call("server_add", second_relay.clone()).ok();
    assert_eq!(added["created"], true);
    assert_eq!(added["connected"], true);

    // Adding a relay that is already known needs no token, and creates nothing.
    let without_token = json!({ "name": "second", "url": second_relay["url"] });
    let added_again = agent.call("server_add", without_token).ok();
    assert_eq!(added_again["created"], false);
    let listed = second_agent.run(&["server_list"]).ok();
    assert_eq!(listed.column("servers", "status"), ["connected", "connected"]);

    // The second relay gets a grant of its own, and then removes itself.
    desktop.owner(&["grant", "execute", "--to", "second"]);
    let removed = second_agent.call("server_remove", json!({ "name": "second" })).ok();
    assert_eq!(removed["wasConnected"], true);
    wait_until("the desktop to disconnect", || second_agent.connected().is_empty());
    let removed_again = agent.call("server_remove", json!({ "name": "second" })).ok();
    assert_eq!(removed_again["removed"], false);

    // The relay comes back without the grant that it had.
    agent.call("server_add", second_relay).ok();
    try_a_command(&second_agent).fails("reason_required");
}
