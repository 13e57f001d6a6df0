//! `kicad_export_fab` on a board with no schematic.
//!
//! It makes three files: `gerbers.zip`, the bill of materials `bom.csv`, and the placements
//! `cpl.csv`. All are measured from the board's origin at (90, 150), with y pointing up.

use std::path::Path;

use adom_e2e::{names_in, read, scratch};
use serde_json::json;

use super::support::sample_board::{Chip, board_of, board_with, footprint_field};
use super::support::{Gerbers, KicadRig, Version, has_point, read_csv};

on_both_kicads!(
    the_three_files_agree_on_origin_sides_angles_and_parts,
    unrouted_nets_stop_the_export_unless_they_are_allowed,
    a_panel_gets_unique_references_and_lines_that_an_assembler_accepts,
);

fn the_three_files_agree_on_origin_sides_angles_and_parts(version: Version) {
    let rig = KicadRig::start(version);
    let board = rig.desktop.write("boards/a.kicad_pcb", assorted_board());
    let output = scratch();

    let exported = rig
        .call_on("kicad_export_fab", &board, json!({ "saveTo": output.path() }))
        .ok();

    assert_eq!(exported["leftOut"], json!({ "excluded": ["TP1"], "unfitted": ["R3", "R4"] }));
    assert_placements(&output.path().join("cpl.csv"));
    assert_bill_of_materials(&output.path().join("bom.csv"));
    assert_pads_and_holes(&Gerbers::read(output.path()));

    other_conventions_change_the_placements(&rig, &board);
    rig.call("file_undo", json!({ "path": "~/boards/fab" })).ok();
    assert!(names_in(rig.desktop.path("boards/fab")).is_empty());
}

/// Checks the placements of [`assorted_board`]. A part on the back gets 180 degrees minus its angle
/// in KiCad. D2 and D3 are also adjusted by their `FT` fields.
fn assert_placements(file: &Path) {
    let expected = [
        "Designator,Mid X,Mid Y,Layer,Rotation",
        "D1,40.0000,45.0000,Bottom,180",
        "D2,50.0000,45.0000,Bottom,270",
        "D3,59.5000,46.0000,Top,90",
        "J1,30.0000,20.0000,Top,0",
        "R1,20.0000,45.0000,Top,30",
        "R2,30.0000,45.0000,Bottom,170",
    ];
    assert_eq!(read(file).lines().collect::<Vec<_>>(), expected);
}

fn assert_bill_of_materials(file: &Path) {
    // Spreadsheets need the byte-order mark, and would take "=LED" for a formula without the `'`.
    let expected = [
        "\u{feff}Comment,Designator,Footprint,Quantity,LCSC Part #",
        "'=LED,D1,Chip,1,",
        "1N4148,\"D2,D3\",Chip,2,",
        "Jack,J1,Jack,1,",
        "10kΩ,\"R1,R2\",Chip,2,C25804",
    ];
    assert_eq!(read(file).lines().collect::<Vec<_>>(), expected);
}

fn assert_pads_and_holes(gerbers: &Gerbers) {
    let j1_first_pad = [30.0, 20.0];
    assert!(has_point(&gerbers.holes, j1_first_pad));
    assert!(has_point(&gerbers.top_pads, j1_first_pad));

    // D1 is on the back, with a pad to either side of (40, 45).
    assert!(has_point(&gerbers.bottom_pads, [39.0, 45.0]));
    assert!(has_point(&gerbers.bottom_pads, [41.0, 45.0]));
    assert!(!has_point(&gerbers.top_pads, [41.0, 45.0]));

    // R1 is at (20, 45), and its pads are 1 mm from there.
    let r1_angle = 30_f64.to_radians();
    let r1_second_pad = [20.0 + r1_angle.cos(), 45.0 + r1_angle.sin()];
    assert!(has_point(&gerbers.top_pads, r1_second_pad));
}

/// Exports into `~/boards/fab`, with corrections to the angles by footprint and by reference.
fn other_conventions_change_the_placements(rig: &KicadRig, board: &Path) {
    let args = json!({
        "outputDir": "~/boards/fab",
        "position": "padCenter",
        "bottomRotation": "asInKicad",
        "corrections": { "ch*": 90, "R2": 5 },
    });

    rig.call_on("kicad_export_fab", board, args).ok();

    // J1 moves to the center of its pads. R2 gets its own 10 degrees plus 5, because a correction
    // by reference wins over one by footprint. D1 gets the 90 of its footprint, "Chip".
    let placements = rig.desktop.read("boards/fab/cpl.csv");
    assert!(placements.contains("J1,35.0000,20.0000,Top,0\r"), "{placements}");
    assert!(placements.contains("R2,30.0000,45.0000,Bottom,15\r"), "{placements}");
    assert!(placements.contains("D1,40.0000,45.0000,Bottom,90\r"), "{placements}");
}

fn unrouted_nets_stop_the_export_unless_they_are_allowed(version: Version) {
    let rig = KicadRig::start(version);
    // This puts the jack's three pads on one net, with no track between them.
    let unrouted = assorted_board().replace("(drill 1)", r#"(drill 1) (net 1 "SIG")"#);
    let board = rig.desktop.write("boards/a.kicad_pcb", unrouted);
    let folder = rig.desktop.path("boards/fab");

    let args = json!({ "outputDir": "~/boards/fab", "allowViolations": false });
    let refused = rig.call_on("kicad_export_fab", &board, args).fails("drc_failed");
    assert_eq!(refused["counts"]["unconnected"], 2);
    assert!(!folder.exists());

    let args = json!({ "outputDir": "~/boards/fab", "allowViolations": true });
    let exported = rig.call_on("kicad_export_fab", &board, args).ok();
    let warning = exported["warnings"][0].as_str().unwrap();
    assert!(warning.contains("unrouted"), "{warning}");
    assert_eq!(names_in(&folder), ["bom.csv", "cpl.csv", "gerbers.zip"]);
}

fn a_panel_gets_unique_references_and_lines_that_an_assembler_accepts(version: Version) {
    const MAX_LINE_BYTES: usize = 2048;
    let rig = KicadRig::start(version);
    let board = rig.desktop.write("boards/a.kicad_pcb", panel_of_leds());
    let folder = rig.agent.path("out");
    let export = |corrections| {
        let args = json!({ "saveTo": folder, "corrections": corrections });
        rig.call_on("kicad_export_fab", &board, args)
    };

    // No part matches "Chop", so the export is refused.
    let misspelt = export(json!({ "Chip": 90, "Chop": 90 })).fails("invalid_args");
    assert_eq!(misspelt["nearest"][0], "Chip");

    export(json!({ "lib:chip": 90 })).ok();

    let placements = read_csv(&folder.join("cpl.csv"));
    let placed: Vec<_> = placements.iter().map(|row| row["Designator"].as_str()).collect();
    assert_eq!(placed.len(), 403);
    assert_eq!(placed[..5], ["LED1", "LED1_2", "LED1_4", "led1_5", "LED2"]);
    assert!(placements.iter().all(|row| row["Rotation"] == "90"));

    let bom_file = folder.join("bom.csv");
    let bom = read_csv(&bom_file);
    let listed_in_bom: Vec<_> = bom.iter().flat_map(|row| row["Designator"].split(',')).collect();
    assert_eq!(listed_in_bom, placed);
    assert!(read(&bom_file).lines().all(|line| line.len() <= MAX_LINE_BYTES));
}

/// Returns a board with parts on both sides, at several angles, and left out in each possible way.
fn assorted_board() -> String {
    let chips = [
        Chip::new("R1", "10kΩ", [110.0, 105.0])
            .rotated(30.0)
            .with_field("LCSC", "C25804"),
        Chip::new("R2", "10kΩ", [120.0, 105.0])
            .on_back()
            .rotated(10.0)
            .with_field("LCSC", "C25804"),
        Chip::new("D1", "=LED", [130.0, 105.0]).on_back(),
        Chip::new("D2", "1N4148", [140.0, 105.0])
            .on_back()
            .with_field("FT Rotation Offset", "90"),
        Chip::new("D3", "1N4148", [150.0, 105.0])
            .rotated(90.0)
            .with_field("FT Position Offset", "1,0.5"),
        Chip::new("R3", "0", [110.0, 115.0]).with("(attr smd dnp)"),
        Chip::new("R4", "DNP", [120.0, 115.0]),
        Chip::new("TP1", "test", [130.0, 115.0]).with("(attr smd exclude_from_bom)"),
    ];
    board_with(&chips, &jack())
}

/// Returns the through-hole part J1, whose origin, pads and drawing each have a different center.
fn jack() -> String {
    let reference = footprint_field("Reference", "J1");
    let value = footprint_field("Value", "Jack");
    let pad_shape = r#"(size 1.7 1.7) (drill 1) (layers "*.Cu" "*.Mask")"#;
    format!(
        r#"(footprint "Lib:Jack" (layer "F.Cu") (at 120 130) {reference} {value}
    (fp_line (start -3 -8) (end 20 -8) (stroke (width 0.12) (type solid)) (layer "F.SilkS"))
    (pad "1" thru_hole circle (at 0 0) {pad_shape})
    (pad "2" thru_hole circle (at 3 0) {pad_shape})
    (pad "3" thru_hole circle (at 10 0) {pad_shape}))"#
    )
}

/// Returns a board of 403 fitted LEDs. "LED1" is repeated, as it is on a panel of several boards.
///
/// The export must give each repeat a new name. A fitted LED already has the name LED1_2, and an
/// unfitted one has LED1_3, so the two repeats get the suffixes 4 and 5.
fn panel_of_leds() -> String {
    const COLUMNS: usize = 17;
    let mut references: Vec<_> = (1..=400).map(|number| format!("LED{number}")).collect();
    references.extend(["LED1", "led1", "LED1_2"].map(str::to_owned));

    let mut leds = vec![Chip::new("LED1_3", "DNP", [110.0, 110.0]).on_back()];
    for (index, reference) in references.iter().enumerate() {
        let x = 103.0 + (index % COLUMNS) as f64 * 3.3;
        let y = 102.0 + (index / COLUMNS) as f64 * 1.3;
        leds.push(Chip::new(reference, "Red", [x, y]));
    }
    board_of(&leds)
}
