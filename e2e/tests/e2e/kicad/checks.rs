//! The design rule check (DRC) of a board, and the electrical rule check (ERC) of a schematic.

use std::path::Path;

use adom_e2e::{Reply, read, stdout_of, tree, write};
use serde_json::{Value, json};

use super::support::sample_board::board_with;
use super::support::{KicadRig, Version, findings};

on_both_kicads!(
    drc_gives_kicads_own_counts_and_positions_and_leaves_the_design_alone,
    erc_places_a_finding_on_its_symbol,
    custom_rules_are_applied_and_rules_that_kicad_would_ignore_are_refused,
);

/// A script that refills a board's zones in place, which KiCad 9's command line cannot do.
const REFILL_ZONES: &str = "
import pcbnew, sys
board = pcbnew.LoadBoard(sys.argv[1])
pcbnew.ZONE_FILLER(board).Fill(board.Zones())
board.Save(sys.argv[1])";

fn drc_gives_kicads_own_counts_and_positions_and_leaves_the_design_alone(version: Version) {
    let rig = KicadRig::start(version);
    let boards_by_demo = [
        ("multichannel", "multichannel_mixer-unrouted.kicad_pcb"),
        ("interf_u", "interf_u.kicad_pcb"),
    ];

    for (demo, board_name) in boards_by_demo {
        let project = rig.copy_demo(demo);
        let board = project.join(board_name);
        let files_before = tree(&project);

        let checked = rig.call_on("kicad_run_drc", &board, json!({ "limit": 2000 })).ok();
        assert!(tree(&project) == files_before, "the check changed {demo}");

        let page = rig
            .call_on("kicad_run_drc", &board, json!({ "offset": 1, "limit": 2 }))
            .ok();
        assert_eq!(findings(&page), findings(&checked)[1..3]);
        assert_eq!(page["nextOffset"], 3);

        let report = run_kicads_own_drc(&rig, &board, &checked);
        assert_same_counts(&checked, &report);
        assert_same_positions(&checked, &report);
    }
}

/// Has KiCad itself make the check that the bridge made in `checked`, and returns KiCad's report.
fn run_kicads_own_drc(rig: &KicadRig, board: &Path, checked: &Reply) -> Value {
    let mut command = String::from("pcb drc --format json");
    let was_compared_with_schematic = !checked["counts"]["parity"].is_null();
    if was_compared_with_schematic {
        command += " --schematic-parity";
    }

    match rig.version {
        Version::Nine => {
            let mut python = rig.desktop.program("/usr/bin/python3".into(), &["-c", REFILL_ZONES]);
            stdout_of(python.arg(board));
        }
        Version::Ten => command += " --refill-zones",
    }

    let report = rig.kicad_cli(&command, board, &rig.desktop.temp("report.json"));
    serde_json::from_str(&report).unwrap()
}

fn assert_same_counts(checked: &Reply, report: &Value) {
    let our_count = |name: &str| checked["counts"][name].as_u64().unwrap_or(0) as usize;

    assert_eq!(our_count("violations"), list(report, "violations").len());
    assert_eq!(our_count("unconnected"), list(report, "unconnected_items").len());
    assert_eq!(our_count("parity"), list(report, "schematic_parity").len());
}

/// Counts our findings that lie at a position named in KiCad's report. There must be at least as
/// many of those as the report has violations.
///
/// No closer match is possible, because KiCad's report varies from run to run. It may name either
/// item of a violation first, and it may name any two ends of an unrouted net.
fn assert_same_positions(checked: &Reply, report: &Value) {
    let violations = list(report, "violations");
    let mut their_positions = Vec::new();
    for finding in violations.iter().chain(list(report, "schematic_parity")) {
        for item in list(finding, "items") {
            their_positions.push(item["pos"].clone());
        }
    }

    let mut matches = 0;
    for finding in findings(checked) {
        let position = json!({ "x": finding["x"], "y": finding["y"] });
        if their_positions.contains(&position) {
            matches += 1;
        }
    }

    assert!(!violations.is_empty());
    assert!(matches >= violations.len(), "{matches} of {}", violations.len());
}

#[track_caller]
fn list<'a>(object: &'a Value, field: &str) -> &'a [Value] {
    object[field].as_array().unwrap()
}

fn erc_places_a_finding_on_its_symbol(version: Version) {
    let rig = KicadRig::start(version);
    let project = rig.copy_demo("pic_programmer");
    // This gives the connector J1 a footprint from a library that does not exist.
    let sheet = project.join("pic_programmer.kicad_sch");
    write(&sheet, read(&sheet).replace("Connector_Dsub:", "Nowhere:"));

    let filter = json!({ "part": "J1", "kind": "footprint*" });
    let checked = rig.call_on("kicad_run_erc", &project, filter).ok();

    let finding = &findings(&checked)[0];
    let info = rig
        .call_on("kicad_schematic_info", &project, json!({ "part": "J1" }))
        .ok();
    let symbol = &info["parts"][0];
    assert_eq!(finding["x"], symbol["x"]);
    assert_eq!(finding["y"], symbol["y"]);
    assert_eq!(finding["sheet"], "/");

    // A finding's number is enough to get a picture of it.
    rig.call_on("kicad_render", &sheet, json!({ "violation": finding["n"] }))
        .ok();
}

fn custom_rules_are_applied_and_rules_that_kicad_would_ignore_are_refused(version: Version) {
    let rig = KicadRig::start(version);
    let desktop = &rig.desktop;
    let thin_track =
        r#"(segment (start 110 110) (end 120 110) (width 0.3) (layer "F.Cu") (net 1))"#;
    let board = desktop.write("boards/a.kicad_pcb", board_with(&[], thin_track));
    let run_drc = |args| rig.call_on("kicad_run_drc", &board, args);

    let without_project = run_drc(json!({})).ok();
    let warning = without_project["warnings"][0].as_str().unwrap();
    assert!(warning.contains("default rules"), "{warning}");

    desktop.write("boards/a.kicad_pro", "{}");
    desktop.write("boards/a.kicad_dru", wide_track_rule("F.Cu"));
    let with_rule = run_drc(json!({ "severity": "error" })).ok();
    assert_eq!(with_rule["passed"], false);
    assert_eq!(with_rule["kinds"][0]["kind"], "track_width");

    // There is no layer of this name.
    desktop.write("boards/a.kicad_dru", wide_track_rule("F.Copper"));
    run_drc(json!({})).fails("invalid_rules");

    // A merge conflict has been left in the project file.
    desktop.write("boards/a.kicad_dru", wide_track_rule("F.Cu"));
    desktop.write("boards/a.kicad_pro", "{\n<<<<<<< HEAD\n}");
    run_drc(json!({})).fails("invalid_rules").error_contains("line 2");
}

/// Returns a rules file, with a comment and CRLF, that needs tracks on `layer` to be 0.5 mm wide.
fn wide_track_rule(layer: &str) -> String {
    let rule = format!(r#"(rule wide (layer "{layer}") (constraint track_width (min 0.5mm)))"#);
    format!("(version 1)\r\n# Wide.\r\n{rule}")
}
