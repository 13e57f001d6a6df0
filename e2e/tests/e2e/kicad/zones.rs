//! Zones, whose filled copper is saved in the board's file and can be out of date.
//!
//! Every check and every export of copper uses a fresh fill, and the owner's file is not changed.

use std::path::Path;
use std::process::Command;

use adom_e2e::{names_in, read, stdout_of, tree};
use serde_json::json;

use super::support::sample_board::{Chip, board_with};
use super::support::{KicadRig, Version};

on_both_kicads!(a_stale_fill_reaches_no_check_and_no_export);

/// A zone from x = 101 to x = 130, whose saved fill stops at x = 110.
const STALE_ZONE: &str = r#"
  (zone (net 1) (net_name "SIG") (layer "F.Cu") (connect_pads yes (clearance 0.3))
    (min_thickness 0.2) (filled_areas_thickness no) (fill yes)
    (polygon (pts (xy 101 101) (xy 130 101) (xy 130 130) (xy 101 130)))
    (filled_polygon (layer "F.Cu") (pts (xy 101 101) (xy 110 101) (xy 110 130) (xy 101 130))))"#;

/// A rule that keeps copper 3 mm from the board's edge, so that a fresh fill starts at x = 103.
const EDGE_RULE: &str = "(version 1) (rule margin (constraint edge_clearance (min 3mm)))";

fn a_stale_fill_reaches_no_check_and_no_export(version: Version) {
    let rig = KicadRig::start(version);
    let board = rig.desktop.write("boards/Rév B/Rév B.kicad_pcb", stale_board());
    rig.desktop.write("boards/Rév B/Rév B.kicad_pro", "{}");
    rig.desktop.write("boards/Rév B/Rév B.kicad_dru", EDGE_RULE);
    let files_before = tree(rig.desktop.path("boards"));

    let checked = rig.call_on("kicad_run_drc", &board, json!({})).ok();
    assert_eq!(checked["passed"], true, "{checked:?}");

    // A fresh fill runs from x = 103 to x = 130. Fabrication files are measured from the board's
    // origin at x = 90, so there it runs from 13 to 40.
    let folder = rig.agent.path("fab");
    rig.call_on("kicad_export_fab", &board, json!({ "saveTo": folder }))
        .ok();
    unzip_gerbers(&folder);
    assert_eq!(top_copper_extent_mm(&folder), [13, 40]);

    // A plain export keeps the board's own coordinates.
    let folder = rig.agent.path("plain");
    let args = json!({ "format": "gerbers", "options": { "layers": "F.Cu" }, "saveTo": folder });
    rig.call_on("kicad_export", &board, args).ok();
    assert_eq!(top_copper_extent_mm(&folder), [103, 130]);

    rig.call_on("kicad_export", &board, json!({ "format": "ipc2581", "saveTo": folder }))
        .ok();
    assert!(read(folder.join("Rév B.xml")).contains(r#"x="130.0"#));

    assert!(tree(rig.desktop.path("boards")) == files_before, "the project was changed");
}

/// Returns a board whose zone should join R1 to R2. Its saved fill misses R2, and shorts R3.
fn stale_board() -> String {
    let zones_net = r#"(net 1 "SIG")"#;
    let parts = [
        Chip::new("R1", "1k", [106.0, 110.0]).with_pad_items(zones_net),
        Chip::new("R2", "1k", [120.0, 110.0]).with_pad_items(zones_net),
        Chip::new("R3", "1k", [106.0, 120.0]),
    ];
    board_with(&parts, STALE_ZONE)
}

fn unzip_gerbers(folder: &Path) {
    let mut unzip = Command::new("/usr/bin/python3");
    unzip.args(["-m", "zipfile", "-e", "gerbers.zip", "."]);
    stdout_of(unzip.current_dir(folder));
}

/// Returns the least and greatest x in the Gerber file of the top copper, in whole millimetres.
fn top_copper_extent_mm(folder: &Path) -> [i64; 2] {
    let names = names_in(folder);
    let name = names.iter().find(|name| name.ends_with(".gtl")).unwrap();
    let gerber = read(folder.join(name));

    let xs: Vec<_> = gerber.lines().filter_map(x_coordinate_mm).collect();
    let least = xs.iter().min().unwrap();
    let greatest = xs.iter().max().unwrap();
    [*least, *greatest]
}

/// Reads x from a Gerber line such as `X13000000Y20000000D01*`, which is in nanometres.
fn x_coordinate_mm(line: &str) -> Option<i64> {
    let (digits, _) = line.strip_prefix('X')?.split_once('Y')?;
    let nanometres: f64 = digits.parse().ok()?;
    Some((nanometres / 1e6).round() as i64)
}
