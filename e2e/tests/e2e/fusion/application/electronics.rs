//! Opening, exporting and importing electronics documents: boards, schematics and libraries.

use adom_e2e::{Picture, read};
use serde_json::json;

use super::stand_in::{EXPORT_FOLDER, Fusion, WINDOW_SIZE};
use crate::fusion::support::fixture;

#[test]
fn a_designs_sources_are_exported_and_a_library_survives_a_round_trip() {
    let fusion = Fusion::running();

    a_design_opens_with_a_screenshot(&fusion);
    the_board_is_exported_once_it_is_shown(&fusion);
    eagle_commands_lead_to_the_schematic(&fusion);
    commands_that_block_or_run_code_are_refused(&fusion);
    a_document_is_activated_by_name_and_type(&fusion);

    a_library_is_the_same_after_saving_and_importing(&fusion);
    local_files_open_in_their_own_editors(&fusion);
}

fn a_design_opens_with_a_screenshot(fusion: &Fusion) {
    let design = json!({ "projectName": "main", "fileName": "amp", "folderPath": "boards" });

    let opened = fusion.call_ok("fusion_open_cloud_file", design);

    assert_eq!(opened["activeWorkspace"], "Electronics Design");
    let screenshot = &opened["postOpenScreenshot"]["screenshots"][0];
    let path = screenshot["savedTo"].as_str().unwrap();
    let file_bytes = std::fs::metadata(path).unwrap().len();
    assert_eq!(screenshot["type"], "main_window");
    assert_eq!(screenshot["sizeKB"], file_bytes.div_ceil(1024));
    assert_eq!(Picture::open(path).size, WINDOW_SIZE);

    let workspace = fusion.call_ok("fusion_open_electronics", json!({}));
    assert_eq!(workspace["isElectronics"], true);
}

fn the_board_is_exported_once_it_is_shown(fusion: &Fusion) {
    let args = json!({ "outputPath": "~/Downloads/a.fbrd" });
    fusion.call("fusion_export_source", args).fails("wrong_workspace");

    fusion.call_ok("fusion_show_2d_board", json!({}));

    let fusion_board = fusion.export("fusion_export_source", "a.fbrd", json!({}));
    assert!(fusion_board.starts_with("PK"), "it is a zip");
    let eagle_board = fusion.export("fusion_export_eagle_source", "a.brd", json!({}));
    assert_eq!(eagle_board, read(fixture("small.brd")));
    let bom = fusion.export("fusion_export_bom", "lite.csv", json!({ "variant": "Lite" }));
    assert!(bom.contains("22kΩ"), "the variant's value comes from the schematic");
}

fn eagle_commands_lead_to_the_schematic(fusion: &Fusion) {
    let ran = fusion.call_ok("fusion_electron_run", json!({ "command": "WINDOW FIT\nEDIT .s1" }));

    assert_eq!(ran["activeWorkspace"], "Schematic Editor");
    assert_eq!(ran["fusionOperations"], json!(["Command WINDOW", "Command EDIT"]));
    let schematic = fusion.export("fusion_export_source", "a.fsch", json!({}));
    assert!(schematic.contains("<schematic>"));
}

fn commands_that_block_or_run_code_are_refused(fusion: &Fusion) {
    let run = |command: &str| fusion.call("fusion_electron_run", json!({ "command": command }));

    // "wri" is short for WRITE, which would wait on a dialog.
    run("RATSNEST; wri").fails("blocking_command");
    // RUN runs a program, so it needs the owner's approval.
    run("RUN evil.ulp").fails("reason_required");

    // Nothing reached Fusion, not even the harmless command before "wri".
    assert!(!fusion.log().contains("RATSNEST"));
    assert!(!fusion.log().contains("evil"));
}

fn a_document_is_activated_by_name_and_type(fusion: &Fusion) {
    // Part of the name "Amp" is enough, in any letter case.
    let board = json!({ "name": "AM", "documentType": "PCB" });

    let activated = fusion.call_ok("fusion_activate_document", board);

    assert_eq!(activated["activeWorkspace"], "PCB Editor");
}

fn a_library_is_the_same_after_saving_and_importing(fusion: &Fusion) {
    fusion.call_ok("fusion_open_cloud_file", json!({ "fileName": "Parts" }));
    fusion.export("fusion_save_lbr", "my library.flbr", json!({}));
    let script_before = fusion.export("fusion_export_lbr", "a.scr", json!({}));
    fusion.call_ok("fusion_close_document", json!({}));

    let saved_library = format!("~/{EXPORT_FOLDER}/my library.flbr");
    fusion.call_ok("fusion_import_electronics", json!({ "filePath": saved_library }));

    let script_after = fusion.export("fusion_export_lbr", "b.scr", json!({}));
    assert_eq!(script_before, "Edit 'R.sym';");
    assert_eq!(script_after, script_before);
    let saved = fusion.call_ok("fusion_save_to_cloud", json!({ "name": "Library-copy" }));
    assert_eq!(saved["versionNumber"], 1);
}

fn local_files_open_in_their_own_editors(fusion: &Fusion) {
    let workspace = || {
        fusion
            .call_ok("fusion_document_info", json!({}))
            .text("activeWorkspace")
    };

    let schematic = fusion.write_download("b.sch", &read(fixture("small.sch")));
    fusion.call_ok("fusion_open_schematic", json!({ "filePath": schematic }));
    assert_eq!(workspace(), "Schematic Editor");

    let library = fusion.write_download("b.lbr", "<eagle><drawing><library/></drawing></eagle>");
    fusion.call_ok("fusion_open_lbr", json!({ "filePath": library }));
    assert_eq!(workspace(), "Electronics Library");

    let not_a_library = json!({ "filePath": "~/Downloads/b.sch" });
    fusion.call("fusion_open_lbr", not_a_library).fails("invalid_args");
}
