//! The owner is not asked about a call that cannot work.
//!
//! No call here has a `reason`, so one that would ask fails with `reason_required`.

use adom_e2e::{Rig, free_port};
use serde_json::json;

#[test]
fn the_daemons_verbs_fail_without_asking_unless_that_would_reveal_a_private_path() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.write("Downloads/empty/notes.txt", "");
    desktop.write("Downloads/broken/bridge.json", "{");

    for (verb, args, code) in [
        ("launch", json!({ "path": "no-such-program" }), "not_found"),
        ("launch", json!({ "path": "~/Downloads/missing" }), "not_found"),
        ("launch", json!({ "path": "~/missing" }), "reason_required"),
        ("launch", json!({ "path": "sh", "cwd": "~/Downloads/missing" }), "not_found"),
        ("process_kill", json!({ "name": "no-such-program" }), "not_found"),
        ("move_file", json!({ "from": "~/Downloads/missing", "to": "~/kept" }), "not_found"),
        ("move_file", json!({ "from": "~/missing", "to": "~/kept" }), "reason_required"),
        ("bridge_install", json!({ "path": "~/Downloads/missing" }), "not_found"),
        ("bridge_install", json!({ "path": "~/Downloads/empty" }), "invalid_manifest"),
        ("bridge_install", json!({ "path": "~/Downloads/broken" }), "invalid_manifest"),
        ("bridge_install", json!({ "path": "~/missing" }), "reason_required"),
        ("bridge_uninstall", json!({ "name": "kicad" }), "bridge_bundled"),
        ("apply_update", json!({}), "no_update_feed"),
    ] {
        agent.call(verb, args).fails(code);
    }
    assert_eq!(agent.call("server_remove", json!({ "name": "none" })).ok()["removed"], false);
    assert_eq!(agent.call("bridge_kill", json!({ "name": "kicad" })).ok()["killed"], false);

    let no_headers = &[];
    let half_a_tunnel =
        json!({ "command": "tunnel", "args": { "sub": "open", "to": "127.0.0.1:80" } });
    assert_eq!(desktop.post(no_headers, half_a_tunnel)["errorCode"], "cli_required");
}

#[test]
fn a_bridges_verbs_fail_without_asking_if_their_application_or_arguments_are_missing() {
    let Rig { agent, desktop, .. } = &Rig::start();
    desktop.configure("kicad_cli", json!(desktop.path("no-kicad-cli")));
    desktop.configure("fusion_path", json!(desktop.path("no-fusion")));
    desktop.write_hydrogen_port(free_port());
    let board = desktop.write("Downloads/amp.brd", "");

    for (verb, args, code) in [
        ("kicad_close", json!({}), "kicad_not_installed"),
        ("kicad_no_such_verb", json!({}), "unknown_verb"),
        ("fusion_start", json!({}), "fusion_not_installed"),
        ("fusion_board_info", json!({}), "fusion_not_installed"),
        ("fusion_board_info", json!({ "filePath": "~/Downloads/missing.brd" }), "not_found"),
        ("fusion_board_info", json!({ "filePath": "~/missing.brd" }), "reason_required"),
        ("fusion_board_info", json!({ "filePath": board }), "reason_required"),
        ("aps_hubs", json!({}), "aps_not_configured"),
        ("hd_api", json!({ "path": "/", "method": "FETCH" }), "invalid_args"),
        ("hd_api", json!({ "path": "/" }), "hd_not_running"),
        ("hd_build", json!({}), "no_hydrogen_repo"),
        ("hd_log", json!({}), "reason_required"),
        ("browser_cdp", json!({ "method": "Page.reload" }), "session_not_found"),
    ] {
        agent.call(verb, args).fails(code);
    }

    desktop.write("no-fusion", "");
    agent.run(&["fusion_document_info"]).fails("fusion_not_running");
    agent.run(&["fusion_start"]).fails("reason_required");
}
