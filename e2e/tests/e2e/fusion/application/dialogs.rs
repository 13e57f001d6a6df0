//! Fusion's modal dialogs, which block the add-in, and the input that gets past them.

use adom_e2e::{Reply, Rig, free_port, http, tree, wait_until};
use serde_json::{Value, json};

use super::stand_in::Fusion;
use crate::fusion::support::{ResponseFormat, start_mcp_server};

/// The title of a dialog that can be dismissed with nothing lost.
const WELCOME_DIALOG: &str = "What do you want to design?";

/// The title of a dialog that someone has to decide on.
const SAVE_DIALOG: &str = "Save before closing?";

#[test]
fn only_harmless_dialogs_are_dismissed_and_no_command_runs_twice() {
    let fusion = Fusion::running();
    fusion.rig.desktop.owner(&["grant", "execute"]);

    a_harmless_dialog_is_dismissed_to_run_a_command(&fusion);
    a_harmless_dialog_is_dismissed_on_request(&fusion);
    any_other_dialog_is_reported_and_left_open(&fusion);
    a_dialog_that_a_command_opens_is_closed_with_escape(&fusion);
    a_click_is_placed_by_fractions_of_the_window(&fusion);
    the_addins_port_refuses_other_callers(&fusion);
    a_crash_leaves_the_outcome_unknown(&fusion);

    // These are the text commands that the steps above sent. Only "Never" did not reach Fusion.
    let log = fusion.log();
    assert_eq!(log.matches("First").count(), 1);
    assert_eq!(log.matches("Never").count(), 0);
    assert_eq!(log.matches("Test.Ask").count(), 1);
    assert_eq!(log.matches("Test.Crash").count(), 1);

    fusion_is_started_again_only_once(&fusion);
    the_doctor_checks_fusion(&fusion);
}

fn a_harmless_dialog_is_dismissed_to_run_a_command(fusion: &Fusion) {
    fusion.show_dialog(WELCOME_DIALOG);

    let ran = run_text_command(fusion, "First").ok();

    assert_eq!(ran["_autoRecovery"]["dismissed"], json!([WELCOME_DIALOG]));
}

fn a_harmless_dialog_is_dismissed_on_request(fusion: &Fusion) {
    fusion.show_dialog(WELCOME_DIALOG);

    fusion.call_ok("fusion_dismiss_blocking_dialogs", json!({}));

    let windows = fusion.call_ok("fusion_window_info", json!({}));
    assert!(windows["dialogs"][0].is_null());
}

fn any_other_dialog_is_reported_and_left_open(fusion: &Fusion) {
    let dialog = fusion.show_dialog(SAVE_DIALOG);

    let status = fusion.call_ok("fusion_addin_status", json!({}));
    assert_eq!(status["mainThreadStalled"], true);

    let blocked = run_text_command(fusion, "Never").fails("fusion_addin_not_responding");
    assert_eq!(blocked["dialogs"][0]["buttons"], json!(["OK"]));

    let dismissal = fusion.call_ok("fusion_dismiss_blocking_dialogs", json!({}));
    assert_eq!(dismissal.column("remaining", "title"), [SAVE_DIALOG]);

    let screenshots = fusion.call_ok("fusion_screenshot_all", json!({}));
    assert_eq!(screenshots.column("screenshots", "type"), ["main_window", "dialog"]);

    fusion.call_ok("fusion_close_window", json!({ "hwnd": dialog["hwnd"] }));
}

fn a_dialog_that_a_command_opens_is_closed_with_escape(fusion: &Fusion) {
    // This command is the stand-in's own, and opens a dialog that asks whether to save.
    run_text_command(fusion, "Test.Ask").fails("fusion_dialog_open");

    fusion.call_ok("fusion_send_key", json!({ "key": "escape" }));

    wait_until("Fusion to be ready", || {
        fusion.call_ok("fusion_readiness", json!({}))["ready"] == true
    });
}

fn a_click_is_placed_by_fractions_of_the_window(fusion: &Fusion) {
    fusion.call_ok("fusion_click_fusion", json!({ "x": 0.5, "y": 0.25 }));

    // The stand-in's window measures 900 by 600 pixels.
    wait_until("the click", || fusion.log().contains("clicked 450 150"));
}

fn the_addins_port_refuses_other_callers(fusion: &Fusion) {
    // The add-in announces its port in the file `addin.json`, somewhere in the state folder.
    let state_files = tree(fusion.rig.desktop.path(".adom"));
    let file_name = state_files.keys().find(|name| name.ends_with("addin.json")).unwrap();
    let announcement: Value = serde_json::from_str(&state_files[file_name]).unwrap();
    let port = announcement["port"].as_u64().unwrap() as u16;

    let no_headers = [];
    let empty_body = Some("");
    let status = http(port, "/run", &no_headers, empty_body).status;

    assert_eq!(status, 401);
}

fn a_crash_leaves_the_outcome_unknown(fusion: &Fusion) {
    run_text_command(fusion, "Test.Crash").fails("outcome_unknown");

    wait_until("Fusion to have gone", || {
        fusion.call_ok("fusion_get_app_state", json!({}))["running"] == false
    });
}

fn fusion_is_started_again_only_once(fusion: &Fusion) {
    let first = fusion.call_ok("fusion_start", json!({}));
    let second = fusion.call_ok("fusion_start", json!({}));

    assert_eq!(first["alreadyRunning"], false);
    assert_eq!(second["alreadyRunning"], true);
}

fn the_doctor_checks_fusion(fusion: &Fusion) {
    let report = fusion.call_ok("doctor", json!({ "fusion": true }));

    let checks = report.column("checks", "check");
    assert_eq!(checks.last().unwrap(), "fusion");
}

#[test]
fn the_mcp_server_is_switched_on_through_the_preferences_dialog() {
    let fusion = Fusion::running();
    let Rig { agent, desktop, .. } = &fusion.rig;
    let port = free_port();
    desktop.configure("fusion_mcp_port", port.into());
    agent.call("fusion_mcp_enable", json!({})).fails("reason_required");
    desktop.owner(&["grant", "execute"]);

    let enabling = agent.begin("fusion_mcp_enable", json!({}));
    wait_until("the box to be ticked and the dialog closed", || {
        fusion.log().contains("applied True\nPreferences: OK")
    });
    // The real Fusion would start its server at this point.
    let _server = start_mcp_server(port, ResponseFormat::Json);

    assert_eq!(enabling.finish().ok()["alreadyEnabled"], false);
    let repeated = fusion.call_ok("fusion_mcp_enable", json!({}));
    assert_eq!(repeated["alreadyEnabled"], true);
}

/// Runs one of Fusion's text commands. The stand-in logs each that reaches it.
#[track_caller]
fn run_text_command(fusion: &Fusion, command: &str) -> Reply {
    fusion.call("fusion_execute_text_command", json!({ "command": command }))
}
