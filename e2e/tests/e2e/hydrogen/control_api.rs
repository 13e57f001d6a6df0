//! The verbs that read Hydrogen's log and call its HTTP control API.
//!
//! The stand-in answers most requests by echoing their method, path and body.

use adom_e2e::{Rig, Site, free_port};
use serde_json::{Value, json};

#[test]
fn a_hydrogen_that_is_not_running_is_reported_and_found_once_it_starts() {
    let rig = Rig::granting("app:hydrogen");
    let Rig { agent, desktop, .. } = &rig;

    // Nothing listens on the port that Hydrogen is said to have.
    desktop.write_hydrogen_port(free_port());
    agent
        .call("hd_api", json!({ "path": "/health" }))
        .fails("hd_not_running")
        .error_contains("HD not reachable on :");
    assert_eq!(agent.run(&["hd_status"]).ok()["running"], false);

    let hydrogen = Site::hydrogen();
    desktop.write_hydrogen_port(hydrogen.port);
    let status = agent.run(&["hd_status"]).ok();
    assert_eq!(status["running"], true);
    assert_eq!(status["buildinfo"]["build_sha"], "4f2a9c1");
}

#[test]
fn the_end_of_the_log_is_read_while_hydrogen_is_not_running() {
    let rig = Rig::granting("app:hydrogen");
    let Rig { agent, desktop, .. } = &rig;
    desktop.write_hydrogen_port(free_port());
    agent.run(&["hd_log"]).fails("not_found");
    desktop.write(".config/adom-hydrogen/logs/App.LOG", "\u{feff}one\r\ntwo é\r\nthree\r\n");

    let log = agent.call("hd_log", json!({ "tail": 2 })).ok();

    assert_eq!(log["lines"], json!(["two é", "three"]));
}

#[test]
fn the_control_api_is_read_freely_changed_with_consent_and_never_used_to_destroy() {
    let rig = Rig::granting("app:hydrogen");
    let hydrogen = Site::hydrogen();
    rig.desktop.write_hydrogen_port(hydrogen.port);

    a_get_returns_the_status_and_follows_no_redirect(&rig);
    a_path_cannot_change_the_host(&rig, &hydrogen);
    a_post_asks_the_owner(&rig);

    rig.desktop.owner(&["grant", "execute"]);
    a_destructive_path_is_refused_however_it_is_spelt(&rig, &hydrogen);
    each_shortcut_verb_posts_to_its_own_path(&rig);
}

fn a_get_returns_the_status_and_follows_no_redirect(rig: &Rig) {
    let profiles = rig.agent.run(&["hd_browser_profiles"]).ok();
    assert_eq!(profiles["body"]["path"], "/browser-profiles");

    let missing = rig.agent.call("hd_api", json!({ "path": "/missing" }));
    assert_eq!(missing["success"], false);
    assert_eq!(missing["httpStatus"], 404);

    // The stand-in redirects this to `/workspace/reset`.
    let moved = rig.agent.call("hd_api", json!({ "path": "/moved" }));
    assert_eq!(moved["httpStatus"], 307);
}

fn a_path_cannot_change_the_host(rig: &Rig, hydrogen: &Site) {
    // Appended to a URL, this would turn the URL's host into a user name.
    let path = format!("@localhost:{}/", hydrogen.port);

    rig.agent
        .call("hd_api", json!({ "path": path }))
        .fails("invalid_args");
}

fn a_post_asks_the_owner(rig: &Rig) {
    let request = json!({
        "method": "POST",
        "path": "/setup/run-step",
        "body": { "id": "\"é\"" },
        "reason": "Set it up.",
    });
    let posting = rig.agent.begin("hd_api", request);

    let prompt = rig.desktop.answer(&["approve"]);

    assert!(prompt["detail"].as_str().unwrap().contains("/setup/run-step"));
    let reply = posting.finish().ok();
    let echoed_request = &reply["body"];
    assert_eq!(echoed_request["body"]["id"], "\"é\"");
}

fn a_destructive_path_is_refused_however_it_is_spelt(rig: &Rig, hydrogen: &Site) {
    // `%2572` is the letter "r", percent-encoded twice.
    for path in ["/workspace/reset", "//Workspace/./x/../%2572eset/?a=1"] {
        let request = json!({ "method": "POST", "path": path });
        let refused = rig.agent.call("hd_api", request).fails("not_allowed_in_public");
        assert_eq!(refused["denylist_match"], "/workspace/reset");
    }

    // Both spellings of "reset" end with these letters.
    let requests_received = hydrogen.log();
    assert!(!requests_received.contains("eset"), "{requests_received}");
}

fn each_shortcut_verb_posts_to_its_own_path(rig: &Rig) {
    let assert_posts = |verb: &str, path: &str, args: Value| {
        let reply = rig.agent.call(verb, args.clone()).ok();
        assert_eq!(reply["body"], json!({ "method": "POST", "path": path, "body": args }));
    };

    let page = json!({ "url": "https://example.com", "profileDir": "Default" });
    assert_posts("hd_open_url", "/open-in-profile", page);
    assert_posts("hd_iframe_eval", "/iframe-eval", json!({ "js": "1", "contextIndex": 2 }));
    assert_posts("hd_reload_vscode", "/reload-vscode", json!({}));
    assert_posts("hd_container_exec", "/container-exec", json!({ "command": "echo 'a'" }));
}
