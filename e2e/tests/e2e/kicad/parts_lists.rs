//! A parts list has the schematic's parts, values and part numbers, or it is not made at all.

use std::path::Path;

use adom_e2e::{names_in, read};
use serde_json::{Value, json};

use super::support::sample_board::Chip;
use super::support::sample_project::{
    C1_SYMBOL, board_parts, link_to_symbol, write_board, write_edited_root_sheet, write_project,
};
use super::support::{CsvRow, KicadRig, Version, read_csv};

on_both_kicads!(
    the_schematic_decides_what_every_list_holds,
    a_board_that_disagrees_with_its_schematic_is_refused_part_by_part,
    a_schematic_that_cannot_be_trusted_is_refused,
    a_sheet_that_kicad_cli_would_skip_stops_every_list,
    a_demo_with_stale_part_numbers_on_its_board_is_listed_as_kicad_lists_its_schematic,
);

/// The parts of the sample project that only its schematic marks as not fitted.
const UNFITTED: [&str; 3] = ["R2", "R3", "R4"];

fn the_schematic_decides_what_every_list_holds(version: Version) {
    let rig = KicadRig::start(version);
    let project = write_project(&rig.desktop);

    the_fabrication_bom_follows_the_schematic(&rig, &project);
    kicads_own_list_follows_the_schematic(&rig, &project, "pos", json!({ "format": "csv" }));
    kicads_own_list_follows_the_schematic(&rig, &project, "bom", json!({}));
    the_ipc2581_file_follows_the_schematic(&rig, &project);

    assert_eq!(names_in(&project), ["a.kicad_pcb", "a.kicad_pro", "a.kicad_sch", "sheets"]);
}

fn the_fabrication_bom_follows_the_schematic(rig: &KicadRig, project: &Path) {
    let folder = rig.agent.path("out");

    // KiCad's DRC cannot resolve a sheet's variable on the board, and calls that an error.
    let args = json!({ "saveTo": folder, "allowViolations": true });
    let exported = rig.call_on("kicad_export_fab", project, args).ok();

    let expected_lines = [
        "Comment,Designator,Footprint,Quantity,LCSC Part #,MPN,DigiKey Part #",
        "100 nF,C1,Chip,1,,,",
        "Shield,J1,Chip,1,C9,,",
        "4k7,R1,Chip,1,C25900,,311-ND",
        "1k,R101,Chip,1,,,",
        "2k,R201,Chip,1,,,",
        "NC,SW1,Chip,1,,,",
        "LM358,U1,Chip,1,,LM358DR,",
        "LM358,U2,Chip,1,,,",
    ];
    assert_eq!(read(folder.join("bom.csv")).lines().collect::<Vec<_>>(), expected_lines);
    let left_out = json!({ "excluded": ["FID1"], "offBoard": ["HS1"], "unfitted": UNFITTED });
    assert_eq!(exported["leftOut"], left_out);
    assert_eq!(exported["warnings"][1], "Part numbers that only the board has were not used: C1.");
}

fn kicads_own_list_follows_the_schematic(
    rig: &KicadRig,
    project: &Path,
    format: &str,
    options: Value,
) {
    let folder = rig.agent.path(format);

    let args = json!({ "format": format, "options": options, "saveTo": folder });
    let exported = rig.call_on("kicad_export", project, args).ok();

    assert_eq!(exported["leftOut"]["unfitted"], json!(UNFITTED), "{format}");
    let list = read(folder.join("a.csv"));
    let has_cell = |text: &str| list.contains(&format!("\"{text}\""));
    assert!(has_cell("R1"), "{list}");
    assert!(has_cell("R201"), "{list}");
    assert!(has_cell("2k"), "{list}");
    for reference in UNFITTED {
        assert!(!has_cell(reference), "{list}");
    }
}

fn the_ipc2581_file_follows_the_schematic(rig: &KicadRig, project: &Path) {
    let folder = rig.agent.path("ipc2581");

    let options = json!({ "bom-col-mfg-pn": "MPN" });
    let args = json!({ "format": "ipc2581", "options": options, "saveTo": folder });
    rig.call_on("kicad_export", project, args).ok();

    let xml = read(folder.join("a.xml"));
    assert!(xml.contains("LM358DR"), "the schematic's part number is there");
    assert!(!xml.contains("a resistor"), "the board's stale part number is not");
}

fn a_board_that_disagrees_with_its_schematic_is_refused_part_by_part(version: Version) {
    let rig = KicadRig::start(version);
    let project = write_project(&rig.desktop);
    write_board(&rig.desktop, &disagreeing_parts());

    let args = json!({ "outputDir": "~/boards/fab", "allowViolations": true });
    let refused = rig
        .call_on("kicad_export_fab", &project, args)
        .fails("schematic_mismatch");

    let mismatches = refused["mismatches"].as_array().unwrap();
    let summaries: Vec<_> = mismatches.iter().map(summarize_mismatch).collect();
    // Each line is the part, what differs, and then what the schematic and the board have.
    let expected = [
        "C1|value|100 nF|1 uF",
        "R1|reference|C1|R1",
        "R101|value|1k|DNP",
        "R201|fitted|yes|no",
        "SW1|count|1|2",
        "U1|footprint|Stock:Chip|Lib:Other",
        "U2|count|1|0",
        "U9|count|0|1",
    ];
    assert_eq!(summaries, expected);
    assert!(!rig.desktop.path("boards/fab").exists());

    rig.call_on("kicad_export", &project, json!({ "format": "pos" }))
        .fails("schematic_mismatch");
}

/// Returns the sample board's parts, changed to disagree with the schematic in each possible way.
fn disagreeing_parts() -> Vec<Chip> {
    let mut parts = board_parts();
    for part in &mut parts {
        match part.reference.as_str() {
            "R1" => part.items = link_to_symbol(C1_SYMBOL),
            "C1" => part.value = "1 uF".into(),
            "U1" => part.footprint = "Lib:Other",
            "U2" => {
                part.reference = "U9".into();
                // The value is spelt out as the schematic has it, so only the reference differs.
                part.value = "LM358".into();
            }
            "R101" => part.value = "DNP".into(),
            "R201" => {
                // The value is the schematic's, so only the DNP flag differs.
                part.value = "2k".into();
                part.items = "(attr smd dnp)".into();
            }
            _ => {}
        }
    }
    // The board already has one SW1.
    parts.push(Chip::new("SW1", "NC", [145.0, 125.0]));
    parts
}

/// Writes a mismatch as "part|what differs|value in the schematic|value on the board".
fn summarize_mismatch(mismatch: &Value) -> String {
    let fields = ["ref", "differsIn", "schematic", "board"];
    fields.map(|field| mismatch[field].as_str().unwrap()).join("|")
}

fn a_schematic_that_cannot_be_trusted_is_refused(version: Version) {
    let rig = KicadRig::start(version);
    let project = write_project(&rig.desktop);
    let export = || {
        let args = json!({ "outputDir": "~/boards/fab", "allowViolations": true });
        rig.call_on("kicad_export_fab", &project, args)
    };

    write_edited_root_sheet(&rig.desktop, "RSET_PART", "UNDEFINED");
    export()
        .fails("unresolved_variable")
        .error_contains("R1 (${UNDEFINED})");

    // This gives two parts the reference R2.
    write_edited_root_sheet(&rig.desktop, r#""R3""#, r#""R2""#);
    let refused = export().fails("not_annotated");
    assert_eq!(refused["references"], json!(["R2"]));

    write_edited_root_sheet(&rig.desktop, "(kicad_sch", "\u{feff}(kicad_sch");
    export().fails("invalid_file").error_contains("byte-order mark");

    write_edited_root_sheet(&rig.desktop, "channel.kicad_sch", "gone.kicad_sch");
    export().fails("not_found").error_contains("gone.kicad_sch");

    assert!(!rig.desktop.path("boards/fab").exists());
}

/// `kicad-cli` silently leaves out a sheet whose path has a variable in it.
fn a_sheet_that_kicad_cli_would_skip_stops_every_list(version: Version) {
    let rig = KicadRig::start(version);
    let project = write_project(&rig.desktop);
    write_edited_root_sheet(&rig.desktop, "sheets/", "${KIPRJMOD}/sheets/");
    let folder = rig.agent.path("out");

    let exports = [
        ("kicad_export_fab", json!({ "saveTo": folder, "allowViolations": true })),
        ("kicad_export", json!({ "format": "bom", "saveTo": folder })),
    ];
    // The root sheet uses its sub-sheet twice, as "left" and "right". The error names the first.
    let skipped_sheet = "/left/";
    for (verb, args) in exports {
        rig.call_on(verb, &project, args)
            .fails("kicad_unsupported")
            .error_contains(skipped_sheet);
    }

    assert!(!folder.exists());
}

fn a_demo_with_stale_part_numbers_on_its_board_is_listed_as_kicad_lists_its_schematic(
    version: Version,
) {
    let rig = KicadRig::start(version);
    let project = rig.copy_demo("stickhub");
    let folder = rig.agent.path("out");

    let exported = rig
        .call_on("kicad_export_fab", &project, json!({ "saveTo": folder }))
        .ok();

    let our_bom = read_csv(&folder.join("bom.csv"));
    let left_out = exported["leftOut"].to_string();
    let mut parts_compared = 0;
    for theirs in kicads_own_bom(&rig, &project.join("StickHub.kicad_sch")) {
        let reference = &theirs["Reference"];
        let Some(ours) = find_row_of_part(&our_bom, reference) else {
            assert!(left_out.contains(&format!("\"{reference}\"")), "{theirs:?}");
            continue;
        };
        assert_eq!(ours["Comment"], theirs["Value"], "{theirs:?}");
        assert_eq!(ours["MPN"], theirs["MPN"].trim(), "{theirs:?}");
        parts_compared += 1;
    }
    assert!(parts_compared > 70);
    assert_eq!(exported["placements"], parts_compared);
}

/// Has KiCad itself list the fitted parts of a schematic, one to a row.
fn kicads_own_bom(rig: &KicadRig, schematic: &Path) -> Vec<CsvRow> {
    let columns = "Reference,Value,MPN";
    let command = format!("sch export bom --exclude-dnp --fields {columns} --labels {columns}");
    let output = rig.desktop.temp("kicad.csv");
    rig.kicad_cli(&command, schematic, &output);
    read_csv(&output)
}

/// Finds a part in our bill of materials, where one row names all the parts of a kind.
fn find_row_of_part<'a>(bom: &'a [CsvRow], reference: &str) -> Option<&'a CsvRow> {
    bom.iter()
        .find(|row| row["Designator"].split(',').any(|name| name == reference))
}
