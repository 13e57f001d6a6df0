//! Readers of what the bridge produces. Files are read by parsers other than the product's.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use adom_e2e::{Reply, crate_path, python, stdout_of};
use serde_json::Value;

/// A row of a CSV file, by its columns' headings.
pub type CsvRow = BTreeMap<String, String>;

/// Reads a CSV file with Python's parser.
pub fn read_csv(file: &Path) -> Vec<CsvRow> {
    const SCRIPT: &str = "
import csv, json, sys
reader = csv.DictReader(open(sys.argv[1], encoding='utf-8-sig'))
print(json.dumps(list(reader)))";

    let mut command = Command::new("/usr/bin/python3");
    command.args(["-c", SCRIPT]).arg(file);
    serde_json::from_str(&stdout_of(&mut command)).unwrap()
}

/// A position `[x, y]` in a fabrication file, in millimetres.
type Point = [f64; 2];

/// What gerbonara, an independent reader, finds in an archive of Gerber and drill files.
pub struct Gerbers {
    pub copper_layers: u64,
    pub top_pads: Vec<Point>,
    pub bottom_pads: Vec<Point>,
    pub holes: Vec<Point>,
}

impl Gerbers {
    /// Reads the `gerbers.zip` in `folder`.
    pub fn read(folder: &Path) -> Self {
        let mut command = Command::new(python());
        command.arg(crate_path("peers/read_gerbers.py"));
        command.arg(folder.join("gerbers.zip"));
        let found: Value = serde_json::from_str(&stdout_of(&mut command)).unwrap();

        let points = |field: &str| serde_json::from_value(found[field].clone()).unwrap();
        Self {
            copper_layers: found["copperLayers"].as_u64().unwrap(),
            top_pads: points("top"),
            bottom_pads: points("bottom"),
            holes: points("holes"),
        }
    }
}

/// Says whether one of `points` is at the given position, allowing for rounding.
pub fn has_point(points: &[Point], [x, y]: Point) -> bool {
    const TOLERANCE_MM: f64 = 0.002;
    let distance_mm = |point: &Point| f64::hypot(point[0] - x, point[1] - y);
    points.iter().any(|point| distance_mm(point) < TOLERANCE_MM)
}

/// Returns the findings of a `kicad_run_drc` or `kicad_run_erc` reply, which groups them by kind.
pub fn findings(reply: &Reply) -> Vec<Value> {
    let mut findings = Vec::new();
    for kind in reply["kinds"].as_array().unwrap() {
        if let Some(listed) = kind["findings"].as_array() {
            findings.extend_from_slice(listed);
        }
    }
    findings
}
