//! `fusion_export_board_image` draws some of a board's layers.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use adom_assembly::Extent;
use adom_bridge_sdk::{Cx, Error, Result, Verb};
use adom_eagle::board::Board;
use adom_eagle::{Kind, draw};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::export_spec;
use crate::electronics::design::DesignArg;
use crate::electronics::layers::to_classic;
use crate::output::{OutputArgs, SavedFile};
use crate::verbs::advice::Advice;

const DEFAULT_DPI: u16 = 300;
const DPI_RANGE: RangeInclusive<u16> = 10..=600;
const DEFAULT_PRESET: &str = "assembly_top";

/// A name for a set of EAGLE's layer numbers. The empty set stands for every layer.
type Preset = (&'static str, &'static [u16]);

/// The presets. In this key to their numbers, a pair is the top layer and then the bottom one.
///
/// | Number | Layer |
/// |--------|-------|
/// | 1, 16  | copper |
/// | 17     | pads |
/// | 18     | vias |
/// | 19     | unrouted connections |
/// | 20     | outline |
/// | 21, 22 | silkscreen |
/// | 25, 26 | names |
/// | 29, 30 | solder mask |
/// | 31, 32 | paste |
/// | 44     | drills |
/// | 45     | holes |
/// | 51, 52 | documentation |
const PRESETS: [Preset; 14] = [
    ("all", &[]),
    ("top_copper", &[1, 17, 18]),
    ("bottom_copper", &[16, 17, 18]),
    ("top_silkscreen", &[21, 25]),
    ("bottom_silkscreen", &[22, 26]),
    ("top_soldermask", &[29]),
    ("bottom_soldermask", &[30]),
    ("top_paste", &[31]),
    ("bottom_paste", &[32]),
    ("board_outline", &[20]),
    ("drill", &[44, 45, 17, 18]),
    ("assembly_top", &[1, 17, 18, 20, 21, 25, 51]),
    ("assembly_bottom", &[16, 17, 18, 20, 22, 26, 52]),
    ("fabrication", &[1, 16, 17, 18, 19, 20, 21, 22, 25, 26, 29, 30, 51]),
];

pub fn verb() -> Verb {
    let summary = "Draw a board's layers as a PNG, with Fusion closed.";
    let spec = export_spec("fusion_export_board_image", summary).notes(
        "It is for looking at. Text is in another font than EAGLE's, and a .brd's pours are \
         filled by the bridge.",
    );
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    design: DesignArg,
    #[serde(flatten)]
    output: OutputArgs,
    /// A named set of layers, such as top_copper or assembly_bottom. Default assembly_top.
    preset: Option<String>,
    /// Layer numbers, in place of a preset.
    layers: Option<Vec<u16>>,
    /// The resolution. Default 300, at most 600.
    dpi: Option<u16>,
    /// Draw in black on white.
    #[serde(default)]
    monochrome: bool,
    /// Draw the board as seen from below.
    #[serde(default)]
    mirror: bool,
    /// Only list the presets.
    #[serde(default)]
    list_presets: bool,
}

#[derive(Default, Serialize, JsonSchema)]
struct Drawn {
    /// Each preset's layers, with listPresets.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    presets: BTreeMap<&'static str, &'static [u16]>,
    /// The preset that was drawn, or custom.
    #[serde(skip_serializing_if = "Option::is_none")]
    preset: Option<&'static str>,
    /// The picture's width and height in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<[u32; 2]>,
    /// The part of the board that it shows, in millimetres.
    #[serde(skip_serializing_if = "Option::is_none")]
    area: Option<Extent>,
    #[serde(flatten)]
    file: Option<SavedFile>,
    #[serde(flatten)]
    advice: Option<Advice>,
}

async fn run(cx: Cx, args: Args) -> Result<Drawn> {
    if args.list_presets {
        return Ok(Drawn { presets: PRESETS.into(), ..Drawn::default() });
    }
    let (preset_name, preset_layers) =
        find_preset(args.preset.as_deref().unwrap_or(DEFAULT_PRESET))?;
    let dpi = args.dpi.unwrap_or(DEFAULT_DPI);
    if !DPI_RANGE.contains(&dpi) {
        return Err(Error::invalid("`dpi` is from 10 to 600."));
    }
    let preset_name = if args.layers.is_some() { "custom" } else { preset_name };

    let source = args.design.read(&cx, &[Kind::Board]).await?;
    let drawing = cx.blocking(move |_| {
        let board = Board::of(&source)?;
        let layers = match args.layers {
            Some(layers) => Some(to_classic_numbers(&board, layers)),
            // The empty preset stands for every layer, which `draw` takes as `None`.
            None if preset_layers.is_empty() => None,
            None => Some(preset_layers.to_vec()),
        };
        let options = draw::Options {
            layers,
            dpi: dpi.into(),
            is_monochrome: args.monochrome,
            is_mirrored: args.mirror,
        };
        draw::picture(&board, &options)
    });
    let picture = drawing.await?;

    let file = args.output.save_bytes(&cx, "adom-board.png", &picture.png).await?;
    let message = format!("The board is drawn at {dpi} dpi.");
    Ok(Drawn {
        presets: BTreeMap::new(),
        preset: Some(preset_name),
        size: Some(picture.size),
        area: Some(picture.area),
        file: Some(file),
        advice: Some(Advice::new(message, &["fusion_export_gerbers"])),
    })
}

fn find_preset(wanted: &str) -> Result<Preset> {
    let found = PRESETS
        .into_iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(wanted));
    found.ok_or_else(|| {
        Error::invalid(format!("There is no preset {wanted:?}."))
            .with("presets", PRESETS.map(|(name, _)| name))
    })
}

/// Replaces the numbers that newer files give copper layers with EAGLE's classic 1 to 16.
fn to_classic_numbers(board: &Board<'_>, layers: Vec<u16>) -> Vec<u16> {
    layers
        .into_iter()
        .map(|layer| to_classic(&board.copper, layer))
        .collect()
}
