//! The CAM job, a JSON file that tells Fusion which Gerber and drill files to write.
//!
//! A copper layer has two numbers. Its *classic* one is EAGLE's, from [`TOP`] to [`BOTTOM`], and
//! its *stored* one is what the board's file uses. The *stack* is the copper layers, top first.

use adom_eagle::layers::{BOTTOM, Copper, TOP};
use serde_json::{Value, json};

use super::layers::{OUTLINE, PADS, TOP_NAMES, TOP_PASTE, TOP_SILKSCREEN, TOP_SOLDER_MASK, VIAS};

/// The extension of the Gerber file that holds the board's outline.
pub const OUTLINE_EXTENSION: &str = "GKO";
/// The extensions of the solder mask, paste, silkscreen and drill files.
pub const OTHER_EXTENSIONS: [&str; 7] = ["GTS", "GBS", "GTP", "GBP", "GTO", "GBO", "XLN"];

/// One outer side of a board.
struct Side {
    name: &'static str,
    /// The letter that the side's files have in their extensions.
    letter: char,
    /// What to add to a top layer's number to get this side's.
    layer_offset: u16,
}

const SIDES: [Side; 2] = [
    Side { name: "top", letter: 'T', layer_offset: 0 },
    Side { name: "bottom", letter: 'B', layer_offset: 1 },
];

/// Returns the file extension for a copper layer that is `depth` layers below the top.
pub fn copper_extension(layer: u16, depth: usize) -> String {
    match layer {
        TOP => "GTL".into(),
        BOTTOM => "GBL".into(),
        _ => format!("G{depth}"),
    }
}

/// Builds the job for a board with these copper layers. Its output is one ZIP.
pub fn for_stack(copper: &Copper) -> Value {
    let outline_config = json!({ "file_function": "Profile", "plating": "non-plated" });
    let mut gerbers = vec![gerber(OUTLINE_EXTENSION, &[OUTLINE], outline_config)];
    gerbers.extend(copper_gerbers(copper));
    gerbers.extend(SIDES.iter().flat_map(side_gerbers));

    json!({
        "type": "EAGLE CAM job",
        "version": "9.2.0",
        "units": "metric",
        "output_type": "zip",
        "timestamp": jiff::Timestamp::now().strftime("%FT%TZ").to_string(),
        "author": { "name": "Adom Bridge", "email": "" },
        "description": { "EN": "Gerber and Excellon files for a board house." },
        "outputs": [
            {
                "output_type": "gerber",
                "filename_prefix": "",
                // A coordinate's digits before and after the decimal point.
                "format_specifier": { "integer": 3, "decimal": 4 },
                "version": "RS274X",
                "generate_job_file": false,
                "outputs": gerbers,
            },
            {
                "output_type": "drill",
                "filename_prefix": "",
                "format_specifier": { "integer": 3, "decimal": 3 },
                "outputs": [through_drills(copper)],
            },
        ],
    })
}

fn copper_gerbers(copper: &Copper) -> Vec<Value> {
    let mut gerbers = Vec::new();
    for (depth, layer) in copper.stack.iter().enumerate() {
        let layer_type = match layer.classic {
            TOP => "top",
            BOTTOM => "bottom",
            _ => "inner",
        };
        let config = json!({
            "file_function": "Copper",
            "layer": depth + 1,
            "layer_details": "mixed",
            "layer_type": layer_type,
        });
        let extension = copper_extension(layer.classic, depth);
        gerbers.push(gerber(&extension, &[layer.stored, PADS, VIAS], config));
    }
    gerbers
}

/// Describes the solder mask, paste and silkscreen files of one side.
fn side_gerbers(side: &Side) -> [Value; 3] {
    let Side { name, letter, layer_offset } = side;
    let solder_mask = gerber(
        &format!("G{letter}S"),
        &[TOP_SOLDER_MASK + layer_offset],
        json!({ "file_function": "Soldermask", "index": 1, "layer_type": name }),
    );
    let paste = gerber(
        &format!("G{letter}P"),
        &[TOP_PASTE + layer_offset],
        json!({ "file_function": "Paste", "layer_type": name }),
    );
    let silkscreen = gerber(
        &format!("G{letter}O"),
        &[TOP_SILKSCREEN + layer_offset, TOP_NAMES + layer_offset],
        json!({ "file_function": "Legend", "index": 1, "layer_type": name }),
    );
    [solder_mask, paste, silkscreen]
}

/// Describes the Gerber file that plots `layers`. In a file's name, `%N` stands for the board's
/// name.
fn gerber(extension: &str, layers: &[u16], config: Value) -> Value {
    let is_outline = extension == OUTLINE_EXTENSION;
    json!({
        "type": "gerber_layer",
        "name": extension,
        "filename_format": format!("%N.{extension}"),
        "layers": layers,
        "polarity": "positive",
        "board_outline": is_outline,
        "milling": is_outline,
        "config": config,
    })
}

/// Describes the file of the holes that go through the whole board.
fn through_drills(copper: &Copper) -> Value {
    let bottom_layer = copper.stack.last().map(|layer| layer.stored);
    json!({
        "type": "excellon",
        "name": "XLN",
        "filename_format": "%N.XLN",
        "layers": { "from": TOP, "to": bottom_layer },
        // Plated through-holes, holes that are not plated, and vias.
        "drills": { "PTH": true, "NPTH": true, "VIA": true },
    })
}
