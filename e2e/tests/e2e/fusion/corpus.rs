//! Real boards, checked against the files that their makers published with them.
//!
//! The boards are not in this repository. `ADOM_CORPUS` names the folder that holds them, and these
//! tests are ignored without it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use adom_e2e::Rig;
use serde_json::json;

use super::support::{board_info, export, run_python, start_rig};

/// A board of the corpus, with what is known of it and of the schematic beside it.
struct KnownBoard {
    /// The EAGLE board's path within the corpus.
    path: &'static str,
    copper_layers: u32,
    components: u32,
    bottom_components: u32,
    /// How many components have no pads, such as logos, where that is known.
    padless_components: Option<u32>,
    nets: u32,
    width_mm: f64,
    height_mm: f64,
    schematic_parts: u32,
    sheets: u32,
}

const FEATHER: KnownBoard = KnownBoard {
    path: "adafruit-feather-rp2040/Adafruit Feather RP2040 rev B.brd",
    copper_layers: 2,
    components: 59,
    bottom_components: 5,
    padless_components: Some(4),
    nets: 56,
    width_mm: 50.8,
    height_mm: 22.86,
    schematic_parts: 119,
    sheets: 1,
};

const INKTIME: KnownBoard = KnownBoard {
    path: "fusion-inktime-mazilescu/InkTime.brd",
    copper_layers: 4,
    components: 105,
    bottom_components: 0,
    padless_components: None,
    nets: 92,
    width_mm: 46.0,
    height_mm: 35.0,
    schematic_parts: 168,
    sheets: 2,
};

const SIGNPOST: KnownBoard = KnownBoard {
    path: "lab11-signpost-controller/controller.brd",
    copper_layers: 4,
    components: 103,
    bottom_components: 2,
    padless_components: Some(1),
    nets: 123,
    width_mm: 68.072,
    height_mm: 80.01,
    schematic_parts: 175,
    sheets: 5,
};

const MICROMOD: KnownBoard = KnownBoard {
    path: "sparkfun-micromod-rp2040/MicroMod-RP2040-ProcessorBoard.brd",
    copper_layers: 4,
    components: 47,
    bottom_components: 28,
    padless_components: Some(12),
    nets: 58,
    width_mm: 22.0,
    height_mm: 22.0,
    schematic_parts: 81,
    sheets: 1,
};

const IOMOD: KnownBoard = KnownBoard {
    path: "superhouse-iomod/IOMOD-AD5593R-v2_0.brd",
    copper_layers: 4,
    components: 10,
    bottom_components: 1,
    padless_components: None,
    nets: 22,
    width_mm: 12.0,
    height_mm: 20.0,
    schematic_parts: 25,
    sheets: 1,
};

const BOARDS: [KnownBoard; 5] = [FEATHER, INKTIME, SIGNPOST, MICROMOD, IOMOD];

const MM_PER_INCH: f64 = 25.4;

#[test]
#[cfg_attr(not(has_corpus), ignore = "needs ADOM_CORPUS")]
fn every_board_gives_its_known_figures() {
    let rig = start_rig_sharing_corpus();

    for known in &BOARDS {
        assert_board_figures(&rig, known);

        let schematic = corpus_file(known.path).with_extension("sch");
        let info = board_info(&rig, &schematic, json!({}));
        assert_eq!(info["counts"]["parts"], known.schematic_parts, "{schematic:?}");
        assert_eq!(info["counts"]["sheets"], known.sheets, "{schematic:?}");
    }

    let library = corpus_file("sparkfun-capacitors-lbr/SparkFun-Capacitors.lbr");
    let info = board_info(&rig, &library, json!({}));
    assert_eq!(info["counts"], json!({ "devicesets": 72, "packages": 37, "symbols": 7 }));
}

fn assert_board_figures(rig: &Rig, known: &KnownBoard) {
    let path = known.path;
    let info = board_info(rig, &corpus_file(path), json!({}));

    let counts = &info["counts"];
    assert_eq!(info["layerCount"], known.copper_layers, "{path}");
    assert_eq!(counts["components"], known.components, "{path}");
    assert_eq!(counts["bottom"], known.bottom_components, "{path}");
    assert_eq!(counts["nets"], known.nets, "{path}");
    if let Some(padless) = known.padless_components {
        assert_eq!(counts["padless"], padless, "{path}");
    }

    let width = info["outline"]["width"].as_f64().unwrap();
    let height = info["outline"]["height"].as_f64().unwrap();
    assert!((width - known.width_mm).abs() < 0.002, "{path} is {width} mm wide");
    assert!((height - known.height_mm).abs() < 0.002, "{path} is {height} mm high");
}

#[test]
#[cfg_attr(not(has_corpus), ignore = "needs ADOM_CORPUS")]
fn placements_and_parts_match_the_makers_own_lists() {
    let rig = start_rig_sharing_corpus();
    let signpost = corpus_file(SIGNPOST.path);

    placements_match_the_makers(&rig, &signpost);
    parts_match_the_makers(&rig, &signpost);

    let bom = export(&rig, "fusion_export_bom", &signpost, json!({}));
    assert_eq!(bom.reply["leftOut"]["unfitted"], json!(["R27", "R28"]));
    assert!(bom.text().contains("490-8230-1-ND"), "a distributor's part number is listed");

    let bom = export(&rig, "fusion_export_bom", &corpus_file(INKTIME.path), json!({}));
    assert_eq!(bom.reply["leftOut"]["unfitted"], json!(["C9", "C10", "C13", "C22"]));
}

fn placements_match_the_makers(rig: &Rig, board: &Path) {
    let exported = export(rig, "fusion_export_cpl", board, json!({ "includeUnpopulated": true }));

    let our_rows = read_csv(&exported.path);
    let their_rows = read_csv(board.with_extension("centroid"));
    assert_eq!(their_rows.len(), 97);

    let tolerance_mm = 0.012;
    let number = |cell: &str| cell.parse::<f64>().unwrap();
    for theirs in &their_rows {
        let [name, their_side, x_inches, y_inches, their_angle] = theirs.first_chunk().unwrap();
        let ours = our_rows.iter().find(|row| row[0] == *name).unwrap();
        let [_name, x_mm, y_mm, our_side, our_angle] = ours.first_chunk().unwrap();

        let x_error_mm = number(x_mm) - number(x_inches) * MM_PER_INCH;
        let y_error_mm = number(y_mm) - number(y_inches) * MM_PER_INCH;
        assert!(x_error_mm.abs() < tolerance_mm, "{name}");
        assert!(y_error_mm.abs() < tolerance_mm, "{name}");
        assert_eq!(our_side, their_side, "{name}");
        assert_eq!(number(our_angle), number(their_angle), "{name}");
    }
}

fn parts_match_the_makers(rig: &Rig, board: &Path) {
    let bom = export(rig, "fusion_export_bom", board, json!({ "includeUnpopulated": true }));

    let our_columns = BomColumns { value: 0, names: 1, package: 2 };
    let our_parts = read_bom(&bom.path, &our_columns);
    let their_columns = BomColumns { value: 1, names: 4, package: 3 };
    let mut their_parts = read_bom(board.with_file_name("controller_bom.csv"), &their_columns);

    // The makers list one part that has no pads, and so cannot be ordered.
    let padless_part = &bom.reply["leftOut"]["padless"][0];
    their_parts.retain(|part| *padless_part != part.name);
    assert_eq!(their_parts.len(), 102);
    assert_eq!(our_parts, their_parts);
}

/// Which columns of a bill of materials hold what.
struct BomColumns {
    value: usize,
    names: usize,
    package: usize,
}

/// One part of a bill of materials.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    name: String,
    value: String,
    package: String,
}

/// Reads a bill of materials, in which one row may name several parts.
fn read_bom(file: impl AsRef<Path>, columns: &BomColumns) -> BTreeSet<Part> {
    /// Unicode has two ohm signs, and the two lists differ in which they use.
    const OHM_SIGNS: [char; 2] = ['\u{3a9}', '\u{2126}'];

    let mut parts = BTreeSet::new();
    for row in read_csv(file) {
        for name in row[columns.names].split(',') {
            parts.insert(Part {
                name: name.trim().to_owned(),
                value: row[columns.value].replace(OHM_SIGNS, ""),
                package: row[columns.package].clone(),
            });
        }
    }
    parts
}

/// Reads a CSV file with Python's parser, and returns its rows without comments or the heading.
fn read_csv(file: impl AsRef<Path>) -> Vec<Vec<String>> {
    const SCRIPT: &str = "
import csv, json, sys
reader = csv.reader(open(sys.argv[1], encoding='utf-8-sig'))
rows = [row for row in reader if row and not row[0].startswith('#')]
print(json.dumps(rows[1:]))";

    serde_json::from_str(&run_python(SCRIPT, &[file])).unwrap()
}

/// Two designs come both in Fusion's formats (`.fbrd`, `.fsch`) and as its exports for EAGLE.
#[test]
#[cfg_attr(not(has_corpus), ignore = "needs ADOM_CORPUS")]
fn fusions_files_read_and_convert_as_fusion_itself_exports_them() {
    let rig = start_rig_sharing_corpus();

    for known in [INKTIME, IOMOD] {
        assert_matches_fusions_export(&rig, &known, "brd", &["components", "pads", "traces"]);
        assert_matches_fusions_export(&rig, &known, "sch", &["components", "nets"]);
    }

    // Fusion numbers the bottom copper layer 304, where EAGLE has 16.
    let board = corpus_file(INKTIME.path).with_extension("fbrd");
    assert_eq!(board_info(&rig, &board, json!({ "layer": 1 }))["total"], 644);
    assert_eq!(board_info(&rig, &board, json!({ "layer": 304 }))["total"], 179);

    let thickness_mm = board_info(&rig, &board, json!({}))["thickness"].as_f64().unwrap();
    assert!((thickness_mm - 0.92).abs() < 0.01);
}

/// Checks that Fusion's file, and our conversion of it, give the same `lists` as Fusion's export.
///
/// `extension` is that of the export. Fusion's own file has the same with an `f` before it.
fn assert_matches_fusions_export(rig: &Rig, known: &KnownBoard, extension: &str, lists: &[&str]) {
    let their_export = corpus_file(known.path).with_extension(extension);
    let fusion_file = their_export.with_extension(format!("f{extension}"));
    let converted = export(rig, "fusion_export_eagle_source", &fusion_file, json!({}));
    let our_export = rig
        .desktop
        .write(&format!("Downloads/ours.{extension}"), converted.text());

    for list in lists {
        let expected = list_items(rig, &their_export, list);
        for file in [&fusion_file, &our_export] {
            let actual = list_items(rig, file, list);
            let differences: Vec<_> = actual.symmetric_difference(&expected).take(4).collect();
            assert!(differences.is_empty(), "{list} of {file:?}: {differences:?}");
        }
    }

    // Our export has no XML element or attribute that the real EAGLE files lack.
    let eagle_files = BOARDS.map(|board| corpus_file(board.path).with_extension(extension));
    let eagle_names = xml_names(&eagle_files);
    let our_names = xml_names(&[our_export]);
    let unknown_names: Vec<_> = our_names.difference(&eagle_names).collect();
    assert!(unknown_names.is_empty(), "{unknown_names:?}");
}

/// Returns one of `fusion_board_info`'s lists. A trace is reduced to its net, layer and width.
fn list_items(rig: &Rig, file: &Path, list: &str) -> BTreeSet<String> {
    let info = board_info(rig, file, json!({ "show": list, "limit": 2000 }));

    let mut items = BTreeSet::new();
    for item in info[list].as_array().unwrap() {
        if list == "traces" {
            items.insert(json!([item["net"], item["layer"], item["width"]]).to_string());
        } else {
            items.insert(item.to_string());
        }
    }
    items
}

/// Returns every `parent/child` and `element@attribute` that Python's XML parser finds in `files`.
fn xml_names(files: &[PathBuf]) -> BTreeSet<String> {
    const SCRIPT: &str = "
import sys
from xml.etree import ElementTree
for file in sys.argv[1:]:
    for element in ElementTree.parse(file).iter():
        for child in element:
            print(f'{element.tag}/{child.tag}')
        for attribute in element.attrib:
            print(f'{element.tag}@{attribute}')";

    run_python(SCRIPT, files).lines().map(str::to_owned).collect()
}

fn corpus_folder() -> PathBuf {
    let folder = std::env::var_os("ADOM_CORPUS").expect("ADOM_CORPUS is not set");
    Path::new(&folder).canonicalize().unwrap()
}

fn corpus_file(relative: &str) -> PathBuf {
    corpus_folder().join(relative)
}

fn start_rig_sharing_corpus() -> Rig {
    let rig = start_rig();
    rig.desktop.owner(&["share", corpus_folder().to_str().unwrap()]);
    rig
}
