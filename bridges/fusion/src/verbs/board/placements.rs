//! `fusion_export_cpl` writes a board's component placement list.

use adom_assembly::{Anchor, LeftOut, Side};
use adom_bridge_sdk::{Cx, Result, Verb};
use adom_eagle::Kind;
use adom_eagle::parts::PartList;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::assembly::AssemblyArgs;
use super::spec::export_spec;
use crate::output::SavedFile;
use crate::verbs::advice::Advice;

pub fn verb() -> Verb {
    let summary = "Write a board's placement list as CSV, in millimetres, with Fusion closed.";
    Verb::new(export_spec("fusion_export_cpl", summary), run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    assembly: AssemblyArgs,
    /// The side whose parts to list. Default all.
    #[serde(default)]
    side: Sides,
    /// The point of a part that is listed. Default origin; Fusion's own export gives padCenter.
    #[serde(default)]
    position: Anchor,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Sides {
    #[default]
    All,
    Top,
    Bottom,
}

impl Sides {
    fn includes(self, side: Side) -> bool {
        match self {
            Self::All => true,
            Self::Top => side == Side::Top,
            Self::Bottom => side == Side::Bottom,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Exported {
    /// How many parts are listed.
    total_placements: usize,
    /// How many of them are on the top.
    top_count: usize,
    /// How many of them are on the bottom.
    bottom_count: usize,
    /// The point of each part that is listed.
    position: Anchor,
    /// The parts that are not listed, by reason.
    left_out: LeftOut,
    #[serde(flatten)]
    file: SavedFile,
    #[serde(flatten)]
    advice: Advice,
}

async fn run(cx: Cx, args: Args) -> Result<Exported> {
    let PartList { mut parts, left_out } =
        args.assembly.parts(&cx, &[Kind::Board], args.position).await?;
    parts.retain(|part| args.side.includes(part.side));

    let csv = adom_assembly::placements(&parts)?;
    let file = args.assembly.output.save_bytes(&cx, "adom-cpl.csv", &csv).await?;

    let total = parts.len();
    let top_count = parts.iter().filter(|part| part.side == Side::Top).count();
    let message =
        format!("{total} parts are placed. Check their angles in the assembler's preview.");
    Ok(Exported {
        total_placements: total,
        top_count,
        bottom_count: total - top_count,
        position: args.position,
        left_out,
        file,
        advice: Advice::new(message, &["fusion_export_board_image"]),
    })
}
