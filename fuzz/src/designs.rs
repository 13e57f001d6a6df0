//! The fuzz targets for the files of KiCad and EAGLE.

use std::path::Path;

use adom_eagle::board::Board;
use adom_eagle::layers::Copper;
use adom_eagle::parts::Component;
use adom_eagle::schematic::Schematic;
use adom_eagle::{Kind, Source, classic, draw};
use adom_kicad::sexpr;

use crate::outcome::accept_any;

/// The name that errors give the KiCad file. No file is read.
const KICAD_FILE_NAME: &str = "a.kicad_pcb";
/// A low resolution keeps the drawing of each input quick.
const DRAWING_DPI: f64 = 20.0;

/// Uses the input as a string inside a KiCad file, and then as a whole board.
pub fn kicad(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let path = Path::new(KICAD_FILE_NAME);
    check_quoting_round_trip(&text, path);
    check_appending(&text, path);
    accept_any(adom_kicad::board::Board::parse(&text, path));
}

/// Checks that any text comes back unchanged after being quoted and parsed.
fn check_quoting_round_trip(text: &str, path: &Path) {
    let file = format!("(a {})", sexpr::quoted(text));
    let root = sexpr::parse(&file, &["a"], path).unwrap();
    assert_eq!(root.text_at(0), text);
}

/// Appends an item to a board that parses. Checks that the result parses too, and has the new item.
fn check_appending(text: &str, path: &Path) {
    let Ok(root) = sexpr::parse(text, &["kicad_pcb"], path) else {
        return;
    };
    let edit = root.appending(text, "(added)");
    let edited_text = sexpr::edited(text, vec![edit]);

    let edited_root = sexpr::parse(&edited_text, &["kicad_pcb"], path).unwrap();
    assert!(edited_root.find("added").is_some());
}

/// Decodes an EAGLE file, reads it as a board and as a schematic, and converts it.
pub fn eagle(input: &[u8]) {
    let Ok(source) = Source::decode(input.to_vec(), &Kind::ALL) else {
        return;
    };
    if let Ok(board) = Board::of(&source) {
        use_board(&source, &board);
    }
    if let Ok(schematic) = Schematic::of(&source) {
        // With no assembly variant named, the one that was chosen in the file applies.
        let variant = None;
        accept_any(schematic.components(variant));
        accept_any(schematic.nets());
    }
    accept_any(classic::convert(source));
}

fn use_board(source: &Source, board: &Board<'_>) {
    let variant = None;
    accept_any(Component::on(board, variant));
    accept_any(Copper::of(source).stackup(board.rules()));

    let options = draw::Options {
        layers: None,
        dpi: DRAWING_DPI,
        is_monochrome: false,
        is_mirrored: false,
    };
    accept_any(draw::picture(board, &options));
}
