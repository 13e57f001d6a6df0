//! Opening each of KiCad's editors, and getting past a dialog that is in the way.

use std::path::Path;

use adom_e2e::{Picture, Reply, read, wait_until, write};
use serde_json::json;

use super::support::{KicadGui, Version};

on_both_kicads!(each_editor_opens_once_and_a_dialog_in_the_way_is_reported);

fn each_editor_opens_once_and_a_dialog_in_the_way_is_reported(version: Version) {
    let kicad = KicadGui::start(version);
    let project = kicad.copy_demo("ecc83").join("ecc83-pp.kicad_pro");

    // With no table of footprint libraries, KiCad asks for one as it starts.
    let table_file = kicad.settings_file("fp-lib-table");
    let table = read(&table_file);
    std::fs::remove_file(&table_file).unwrap();
    let blocked = opening_the_board_reports_the_dialog(&kicad, &project);
    answering_the_dialog_leaves_one_board_editor(&kicad, &project, blocked);
    write(&table_file, table);

    the_3d_viewer_opens(&kicad);
    kicad.call("kicad_close", json!({})).ok();

    // KiCad's project manager keeps its own copy of the project file, and so does not see the
    // change that is written here. A save in an editor that it opens would overwrite that change.
    kicad.open("kicad_open_project", json!({ "path": project }));
    let changed_project = r#"{"text_variables":{"REV":"B"}}"#;
    write(&project, changed_project);
    kicad.open("kicad_open_schematic", json!({}));
    let save_shortcut = json!({ "editor": "schematic", "key": "ctrl+s" });
    kicad.call("kicad_send_key", save_shortcut).fails("changed_on_disk");

    the_footprint_editor_opens_on_a_footprint(&kicad);
    let editors = kicad.window_info().column("windows", "editor");
    assert_eq!(editors, ["footprint", "project", "schematic"]);

    kicad.call("kicad_close", json!({})).ok();
    assert_eq!(read(&project), changed_project);
}

/// Opens the board, and returns the reply that describes the dialog.
fn opening_the_board_reports_the_dialog(kicad: &KicadGui, project: &Path) -> Reply {
    let blocked = kicad.call_on("kicad_open_board", project, json!({})).ok();

    assert_eq!(blocked["ready"], false, "{blocked:?}");
    let question = blocked["dialogs"][0]["text"].as_str().unwrap_or_default();
    assert!(question.contains("library table"), "{blocked:?}");
    let screenshot_paths = blocked.column("screenshots", "localSafePath");
    let [width, _] = Picture::open(&screenshot_paths[0]).size;
    assert!(width > 200);
    blocked
}

fn answering_the_dialog_leaves_one_board_editor(kicad: &KicadGui, project: &Path, blocked: Reply) {
    let mut latest_reply = blocked;

    wait_until("the board editor to be ready", || {
        // KiCad 10 asks over several pages.
        let first_button = latest_reply["dialogs"][0]["buttons"][0].as_str();
        let key = match first_button {
            Some("Next >") => "alt+n",
            Some("Finish") => "alt+f",
            _ => "enter",
        };
        kicad.call("kicad_send_key", json!({ "editor": "dialog", "key": key }));
        latest_reply = kicad.call_on("kicad_open_board", project, json!({})).ok();
        latest_reply["ready"] == true
    });

    let open_windows = kicad.window_info().column("windows", "hwnd");
    assert_eq!(open_windows, [latest_reply["hwnd"].to_string()]);
}

fn the_3d_viewer_opens(kicad: &KicadGui) {
    kicad.open("kicad_open_3d_viewer", json!({}));

    let editors = kicad.window_info().column("windows", "editor");
    assert!(editors.iter().any(|editor| editor == "3d"), "{editors:?}");
}

fn the_footprint_editor_opens_on_a_footprint(kicad: &KicadGui) {
    let footprint = "R:R_0402_1005Metric";

    let editor = kicad.open("kicad_open_footprint_editor", json!({ "footprint": footprint }));
    assert!(editor.text("title").starts_with(footprint));

    kicad
        .call("kicad_open_footprint_editor", json!({ "library": "Nowhere" }))
        .fails("not_found");
}
