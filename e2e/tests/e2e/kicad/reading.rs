//! Reading boards and schematics, which the bridge does with its own parser.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Reply, read, stdout_of};
use serde_json::{Value, json};

use super::support::sample_board::{Chip, board_of};
use super::support::{KicadRig, Version};

on_both_kicads!(
    every_demo_is_read_completely,
    a_sheet_that_is_used_twice_has_the_references_and_nets_that_kicad_gives_it,
);

fn every_demo_is_read_completely(version: Version) {
    let rig = KicadRig::start(version);
    rig.desktop.owner(&["share", version.demos().to_str().unwrap()]);

    let boards = find_demo_files(version, "*.kicad_pcb");
    assert!(boards.len() >= 15);
    for board in boards {
        assert_summary_matches_file(&rig, &board);
    }

    for project in find_demo_files(version, "*.kicad_pro") {
        if project.with_extension("kicad_sch").exists() {
            let summary = rig.call_on("kicad_schematic_info", &project, json!({})).ok();
            assert!(summary["partCount"].as_u64().unwrap() > 0, "{project:?}");
        }
    }
}

fn find_demo_files(version: Version, pattern: &str) -> Vec<PathBuf> {
    let mut find = Command::new("find");
    find.arg(version.demos()).args(["-name", pattern]);
    stdout_of(&mut find).lines().map(PathBuf::from).collect()
}

fn assert_summary_matches_file(rig: &KicadRig, board: &Path) {
    let summary = rig.call_on("kicad_board_info", board, json!({})).ok();

    let text = read(board);
    let counts = &summary["counts"];
    assert_eq!(counts["parts"], count_items(&text, "(footprint"), "{board:?}");
    assert_eq!(counts["pads"], count_items(&text, "(pad"), "{board:?}");
    assert_eq!(counts["vias"], count_items(&text, "(via"), "{board:?}");
    assert!(summary["outline"]["width"].as_f64().unwrap() > 1.0, "{board:?}");
    assert!(summary.to_string().len() < 4000, "the summary of {board:?} is too long");
}

/// Counts the lines whose first word is `opening`. KiCad starts each item on a line of its own.
fn count_items(text: &str, opening: &str) -> usize {
    let first_words = text.lines().filter_map(|line| line.split_whitespace().next());
    first_words.filter(|word| *word == opening).count()
}

fn a_sheet_that_is_used_twice_has_the_references_and_nets_that_kicad_gives_it(version: Version) {
    let rig = KicadRig::start(version);
    let project = rig.copy_demo("complex_hierarchy");
    let schematic_info = |args| rig.call_on("kicad_schematic_info", &project, args).ok();
    let board_info = |args| rig.call_on("kicad_board_info", &project, args).ok();

    let sheets = schematic_info(json!({}));
    assert_eq!(sheets["total"], 3, "the root sheet, and two uses of its sub-sheet");

    let parts = schematic_info(json!({ "show": "parts", "limit": 1000 }));
    let mut references = parts.column("parts", "ref");
    references.sort();
    let root_sheet = project.join("complex_hierarchy.kicad_sch");
    assert_eq!(references, references_in_kicads_netlist(&rig, &root_sheet));

    // A transistor on one use of the sheet has the same three nets as it has on the board.
    let transistors = schematic_info(json!({ "sheet": "AMPLI_HT_VERTICAL", "part": "Q*" }));
    let transistor = &transistors.column("parts", "ref")[0];
    let symbol = schematic_info(json!({ "part": transistor }));
    let footprint = board_info(json!({ "part": transistor }));
    let pin_nets = nets_of(&symbol["parts"][0]["pins"]);
    let pad_nets = nets_of(&footprint["parts"][0]["pads"]);
    assert_eq!(pin_nets, pad_nets);
    assert_eq!(pin_nets.len(), 3);

    let board_ground = board_info(json!({ "net": "gnd" }));
    let schematic_ground = schematic_info(json!({ "net": "GND" }));
    assert_eq!(board_ground["nets"][0]["padCount"], schematic_ground["nets"][0]["padCount"]);
}

/// Has KiCad itself export a netlist, and returns the references of its parts, sorted.
fn references_in_kicads_netlist(rig: &KicadRig, schematic: &Path) -> Vec<String> {
    let netlist = rig.kicad_cli("sch export netlist", schematic, &rig.desktop.temp("netlist"));

    // Each part starts with `(comp (ref "R1")`, which the two versions lay out differently.
    let without_spaces = netlist.replace(char::is_whitespace, "");
    let mut references = Vec::new();
    for part in without_spaces.split("(comp(ref\"").skip(1) {
        let (reference, _) = part.split_once('"').unwrap();
        references.push(reference.to_owned());
    }
    references.sort();
    references
}

/// Returns the nets of a list of pins or pads.
fn nets_of(contacts: &Value) -> BTreeSet<String> {
    let contacts = contacts.as_array().unwrap();
    contacts.iter().map(|contact| contact["net"].to_string()).collect()
}

#[test]
fn a_board_that_was_saved_on_windows_reads_the_same() {
    let rig = KicadRig::start(Version::Nine);
    let unix_text = board_with_one_resistor();
    let windows_text = format!("\u{feff}{}", unix_text.replace('\n', "\r\n"));

    let from_unix = write_and_read_r1(&rig, "a.kicad_pcb", unix_text.as_bytes()).ok();
    let from_windows =
        write_and_read_r1(&rig, "Révision 2.KICAD_PCB", windows_text.as_bytes()).ok();

    // Pad 1 is 1 mm left of R1's origin, and the quarter turn puts it 1 mm below.
    let first_pad = json!({ "pad": "1", "x": 110.0, "y": 111.0, "size": [0.8, 0.8] });
    assert_eq!(from_unix["parts"][0]["pads"][0], first_pad);
    assert_eq!(from_windows["parts"], from_unix["parts"]);
}

#[test]
fn a_board_that_cannot_be_read_says_why() {
    let rig = KicadRig::start(Version::Nine);
    let text = board_with_one_resistor();

    let cut_off = &text.as_bytes()[..400];
    write_and_read_r1(&rig, "b.kicad_pcb", cut_off)
        .fails("invalid_file")
        .error_contains("cut off");

    let latin1 = b"(kicad_pcb \xb5)";
    write_and_read_r1(&rig, "c.kicad_pcb", latin1)
        .fails("invalid_file")
        .error_contains("UTF-8");

    // An EAGLE board is for the Fusion bridge.
    write_and_read_r1(&rig, "d.brd", b"")
        .fails("invalid_args")
        .error_contains("fusion_board_info");

    // The folder now holds two KiCad boards, so it does not name one design.
    let folder = rig.desktop.path("boards");
    rig.call_on("kicad_board_info", &folder, json!({}))
        .fails("invalid_args")
        .error_contains("several");

    rig.agent.run(&["kicad_board_info"]).fails("no_open_design");
}

fn board_with_one_resistor() -> String {
    board_of(&[Chip::new("R1", "10kΩ", [110.0, 110.0]).rotated(90.0)])
}

/// Writes a file in the shared folder, and asks `kicad_board_info` for its part R1.
#[track_caller]
fn write_and_read_r1(rig: &KicadRig, name: &str, content: &[u8]) -> Reply {
    let board = rig.desktop.write(&format!("boards/{name}"), content);
    rig.call_on("kicad_board_info", &board, json!({ "part": "r1" }))
}

#[test]
fn a_sub_sheet_that_is_private_or_includes_itself_is_refused() {
    let rig = KicadRig::start(Version::Nine);
    let desktop = &rig.desktop;

    // This sheet is outside the shared folder.
    desktop.write("secret.kicad_sch", "(kicad_sch)");
    let escaping = desktop.write("boards/out.kicad_sch", sheet_including("../secret.kicad_sch"));
    rig.call_on("kicad_schematic_info", &escaping, json!({}))
        .fails("reason_required");

    let endless = desktop.write("boards/loop.kicad_sch", sheet_including("loop.kicad_sch"));
    rig.call_on("kicad_schematic_info", &endless, json!({}))
        .fails("too_large");
}

/// Returns the text of a schematic whose only item is the sub-sheet in `file`.
fn sheet_including(file: &str) -> String {
    format!(
        r#"(kicad_sch (uuid "r")
            (sheet (uuid "s") (property "Sheetname" "x") (property "Sheetfile" "{file}")))"#
    )
}
