//! Opening, checking and closing tunnels, and what they may reach.

use std::net::TcpListener;

use adom_e2e::{Rig, free_port, wait_until};
use serde_json::{Value, json};

use super::tunnel_support::{
    Direction, echo_works, open_tunnel, send_request, start_echo_service, tunnel, wait_until_closed,
};
use crate::support::assert_contains;

#[test]
fn a_response_sent_after_the_clients_half_close_arrives_whole() {
    let rig = Rig::granting("private");
    let service = start_echo_service();
    // The pattern's length is a prime, so that no lost or repeated block goes unnoticed.
    let request: Vec<u8> = (0..251).cycle().take(5_000_000).collect();

    for direction in Direction::BOTH {
        let port = open_tunnel(&rig, service, direction);

        let response = send_request(port, &request).unwrap();

        assert!(response == request, "the response differs from the request");
    }
}

#[test]
fn a_tunnel_that_cannot_be_opened_says_why_and_leaves_nothing_behind() {
    let rig = Rig::start();
    let service = TcpListener::bind("127.0.0.2:0").unwrap();
    let args = json!({ "to": service.local_addr().unwrap().to_string() });

    tunnel(&rig, "open", args.clone()).fails("reason_required");
    tunnel(&rig, "open", json!({}))
        .fails("invalid_args")
        .error_contains("Example");

    let nothing_listens = json!({ "to": format!("127.0.0.1:{}", free_port()) });
    assert_eq!(tunnel(&rig, "open", nothing_listens)["failedLeg"], "upstream-refused");

    let to_all_desktops = rig
        .agent
        .run(&["--target", "all", "tunnel", "open", &args.to_string()]);
    to_all_desktops.fails("invalid_args");

    assert_eq!(rig.agent.run(&["tunnel_list"]).ok()["leaks"], json!([]));
}

#[test]
fn a_tunnel_asks_first_prefers_its_services_port_and_names_the_leg_that_fails() {
    let rig = Rig::start();
    // The service listens on 127.0.0.2, so the tunnel can take the same port on 127.0.0.1.
    let service = TcpListener::bind("127.0.0.2:0").unwrap();
    let address = service.local_addr().unwrap();
    let port = address.port();

    let args = json!({ "sub": "open", "to": address.to_string(), "reason": "Preview." });
    let call = rig.agent.begin("tunnel", args);
    let prompt = rig.desktop.answer(&["approve"]);
    let opened = call.finish().ok();

    let tunnel_id = &opened["tunnelId"];
    assert_contains(prompt["detail"].as_str().unwrap(), &address.to_string());
    assert_eq!(opened["localPort"], port);
    assert_eq!(opened["fellBack"], Value::Null);
    assert_eq!(opened["listening"], true);
    let suggested_close_command = opened["_next"][1].as_str().unwrap();
    assert_contains(suggested_close_command, &tunnel_id.to_string());
    let owners_status = rig.desktop.owner(&["status"]);
    assert_eq!(owners_status["tunnels"].as_array().unwrap().len(), 1);

    let with_service = tunnel(&rig, "check", json!({ "tunnelId": tunnel_id })).ok();
    assert_eq!(with_service["upstreamReachable"], true);

    drop(service);
    let without_service = tunnel(&rig, "check", json!({}));
    assert_eq!(without_service["failedLeg"], "upstream-refused");
    assert!(send_request(port, b"").is_err());

    let closed = rig.agent.call("tunnel_close", json!({ "local": port })).ok();
    assert_eq!(closed["closed"], json!([tunnel_id]));
    wait_until_closed(port);
}

#[test]
fn a_reverse_tunnel_asks_and_never_reaches_the_daemons_own_ports() {
    let rig = Rig::start();
    let service = start_echo_service();
    let open_reverse = |to: String| tunnel(&rig, "open", json!({ "to": to, "reverse": true }));

    open_reverse(service.to_string()).fails("reason_required");

    // The daemon listens on the port of its direct API, and on that of each forward tunnel.
    rig.desktop.owner(&["grant", "all"]);
    let direct_port = rig.desktop.direct_port();
    let forward_port = open_tunnel(&rig, service, Direction::Forward);
    for loopback in ["127.0.0.1", "localhost", "0.0.0.0", "[::ffff:127.0.0.1]", "127.1"] {
        open_reverse(format!("{loopback}:{direct_port}")).fails("human_only");
    }
    open_reverse(forward_port.to_string()).fails("human_only");

    let listed = tunnel(&rig, "list", json!({}));
    assert_eq!(listed.column("tunnels", "localPort"), [forward_port.to_string()]);
    assert_eq!(listed["leaks"], json!([]));

    rig.desktop.owner(&["revoke"]);
    wait_until("the tunnel to end with the grant", || !echo_works(forward_port));
}
