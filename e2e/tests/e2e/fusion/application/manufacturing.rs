//! Preparing an open board for manufacture: its design rules and its fabrication files.

use adom_e2e::{is_alive, names_in, read};
use serde_json::json;

use super::stand_in::Fusion;
use crate::fusion::support::fixture;

#[test]
fn a_board_is_prepared_for_manufacture_and_its_changes_are_never_discarded_unasked() {
    let fusion = Fusion::running();
    let board = fusion.write_download("Rév B.brd", &read(fixture("small.brd")));
    fusion.call_ok("fusion_open_board", json!({ "filePath": board }));

    rules_for_another_layer_count_are_refused(&fusion);
    let previous_rules = apply_the_manufacturers_rules(&fusion);
    // DRC is the design rule check.
    fusion.call_ok("fusion_electron_run", json!({ "command": "DRC" }));
    typing_text_needs_permission(&fusion);

    the_fabrication_files_are_exported(&fusion);
    a_blank_copper_layer_fails_the_export(&fusion);

    the_previous_rules_are_restored(&fusion, &previous_rules);
    rules_that_fusion_ignores_are_reported(&fusion);
    only_the_3d_view_has_a_viewport_to_capture(&fusion);

    unsaved_changes_stop_every_way_of_closing(&fusion);
    changes_are_discarded_on_request(&fusion);
}

fn rules_for_another_layer_count_are_refused(fusion: &Fusion) {
    let layers = fusion.call_ok("fusion_detect_layers", json!({}));
    assert_eq!(layers["layerCount"], 4);

    let refused = fusion.call("fusion_apply_instapcb_rules", json!({ "layers": "2" }));
    refused.fails("layer_count_mismatch");
}

/// Applies the rules, and returns the path of the file that keeps the board's earlier ones.
fn apply_the_manufacturers_rules(fusion: &Fusion) -> String {
    let applied = fusion.call_ok("fusion_set_design_rules", json!({ "action": "apply" }));

    let rules = read(applied.text("edruFile"));
    // The manufacturer's least width and gap are 0.08 mm. The board's own rules had 6 mil.
    assert_eq!(rules.matches("0.08mm").count(), 3, "{rules}");
    assert!(rules.contains("power"), "the board's own net class is kept: {rules}");
    applied.text("previousRules")
}

fn typing_text_needs_permission(fusion: &Fusion) {
    fusion
        .call("fusion_send_key", json!({ "key": ["p", "y"] }))
        .fails("input_not_approved");
}

fn the_fabrication_files_are_exported(fusion: &Fusion) {
    // A board name that looks like a path must not lead out of the folder.
    let args = json!({ "outputDir": "~/Downloads/fab", "boardName": "../b" });
    let gerbers = fusion.call_ok("fusion_export_gerbers", args);
    assert_eq!(gerbers.column("files", "name").len(), 12);

    // `saveTo` delivers the files to the agent's machine.
    let folder = fusion.rig.agent.path("fab");
    fusion.call_ok("fusion_export_gerbers", json!({ "saveTo": folder }));
    fusion.call_ok("fusion_export_bom", json!({ "saveTo": folder }));
    fusion.call_ok("fusion_export_cpl", json!({ "saveTo": folder }));
    fusion.call_ok("fusion_export_board_image", json!({ "saveTo": folder }));
    // "R_v_B" is the board's name, "Rév B", with the accent and the space replaced.
    let expected_names = ["R_v_B_gerbers.zip", "adom-board.png", "adom-bom.csv", "adom-cpl.csv"];
    assert_eq!(names_in(&folder), expected_names);
}

fn a_blank_copper_layer_fails_the_export(fusion: &Fusion) {
    fusion.break_exports();

    let failed = fusion.call("fusion_export_gerbers", json!({}));

    // GTL is the top copper layer's file.
    failed.fails("export_failed").error_contains("GTL");
}

fn the_previous_rules_are_restored(fusion: &Fusion, previous_rules: &str) {
    fusion.call_ok("fusion_load_design_rules", json!({ "filePath": previous_rules }));

    let exported = fusion.call_ok("fusion_set_design_rules", json!({ "action": "export" }));
    assert!(read(exported.text("edruFile")).contains("6mil"));
}

fn rules_that_fusion_ignores_are_reported(fusion: &Fusion) {
    // The stand-in loads only Fusion's `.edru` files, and silently ignores EAGLE's `.dru`.
    let eagle_rules = fusion.write_download("a.dru", "msWidth = 1mm");

    let failed = fusion.call("fusion_load_design_rules", json!({ "filePath": eagle_rules }));

    failed.fails("rules_not_loaded");
}

fn only_the_3d_view_has_a_viewport_to_capture(fusion: &Fusion) {
    let through_mcp =
        json!({ "tool": "fusion_mcp_read", "arguments": { "queryType": "screenshot" } });
    fusion.call("fusion_mcp_call", through_mcp).fails("wrong_workspace");
    fusion
        .call("fusion_take_screenshot", json!({}))
        .fails("wrong_workspace");

    let shown = fusion.call_ok("fusion_show_3d_board", json!({}));
    assert_eq!(shown["activeWorkspace"], "3D PCB");
}

fn unsaved_changes_stop_every_way_of_closing(fusion: &Fusion) {
    let attempts = [
        ("fusion_close_document", json!({ "documentType": "PCB" })),
        ("fusion_close_all_documents", json!({})),
        ("fusion_close", json!({})),
        // The board came from a local file, so it has no place in the cloud to be saved to.
        ("fusion_close", json!({ "saveChanges": true })),
    ];

    for (verb, args) in attempts {
        fusion.call(verb, args).fails("unsaved_changes");
    }

    assert!(!fusion.log().contains("closed"));
    assert!(!fusion.log().contains("discarded"));
}

fn changes_are_discarded_on_request(fusion: &Fusion) {
    fusion.call_ok("fusion_close", json!({ "saveChanges": false }));

    assert!(fusion.log().contains("discarded R_v_B"));
    let fusion_pid = fusion.pids()[0];
    assert!(!is_alive(fusion_pid));
    fusion
        .call("fusion_document_info", json!({}))
        .fails("fusion_not_running");
}
