//! Reading a board in each of its forms, converting between them, and refusing a broken file.

use std::fs::File;
use std::path::{Path, PathBuf};

use adom_e2e::{Desktop, Rig, read};
use serde_json::json;

use super::samples::{
    edited_fixture, write_eagle_board, write_fusion_board, write_schematic, write_zip,
};
use crate::fusion::support::{board_info, call_on_file, export, fixture, start_rig};
use crate::support::MIB;

#[test]
fn a_boards_size_counts_and_pads_are_read() {
    let rig = start_rig();
    let board = write_eagle_board(&rig.desktop);

    let summary = board_info(&rig, &board, json!({}));
    assert_eq!(summary["outline"], json!({ "x": 0.0, "y": 0.0, "width": 40.0, "height": 20.0 }));
    assert_eq!(summary["thickness"], 1.648);
    assert_eq!(summary["thicknessSource"], "designRules");
    let expected_counts = json!({
        "bottom": 2,
        "components": 9,
        "errors": 1,
        "nets": 2,
        "padless": 1,
        "traces": 2,
        "unrouted": 1,
        "vias": 1,
    });
    assert_eq!(summary["counts"], expected_counts);

    // The jack is mirrored and turned by a quarter.
    let jack = board_info(&rig, &board, json!({ "part": "j?" }));
    let expected_pads = json!([
        { "pad": "J1.1", "x": 25.0, "y": 12.0, "net": "GND" },
        { "pad": "J1.2", "x": 27.0, "y": 16.0 },
    ]);
    assert_eq!(jack["components"][0]["pads"], expected_pads);
}

#[test]
fn a_board_reads_the_same_in_every_form() {
    let rig = start_rig();
    let desktop = &rig.desktop;
    let eagle_board = write_eagle_board(desktop);
    let fusion_board = write_fusion_board(desktop);
    let windows_text = format!("\u{feff}{}", read(&eagle_board).replace('\n', "\r\n"));
    let windows_board = desktop.write("Downloads/W.BRD", windows_text);
    let project = write_project_archive(desktop, &fusion_board);
    let converted_board = convert_to_eagle(&rig, &fusion_board);

    for board in [&fusion_board, &windows_board, &project, &converted_board] {
        assert_same_contents(&rig, board, &eagle_board);
    }

    let unconverted = export(&rig, "fusion_export_eagle_source", &eagle_board, json!({}));
    assert_eq!(unconverted.text(), read(&eagle_board));

    let layers = call_on_file(&rig, "fusion_detect_layers", &fusion_board, json!({})).ok();
    // Fusion stores the layers that EAGLE numbers 15 and 16 as 303 and 304.
    assert_eq!(layers["copperLayers"], json!([1, 2, 15, 16]));
    assert_eq!(layers["storedLayers"], json!([1, 2, 303, 304]));

    // The schematic says which parts are in a variant, so this export reads both files.
    let placements = export(&rig, "fusion_export_cpl", &project, json!({ "variant": "Lite" }));
    assert_eq!(placements.text().lines().skip(1).count(), 3);
}

/// Writes a whole Fusion project, which is a zip of the board's zip and the schematic's.
fn write_project_archive(desktop: &Desktop, fusion_board: &Path) -> PathBuf {
    let schematic = write_zip(desktop, "schematic.zip", &[("a.sch", &fixture("small.sch"))]);
    write_zip(desktop, "all.f3z", &[("1.fbrd", fusion_board), ("2.fsch", &schematic)])
}

/// Converts the board, checks that nothing of Fusion's own is left, and returns the new file.
fn convert_to_eagle(rig: &Rig, fusion_board: &Path) -> PathBuf {
    let converted = export(rig, "fusion_export_eagle_source", fusion_board, json!({}));

    assert_eq!(converted.reply["dropped"], json!({ "teardrop": 1 }));
    let xml = converted.text();
    // 304 and 64 are the two numbers by which Fusion refers to the bottom copper layer.
    for fusion_only in ["304", "64", "polygonpour"] {
        assert!(!xml.contains(fusion_only), "{fusion_only}");
    }
    rig.desktop.write("Downloads/back.brd", xml)
}

fn assert_same_contents(rig: &Rig, board: &Path, expected_board: &Path) {
    for list in ["components", "nets", "traces", "vias", "unrouted", "errors"] {
        let actual = board_info(rig, board, json!({ "show": list }));
        let expected = board_info(rig, expected_board, json!({ "show": list }));

        assert!(actual[list][0].is_object(), "{board:?} has no {list}");
        assert_eq!(actual[list], expected[list], "{board:?}");
    }
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let rig = start_rig();
    let assert_invalid = |content: &[u8], explanation: &str| {
        let file = rig.desktop.write("Downloads/a.brd", content);
        let refused = call_on_file(&rig, "fusion_board_info", &file, json!({}));
        refused.fails("invalid_file").error_contains(explanation);
    };

    // Old EAGLE versions and several other programs also name their boards `.brd`.
    assert_invalid(&[0x10, 0x80, 1, 0], "binary format");
    assert_invalid(&[3, 0, 0x14, 0], "another program");
    assert_invalid(b"PCBNEW-BOARD Version 1", "KiCad");

    assert_invalid(b"", "empty");
    let xml = std::fs::read(fixture("small.brd")).unwrap();
    assert_invalid(&xml[..900], "cut off");
    let archive = std::fs::read(write_fusion_board(&rig.desktop)).unwrap();
    assert_invalid(&archive[..200], "damaged archive");

    // The stray "/>" after each tag would fool a depth check that counts it as a closing tag.
    let opening_tags = "<a>/>".repeat(100_000);
    let closing_tags = "</a>".repeat(100_000);
    assert_invalid(format!("<eagle>{opening_tags}{closing_tags}</eagle>").as_bytes(), "nested");

    let unknown_package = edited_fixture("small.brd", &[(r#"package="JACK""#, r#"package="X""#)]);
    assert_invalid(unknown_package.as_bytes(), "lacks");
}

#[test]
fn an_archive_that_expands_beyond_the_limit_is_refused() {
    let rig = start_rig();
    let zeros = rig.desktop.path("zeros");
    File::create(&zeros).unwrap().set_len(129 * MIB).unwrap();
    let archive = write_zip(&rig.desktop, "bomb.fbrd", &[("a.brd", &zeros)]);

    let refused = call_on_file(&rig, "fusion_board_info", &archive, json!({}));

    refused.fails("too_large").error_contains("128 MiB");
}

#[test]
fn a_schematic_gives_no_placements() {
    let rig = start_rig();
    write_eagle_board(&rig.desktop);
    let schematic = write_schematic(&rig.desktop, &[]);

    let refused = call_on_file(&rig, "fusion_export_cpl", &schematic, json!({}));

    refused.fails("invalid_args");
}

#[test]
fn a_call_that_names_no_file_needs_fusion() {
    let rig = start_rig();

    let refused = rig.agent.call("fusion_board_info", json!({}));

    refused.fails("fusion_not_installed");
}
