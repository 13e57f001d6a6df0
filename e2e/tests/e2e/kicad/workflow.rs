//! A whole job in KiCad's editors, from installing a symbol to making the fabrication files.

use std::path::Path;

use adom_e2e::{Picture, write};
use serde_json::{Value, json};

use super::support::sample_symbols::symbol_library;
use super::support::{Gerbers, KicadGui, Version, findings, has_point, read_csv};

on_both_kicads!(a_whole_job_needs_only_one_grant_and_one_shared_folder);

/// The colour with which KiCad fills the body of a symbol.
const SYMBOL_FILL: [u8; 3] = [255, 255, 194];

fn a_whole_job_needs_only_one_grant_and_one_shared_folder(version: Version) {
    let kicad = KicadGui::start(version);
    let project = kicad.copy_demo("pic_programmer");
    install_a_symbol_and_view_it(&kicad, &project);
    opening_the_board_twice_gives_one_window(&kicad, &project);
    let original_r10 = kicad.part("R10");

    move_r10_onto_u2(&kicad);
    an_unsaved_change_stops_checks_exports_and_closing(&kicad);

    kicad.edit_board(json!({ "save": true })).ok();
    the_overlap_fails_the_check_and_stops_the_export(&kicad);

    move_r10_back_and_save(&kicad, &original_r10);
    the_placements_lie_on_the_gerbers_pads_and_holes(&kicad);

    close_every_window(&kicad);
    assert!(kicad.desktop.prompts().is_empty());
}

fn install_a_symbol_and_view_it(kicad: &KicadGui, project: &Path) {
    let library = write(kicad.agent.path("Mine.kicad_sym"), symbol_library("XR77", "Buck"));
    kicad
        .call("kicad_install_symbol", json!({ "agentFiles": [library] }))
        .ok();

    let args = json!({ "path": project, "symbol": "xr77" });
    let editor = kicad.open("kicad_open_symbol_editor", args);
    assert!(editor.text("title").starts_with("Mine:XR77"));
    assert_eq!(editor["apiEnabled"], true, "the bridge switches KiCad's API on");

    let screenshots = kicad.call("kicad_screenshot_all", json!({})).ok();
    let paths = screenshots.column("screenshots", "localSafePath");
    assert!(Picture::open(&paths[0]).center_of(SYMBOL_FILL).is_some());

    kicad.call("kicad_close", json!({ "editor": "symbol" })).ok();
}

fn opening_the_board_twice_gives_one_window(kicad: &KicadGui, project: &Path) {
    let first = kicad.open("kicad_open_board", json!({ "path": project }));
    // With no path, this means the design that is already open.
    let second = kicad.open("kicad_open_board", json!({}));

    assert_eq!(second["hwnd"], first["hwnd"]);
}

fn move_r10_onto_u2(kicad: &KicadGui) {
    let u2 = kicad.part("U2");

    let args = json!({ "move": [move_r10_to(&u2)], "refillZones": true, "save": false });
    let edited = kicad.edit_board(args).ok();

    assert_eq!(edited["undoSteps"], 1);
    assert_eq!(kicad.part("R10")["x"], u2["x"]);
}

fn an_unsaved_change_stops_checks_exports_and_closing(kicad: &KicadGui) {
    // The check reads the saved file, which has no errors, and still does not pass.
    let checked = kicad.call("kicad_run_drc", json!({})).ok();
    assert_eq!(checked["counts"]["errors"], 0);
    assert_eq!(checked["passed"], false);
    assert_eq!(checked["unsavedChanges"], true);

    kicad
        .call("kicad_export_fab", json!({ "allowViolations": true }))
        .fails("unsaved_changes");
    kicad.call("kicad_close", json!({})).fails("unsaved_changes");
}

fn the_overlap_fails_the_check_and_stops_the_export(kicad: &KicadGui) {
    let checked = kicad
        .call("kicad_run_drc", json!({ "kind": "courtyards_overlap" }))
        .ok();

    let overlaps = findings(&checked);
    let both_parts = json!(["R10", "U2"]);
    assert!(overlaps.iter().any(|overlap| overlap["parts"] == both_parts), "{checked:?}");
    kicad.call("kicad_export_fab", json!({})).fails("drc_failed");
}

fn move_r10_back_and_save(kicad: &KicadGui, original_r10: &Value) {
    let args = json!({ "move": [move_r10_to(original_r10)], "refillZones": true, "save": true });

    let edited = kicad.edit_board(args).ok();

    assert_eq!(edited["undoSteps"], 1);
    assert_eq!(kicad.part("R10"), *original_r10);
}

fn the_placements_lie_on_the_gerbers_pads_and_holes(kicad: &KicadGui) {
    let folder = kicad.agent.path("fab");

    let exported = kicad.call("kicad_export_fab", json!({ "saveTo": folder })).ok();

    assert!(exported["placements"].as_u64().unwrap() > 50);
    let gerbers = Gerbers::read(&folder);
    assert_eq!(gerbers.copper_layers, 2);

    for row in read_csv(&folder.join("cpl.csv")) {
        // The resistors, chips and diodes are through-hole parts whose origin is on their pad 1.
        if !row["Designator"].starts_with(['R', 'U', 'D']) {
            continue;
        }
        let origin = [row["Mid X"].parse().unwrap(), row["Mid Y"].parse().unwrap()];
        assert!(has_point(&gerbers.holes, origin), "{row:?}");
        assert!(has_point(&gerbers.bottom_pads, origin), "{row:?}");
    }
}

fn close_every_window(kicad: &KicadGui) {
    let closed = kicad.call("kicad_close", json!({})).ok();

    assert_eq!(closed["closed"].as_array().unwrap().len(), 2);
    assert_eq!(kicad.window_info()["running"], false);
}

/// Makes the move that gives R10 the position and rotation of `part`.
fn move_r10_to(part: &Value) -> Value {
    json!({ "part": "R10", "x": part["x"], "y": part["y"], "rotation": part["rotation"] })
}
