//! The verb `kicad_board_info`, which reads a board in replies that stay small.

use std::path::{Path, PathBuf};

use adom_assembly::{Extent, Point, Side};
use adom_bridge_sdk::{Cx, Result, Verb};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{Connection, Filter, Listing, ListingArgs, PartRow};
use super::spec::spec;
use crate::api::OpenBoard;
use crate::editors::has_unsaved_changes;
use crate::formats::FileKind;
use crate::formats::board::{Board, Pad, Part, Stratum, Track, Via, Zone};
use crate::installation;

/// The most pads that are listed within a part's own row.
const MAX_PADS_IN_PART_ROW: usize = 100;

/// Declares the verb.
pub fn verb() -> Verb {
    let summary =
        "Read a board: its outline and stack-up, or its parts, pads, nets, tracks, vias or zones.";
    let spec = spec("board_info", summary)
        .notes(
            "Millimetres, with y downwards, as in the editor. It needs no KiCad, but reads the \
             editor's unsaved state when there is one.",
        )
        .example(r#"{"path":"~/boards/amp","part":"U1"}"#);
    Verb::new(spec, board_info)
}

#[derive(Deserialize, JsonSchema)]
struct BoardInfoArgs {
    #[serde(flatten)]
    listing: ListingArgs,
    /// What to list. Default: parts or nets if one of those is filtered, and otherwise summary.
    show: Option<Show>,
    /// Only the parts on this side.
    side: Option<Side>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Show {
    Summary,
    Parts,
    Pads,
    Nets,
    Tracks,
    Vias,
    Zones,
}

#[derive(Default, Serialize, JsonSchema)]
struct BoardInfoResult {
    /// The board's file.
    path: PathBuf,
    /// Whether this shows the editor's unsaved state, and not the file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    live: bool,
    #[serde(flatten)]
    summary: Option<Summary>,
    /// The pads of the matching parts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pads: Option<Vec<PadRow>>,
    /// The pieces of track.
    #[serde(skip_serializing_if = "Option::is_none")]
    tracks: Option<Vec<Track>>,
    /// The vias.
    #[serde(skip_serializing_if = "Option::is_none")]
    vias: Option<Vec<Via>>,
    /// The copper pours and rule areas.
    #[serde(skip_serializing_if = "Option::is_none")]
    zones: Option<Vec<Zone>>,
    #[serde(flatten)]
    listing: Listing,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Summary {
    /// The title in the title block.
    #[serde(skip_serializing_if = "String::is_empty")]
    title: String,
    /// The box around the board's edge.
    outline: Option<Extent>,
    /// The board's overall thickness.
    thickness: Option<f64>,
    /// The copper layers, from top to bottom.
    copper_layers: Vec<String>,
    /// What the board is made of, from top to bottom.
    stackup: Vec<Stratum>,
    /// The point that fabrication files are measured from.
    origin: Point,
    /// How many of each kind of item the board has.
    counts: ItemCounts,
}

#[derive(Serialize, JsonSchema)]
struct ItemCounts {
    /// Nets that have a pad.
    nets: usize,
    /// Pads of all parts.
    pads: usize,
    /// Footprints.
    parts: usize,
    /// Pieces of track.
    tracks: usize,
    /// Vias.
    vias: usize,
    /// Copper pours and rule areas.
    zones: usize,
}

#[derive(Serialize, JsonSchema)]
struct PadRow {
    /// The reference of its part.
    #[serde(rename = "ref")]
    reference: String,
    #[serde(flatten)]
    pad: Pad,
}

/// What an editor holds of a board.
enum EditorState {
    /// No editor has the board, or it has nothing that the file lacks.
    Saved,
    /// An editor has unsaved changes, and gave the board's text with them.
    Unsaved(String),
    /// An editor has unsaved changes, but its API does not answer.
    UnsavedAndUnreadable,
}

async fn board_info(cx: Cx, args: BoardInfoArgs) -> Result<BoardInfoResult> {
    let path = args.listing.design.file(&cx, FileKind::Board).await?;
    let mut result = BoardInfoResult { path: path.clone(), ..BoardInfoResult::default() };

    let board = match editor_state(&cx, &path).await {
        EditorState::Saved => Board::read(&cx, &path).await?,
        EditorState::Unsaved(text) => {
            result.live = true;
            cx.blocking(move |_| Board::parse(&text, &path)).await?
        }
        EditorState::UnsavedAndUnreadable => {
            result.listing.unsaved_changes = true;
            Board::read(&cx, &path).await?
        }
    };

    let filter = Filter::new(args.listing);
    let show = match args.show {
        Some(show) => show,
        None if filter.selects_parts() || args.side.is_some() => Show::Parts,
        None if filter.nets.are_given() => Show::Nets,
        None => Show::Summary,
    };

    let listing = &mut result.listing;
    match show {
        Show::Summary => result.summary = Some(summary_of(board)),
        Show::Parts => {
            let parts = matching_parts(&board, &filter, args.side);
            let to_row = if parts.len() == 1 { detailed_part_row } else { part_row };
            listing.parts = Some(filter.take_page(parts.into_iter().map(to_row), listing));
        }
        Show::Pads => {
            let parts = matching_parts(&board, &filter, args.side);
            let rows = parts.into_iter().flat_map(|part| pad_rows(part, &filter));
            result.pads = Some(filter.take_page(rows, listing));
        }
        Show::Nets => {
            let rows = filter.net_rows(connections(&board));
            listing.nets = Some(filter.take_page(rows, listing));
        }
        Show::Tracks => {
            let rows = board
                .tracks
                .into_iter()
                .filter(|track| filter.nets.matches(&track.net));
            result.tracks = Some(filter.take_page(rows, listing));
        }
        Show::Vias => {
            let rows = board.vias.into_iter().filter(|via| filter.nets.matches(&via.net));
            result.vias = Some(filter.take_page(rows, listing));
        }
        Show::Zones => {
            let rows = board.zones.into_iter().filter(|zone| filter.nets.matches(&zone.net));
            result.zones = Some(filter.take_page(rows, listing));
        }
    }
    Ok(result)
}

async fn editor_state(cx: &Cx, path: &Path) -> EditorState {
    let Ok(kicad) = installation::preferred(cx).await else { return EditorState::Saved };
    let is_unsaved = has_unsaved_changes(cx, &kicad, path).await;
    if !is_unsaved {
        return EditorState::Saved;
    }

    let Some(mut editor) = OpenBoard::find(&kicad, path).await else {
        return EditorState::UnsavedAndUnreadable;
    };
    match editor.text().await.or_warn("cannot read the open board") {
        Some(text) => EditorState::Unsaved(text),
        None => EditorState::UnsavedAndUnreadable,
    }
}

fn summary_of(board: Board) -> Summary {
    let counts = ItemCounts {
        nets: Filter::default().net_rows(connections(&board)).len(),
        pads: connections(&board).count(),
        parts: board.parts.len(),
        tracks: board.tracks.len(),
        vias: board.vias.len(),
        zones: board.zones.len(),
    };
    Summary {
        title: board.title,
        outline: board.outline.extent(),
        thickness: board.thickness,
        copper_layers: board.copper_layers,
        stackup: board.stackup,
        origin: board.origin,
        counts,
    }
}

/// Returns every pad, with its part and its net.
fn connections(board: &Board) -> impl Iterator<Item = Connection<'_>> {
    board.parts.iter().flat_map(|part| {
        let reference = &part.reference;
        part.pads.iter().map(move |pad| Connection {
            net: &pad.net,
            reference,
            number: &pad.number,
        })
    })
}

fn matching_parts<'a>(board: &'a Board, filter: &Filter, side: Option<Side>) -> Vec<&'a Part> {
    let is_match = |part: &&Part| {
        let is_on_wanted_side = side.is_none_or(|side| side == part.side);
        is_on_wanted_side
            && filter.matches_part(&part.reference, &part.value, &part.footprint)
            && filter.nets.matches_any(part.pads.iter().map(|pad| &pad.net))
    };
    board.parts.iter().filter(is_match).collect()
}

fn part_row(part: &Part) -> PartRow {
    PartRow {
        reference: part.reference.clone(),
        value: part.value.clone(),
        footprint: part.footprint.clone(),
        x: part.position[0],
        y: part.position[1],
        rotation: Some(part.rotation),
        side: Some(part.side),
        dnp: part.is_dnp(),
        ..PartRow::default()
    }
}

/// Returns the row of a part that is the only match, which has its fields and pads too.
fn detailed_part_row(part: &Part) -> PartRow {
    let mut row = part_row(part);
    row.fields = part.fields.clone();
    if part.pads.len() <= MAX_PADS_IN_PART_ROW {
        row.pads = part.pads.clone();
    } else {
        row.pad_count = Some(part.pads.len());
    }
    row
}

fn pad_rows(part: &Part, filter: &Filter) -> impl Iterator<Item = PadRow> {
    let pads = part.pads.iter().filter(|pad| filter.nets.matches(&pad.net));
    pads.map(|pad| PadRow { reference: part.reference.clone(), pad: pad.clone() })
}
