//! The daemon under an application that embeds it, for which a small server stands in.

use adom_e2e::{Agent, Desktop, Rig, Seat, Site, free_port, http, wait_until};
use serde_json::{Value, json};

fn state(agent: &Agent) -> Value {
    let status = agent.run(&["desktop_embedded_status"]).ok();
    json!([status["embedded"], status["source"], status["enteredVia"], status["markerExists"]])
}

const ALONE: fn() -> Value = || json!([false, null, null, false]);

fn until_parent_is_seen(agent: &Agent) {
    wait_until("the parent to be seen", || {
        agent.run(&["desktop_embedded_status"])["parentAlive"] == true
    });
}

#[test]
fn each_signal_embeds_it_and_it_outlives_its_parent_unless_told_not_to() {
    let (agent, mut desktop, mut parent) =
        (Agent::serving(), Desktop::new("laptop"), Site::hydrogen());
    desktop.point_hydrogen_at(parent.port);
    let relay = agent.run(&["setup_desktop"])["server_config"].clone();
    let [url, token] = ["url", "authToken"].map(|field| relay[field].as_str().unwrap());
    desktop.start(&[
        "--embedded",
        "--start-hidden",
        "--relay-url",
        url,
        "--relay-token",
        token,
        "--session-token",
        "s3",
    ]);
    agent.wait_for("laptop");
    assert_eq!(state(&agent), json!([true, "flag", "launch-flag", true]));
    assert_eq!(agent.run(&["server_list"]).column("servers", "name"), ["adom-hydrogen"]);
    agent.run(&["update_check"]).fails("managed_by_parent");

    assert!(desktop.read(".adom/session.json").contains("s3"));
    desktop.owner(&["grant", "execute"]);
    assert_eq!(
        [(); 2].map(|()| agent.run(&["desktop_logout"]).ok()["cleared"].clone()),
        [true, false]
    );
    assert!(!desktop.path(".adom/session.json").exists());

    desktop.kill();
    desktop.start(&["--relay-url", "ws://127.0.0.1:1", "--relay-name", "tokenless"]);
    until_parent_is_seen(&agent);
    assert_eq!(state(&agent), json!([true, "marker", "launch-flag", true]));
    assert_eq!(agent.run(&["desktop_embedded_status"])["pendingRelayName"], "tokenless");
    drop(parent);
    wait_until("it to stand alone", || state(&agent) == ALONE());

    desktop.kill();
    desktop.write(".adom/embedded.json", r#"{"version":1}"#);
    desktop.start(&[]);
    desktop.wait_for_log("Connected to");
    assert_eq!(state(&agent), ALONE());

    desktop.kill();
    parent = Site::hydrogen();
    desktop.point_hydrogen_at(parent.port);
    desktop.env.push(("ADOM_EMBEDDED", "1".into()));
    desktop.start(&["--exit-with-parent"]);
    until_parent_is_seen(&agent);
    assert_eq!(state(&agent)[1], "env");
    drop(parent);
    assert!(desktop.daemon.as_mut().unwrap().wait().success());
}

#[test]
fn only_the_owners_token_adopts_it_and_the_window_says_who_manages_it() {
    let seat = Seat::start(true);
    let Rig { agent, desktop, .. } = &seat.rig;
    desktop.point_hydrogen_at(free_port());
    desktop.owner(&["grant", "all"]);
    agent.run(&["desktop_embedded_enter"]).fails("human_only");
    assert_eq!(http(desktop.direct_port(), "/embedded/enter", &[], Some("")).0, 403);
    assert_eq!(state(agent), ALONE());

    let parent = Site::hydrogen();
    desktop.point_hydrogen_at(parent.port);
    let token = format!("Bearer {}", desktop.read(".adom/owner-token"));
    assert_eq!(
        http(desktop.direct_port(), "/embedded/enter", &[("Authorization", &token)], Some("")).0,
        200
    );
    assert_eq!(state(agent), json!([true, "verb", "runtime-adopt", true]));
    seat.sees("Adom Bridge", "Managed by Adom Hydrogen");
    agent.run(&["desktop_embedded_release"]).ok();
    assert_eq!(state(agent), ALONE());

    assert!(desktop.bridge(&["--embedded"]).output().unwrap().status.success());
    assert_eq!(state(agent)[2], "runtime-adopt");

    desktop.owner(&["revoke"]);
    let may_run = || agent.call("shell_execute", json!({ "command": "true" }))["success"] == true;
    for (approval, is_allowed) in [("permanent", true), ("prompt", false), ("1h", true)] {
        adom_e2e::printed(&mut desktop.bridge(&["--embedded", "--shell-approval", approval]));
        assert_eq!(may_run(), is_allowed);
    }
    agent.run(&["desktop_embedded_release"]).ok();
    assert!(!may_run());
}
