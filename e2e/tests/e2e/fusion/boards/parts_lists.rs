//! The two lists that an assembler needs: the bill of materials (BOM) and the placements (CPL).

use std::path::Path;

use adom_e2e::{Rig, read};
use serde_json::{Value, json};

use super::samples::{edited_fixture, write_eagle_board, write_schematic};
use crate::fusion::support::{call_on_file, export, start_rig};

#[test]
fn the_bom_groups_equal_parts_and_leaves_out_what_is_not_fitted() {
    let rig = start_rig();
    let board = write_eagle_board(&rig.desktop);

    // Spreadsheets need the byte-order mark, and would take "+5V" for a formula without the `'`.
    let bom = export(&rig, "fusion_export_bom", &board, json!({ "partNumbers": false }));
    let expected_text = "\u{feff}Comment,Designator,Footprint,Quantity,Library\r\n\
        '+5V,J1,JACK,1,parts\r\n\
        10kΩ,\"R1,R2\",CHIP,2,parts\r\n";
    assert_eq!(bom.text(), expected_text);
    let left_out = json!({ "padless": ["LOGO"], "unfitted": ["R3", "R4", "R5", "R6", "R7"] });
    assert_eq!(bom.reply["leftOut"], left_out);

    let every_part =
        bom_rows(&rig, &board, json!({ "includeUnpopulated": true, "grouped": false }));
    assert_eq!(every_part.len(), 8);

    // Only R1 has a part number. So a list with part numbers does not group R1 with R2.
    let with_part_numbers = bom_rows(&rig, &board, json!({}));
    assert_eq!(with_part_numbers[1], "10kΩ,R1,CHIP,1,parts,C1");
}

#[test]
fn a_placement_is_at_a_parts_origin_or_the_center_of_its_pads() {
    let rig = start_rig();
    let board = write_eagle_board(&rig.desktop);

    let at_origins = cpl_rows(&rig, &board, json!({}));
    let at_centers = cpl_rows(&rig, &board, json!({ "position": "padCenter", "side": "bottom" }));

    let expected_at_origins =
        ["J1,25.0000,12.0000,Bottom,90", "R1,5.0000,5.0000,Top,0", "R2,10.0000,5.0000,Bottom,270"];
    assert_eq!(at_origins, expected_at_origins);
    assert_eq!(at_centers[0], "J1,26.0000,14.0000,Bottom,90");
}

#[test]
fn the_lists_follow_an_assembly_variant() {
    let rig = start_rig();
    let board = write_eagle_board(&rig.desktop);

    let lite = bom_rows(&rig, &board, json!({ "variant": "lite" }));
    assert_eq!(lite[1..], ["22kΩ,R1,CHIP,1,parts,C1", "0,R3,CHIP,1,parts,"]);

    // An empty name means the default variant, which has R2.
    let default = cpl_rows(&rig, &board, json!({ "variant": "" }));
    assert_eq!(default[2], "R2,10.0000,5.0000,Bottom,270");

    call_on_file(&rig, "fusion_export_bom", &board, json!({ "variant": "Pro" })).fails("not_found");
}

#[test]
fn a_modules_parts_are_listed_once_for_each_use_of_it() {
    let rig = start_rig();
    let module = r#"<modules><module name="FILTER"><parts>
        <part name="R1" library="parts" deviceset="R" device="" value="47"/>
        </parts></module></modules><sheets>"#;
    let two_uses = r#"<moduleinsts>
        <moduleinst name="LEFT" module="FILTER"/>
        <moduleinst name="RIGHT" module="FILTER" offset="100"/>
        </moduleinsts><nets>"#;
    let xml = edited_fixture("small.sch", &[("<sheets>", module), ("<nets>", two_uses)]);
    let schematic = rig.desktop.write("Downloads/modular.sch", xml);

    let rows = bom_rows(&rig, &schematic, json!({}));

    // The use named LEFT puts its name before "R1". RIGHT instead adds its offset of 100 to the 1.
    assert_eq!(rows[1], r#"47,"LEFT:R1,R101",CHIP,2,parts"#);
}

#[test]
fn a_list_is_written_where_asked_with_undo_or_else_to_the_temp_folder() {
    let rig = start_rig();
    let board = write_eagle_board(&rig.desktop);
    let output = rig.desktop.write("Downloads/cpl.csv", "mine");

    call_on_file(&rig, "fusion_export_cpl", &board, json!({ "outputPath": output })).ok();
    assert!(read(&output).starts_with("Designator"));

    rig.agent.call("file_undo", json!({ "path": output })).ok();
    assert_eq!(read(&output), "mine");

    let exported = call_on_file(&rig, "fusion_export_bom", &board, json!({})).ok();
    assert_eq!(exported["outputPath"], json!(rig.desktop.temp("adom-bom.csv")));
}

#[test]
fn the_schematic_supplies_part_numbers_and_do_not_fit_notes() {
    let rig = start_rig();
    let board = write_eagle_board(&rig.desktop);
    let inside_r1 = r#"<variant name="Lite" value="22kΩ"/>"#;
    let inside_r2 = r#"<variant name="Lite" populate="no"/>"#;
    let numbers = r#"<attribute name="LCSC" value="C2"/><attribute name="OC_FARNELL" value="9"/>"#;
    let note = r#"<attribute name="Note" value="Do not fit."/>"#;
    // R1's variant is replaced with part numbers, and R2's with a note.
    write_schematic(&rig.desktop, &[(inside_r1, numbers), (inside_r2, note)]);

    let bom = export(&rig, "fusion_export_bom", &board, json!({}));

    assert_eq!(bom.reply["leftOut"]["unfitted"][0], "R2");
    let expected_lines = [
        "\u{feff}Comment,Designator,Footprint,Quantity,Library,LCSC Part #,Farnell Part #",
        "'+5V,J1,JACK,1,parts,,",
        "10kΩ,R1,CHIP,1,parts,C2,9",
    ];
    assert_eq!(bom.text().lines().collect::<Vec<_>>(), expected_lines);
}

#[test]
fn a_board_that_disagrees_with_its_schematic_is_refused() {
    let rig = start_rig();
    let board = write_eagle_board(&rig.desktop);
    let changes = [
        ("+5V", "+12V"),
        (r#"package="JACK""#, r#"package="PLUG""#),
        (r#"name="R2""#, r#"name="R9""#),
    ];
    write_schematic(&rig.desktop, &changes);

    for verb in ["fusion_export_bom", "fusion_export_cpl"] {
        let refused = call_on_file(&rig, verb, &board, json!({})).fails("schematic_mismatch");

        // J1 differs in two ways. R2 is now only on the board, and R9 only in the schematic.
        let parts = refused.column("mismatches", "ref");
        let differences = refused.column("mismatches", "differsIn");
        assert_eq!(parts, ["J1", "J1", "R2", "R9"]);
        assert_eq!(differences, ["footprint", "value", "count", "count"]);
    }
}

#[track_caller]
fn bom_rows(rig: &Rig, file: &Path, args: Value) -> Vec<String> {
    rows_after_heading(&export(rig, "fusion_export_bom", file, args).text())
}

#[track_caller]
fn cpl_rows(rig: &Rig, file: &Path, args: Value) -> Vec<String> {
    rows_after_heading(&export(rig, "fusion_export_cpl", file, args).text())
}

fn rows_after_heading(csv: &str) -> Vec<String> {
    csv.lines().skip(1).map(str::to_owned).collect()
}
