//! A project whose schematic and board hold each awkward case that a parts list must get right.
//!
//! Its root sheet uses one sub-sheet twice, as "left" and "right". The code calls that sub-sheet
//! the *channel*.

use std::path::PathBuf;

use adom_e2e::Desktop;
use serde_json::json;

use super::sample_board::{Chip, board_of};

// Sheets and symbols are identified by small numbers, which `uuid` turns into KiCad's ids.
const ROOT_SHEET: u32 = 0;
const CHANNEL_FILE: u32 = 80;
const LEFT_CHANNEL: u32 = 90;
const RIGHT_CHANNEL: u32 = 91;
const R1_SYMBOL: u32 = 1;
/// The number of the symbol C1, to which a test can link the wrong footprint.
pub const C1_SYMBOL: u32 = 2;
const U1_SECOND_UNIT: u32 = 4;

/// Writes the whole project into `~/boards/a`, and returns that folder.
pub fn write_project(desktop: &Desktop) -> PathBuf {
    let variables = json!({
        "RSET": "${OHMS}7",
        "OHMS": "4k",
        "RSET_PART": "C25900",
        "OPTION": "d.n.p.",
    });
    desktop.write("boards/a/a.kicad_pro", json!({ "text_variables": variables }).to_string());
    desktop.write("boards/a/a.kicad_sch", root_sheet());
    desktop.write("boards/a/sheets/channel.kicad_sch", channel_sheet());
    write_board(desktop, &board_parts());
    desktop.path("boards/a")
}

/// Replaces the project's board with one that has these parts.
pub fn write_board(desktop: &Desktop, parts: &[Chip]) {
    desktop.write("boards/a/a.kicad_pcb", board_of(parts));
}

/// Replaces the project's root sheet with the original one, in which `old` is replaced by `new`.
pub fn write_edited_root_sheet(desktop: &Desktop, old: &str, new: &str) {
    desktop.write("boards/a/a.kicad_sch", root_sheet().replace(old, new));
}

/// Returns the parts of the board, which is older than the schematic.
///
/// R2, R3 and R4 are not yet marked as unfitted, and C1 has a part number that the schematic lacks.
/// That part number is left over from another part, so its text is "a resistor's".
pub fn board_parts() -> Vec<Chip> {
    vec![
        Chip::new("R1", "${RSET}", [105.0, 105.0]).with(&link_to_symbol(R1_SYMBOL)),
        Chip::new("C1", "100 nF", [115.0, 105.0]).with_field("MPN", "a resistor's"),
        Chip::new("U1", "LM358", [125.0, 105.0]).with(&link_to_symbol(U1_SECOND_UNIT)),
        Chip::new("U2", "${U1:VALUE}", [135.0, 105.0]),
        Chip::new("SW1", "NC", [145.0, 105.0]),
        Chip::new("R2", "0", [105.0, 115.0]),
        Chip::new("R3", "0", [115.0, 115.0]),
        Chip::new("R4", "10k", [125.0, 115.0]),
        Chip::new("R101", "1k", [135.0, 115.0]),
        Chip::new("R201", "${GAIN}", [145.0, 115.0]),
        Chip::new("J1", "Shield", [105.0, 125.0])
            .with("(attr smd board_only)")
            .with_field("LCSC", "C9"),
        Chip::new("FID1", "Fiducial", [115.0, 125.0]).with("(attr smd exclude_from_bom)"),
    ]
}

/// Returns the item that links a footprint to a symbol of the root sheet.
pub fn link_to_symbol(symbol_number: u32) -> String {
    format!(r#"(path "/{}")"#, uuid(symbol_number))
}

fn root_sheet() -> String {
    let r1_part_numbers = field("LCSC", "${RSET_PART}") + &field("Digi-Key_PN", "311-ND");
    let u1_second_unit = Symbol {
        number: U1_SECOND_UNIT,
        value: "LM358",
        unit: 2,
        items: &field("MPN", "LM358DR"),
        placements: &[Placement::on_root_sheet("U1")],
    };
    let items = [
        // R1's value and one of its part numbers are variables of the project.
        root_symbol(R1_SYMBOL, "R1", "${RSET}", &r1_part_numbers),
        root_symbol(C1_SYMBOL, "C1", "100 nF", ""),
        // U1 is drawn as two units, and only the second has a part number.
        root_symbol(3, "U1", "LM358", &field("MPN", "")),
        u1_second_unit.to_text(),
        root_symbol(5, "U2", "${U1:VALUE}", ""),
        // Here "NC" means "normally closed", and the switch is fitted.
        root_symbol(6, "SW1", "NC", ""),
        // These three are marked as unfitted, each in a different way.
        root_symbol(7, "R2", "0", "(dnp yes)"),
        root_symbol(8, "R3", "0", &field("Populate", "no")),
        root_symbol(9, "R4", "${OPTION}", ""),
        root_symbol(10, "HS1", "Heat sink", "").replace("(on_board yes)", "(on_board no)"),
        use_of_channel(LEFT_CHANNEL, "left", "1k"),
        use_of_channel(RIGHT_CHANNEL, "right", "2k"),
    ];
    sheet_file(ROOT_SHEET, &items.concat())
}

/// Returns the sub-sheet. Its one resistor has a different reference and value in each use of it.
fn channel_sheet() -> String {
    let resistor = Symbol {
        number: 20,
        value: "${GAIN}",
        unit: 1,
        items: "",
        placements: &[
            Placement::in_channel(LEFT_CHANNEL, "R101"),
            Placement::in_channel(RIGHT_CHANNEL, "R201"),
        ],
    };
    sheet_file(CHANNEL_FILE, &resistor.to_text())
}

/// Returns the item of the root sheet that uses the sub-sheet, with a value for its `${GAIN}`.
fn use_of_channel(number: u32, name: &str, gain: &str) -> String {
    let id = uuid(number);
    let name = field("Sheetname", name);
    let file = field("Sheetfile", "sheets/channel.kicad_sch");
    let gain = field("GAIN", gain);
    format!(r#"(sheet (at 50 {number}) (size 10 1) (uuid "{id}") {name} {file} {gain})"#)
}

/// Returns the text of a schematic file. Its one library symbol has two units, with a pin each.
fn sheet_file(number: u32, items: &str) -> String {
    let id = uuid(number);
    let reference = field("Reference", "U");
    format!(
        r#"(kicad_sch (version 20250114) (generator "eeschema") (uuid "{id}")
  (lib_symbols (symbol "L:Part" {reference}
    (symbol "Part_1_1" (pin passive line (at 0 0 0) (length 1) (name "P") (number "1")))
    (symbol "Part_2_1" (pin passive line (at 0 0 0) (length 1) (name "P") (number "2")))))
  {items})"#
    )
}

/// Returns the text of a symbol on the root sheet that is its part's first or only unit.
fn root_symbol(number: u32, reference: &'static str, value: &str, items: &str) -> String {
    let placements = &[Placement::on_root_sheet(reference)];
    Symbol { number, value, unit: 1, items, placements }.to_text()
}

/// A symbol that is drawn in a schematic file.
struct Symbol<'a> {
    number: u32,
    value: &'a str,
    unit: u32,
    /// Further items in KiCad's format, such as fields.
    items: &'a str,
    /// One for each use of the symbol's sheet.
    placements: &'a [Placement],
}

impl Symbol<'_> {
    fn to_text(&self) -> String {
        let Self { unit, items, .. } = self;
        let id = uuid(self.number);
        // Each symbol's number gives it a place of its own in one row.
        let x_mm = f64::from(self.number) * 12.7;
        let reference = field("Reference", self.placements[0].reference);
        let value = field("Value", self.value);
        let footprint = field("Footprint", "Stock:Chip");

        let mut paths = String::new();
        for Placement { sheet_path, reference } in self.placements {
            paths += &format!(r#"(path "{sheet_path}" (reference "{reference}") (unit {unit}))"#);
        }

        format!(
            r#"
  (symbol (lib_id "L:Part") (at {x_mm} 25.4 0) (unit {unit}) (in_bom yes) (on_board yes)
    (uuid "{id}") {reference} {value} {footprint} {items}
    (instances (project "a" {paths})))"#
        )
    }
}

/// The reference that a symbol has in one use of its sheet.
struct Placement {
    sheet_path: String,
    reference: &'static str,
}

impl Placement {
    fn on_root_sheet(reference: &'static str) -> Self {
        Self { sheet_path: format!("/{}", uuid(ROOT_SHEET)), reference }
    }

    fn in_channel(channel: u32, reference: &'static str) -> Self {
        let sheet_path = format!("/{}/{}", uuid(ROOT_SHEET), uuid(channel));
        Self { sheet_path, reference }
    }
}

/// Returns a field of a symbol or a sheet.
fn field(name: &str, text: &str) -> String {
    format!(r#"(property "{name}" "{text}" (at 0 0 0))"#)
}

fn uuid(number: u32) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}
