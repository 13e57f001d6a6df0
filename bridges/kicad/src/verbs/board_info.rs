//! Reading a board, in answers that stay small.

use std::collections::BTreeMap;
use std::path::PathBuf;

use adom_assembly::{Extent, Point, Side};
use adom_bridge_sdk::{Cx, Patterns, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{Filters, Part, Rows, nets, paged};
use super::spec;
use crate::api::OpenBoard;
use crate::board::{self, Board, Stratum};
use crate::design::Kind;
use crate::{editors, installed};

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            spec("board_info", "Read a board: its outline and stack-up, or its parts, pads, nets, tracks, vias or zones.")
                .notes("Millimetres, with y downwards, as in the editor. It needs no KiCad, but reads the editor's unsaved state when there is one.")
                .example(r#"{"path":"~/boards/amp","part":"U1"}"#),
            board_info,
        ),
]
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum OnBoard {
    Summary,
    Parts,
    Pads,
    Nets,
    Tracks,
    Vias,
    Zones,
}

#[derive(Deserialize, JsonSchema)]
struct BoardArgs {
    #[serde(flatten)]
    filters: Filters,
    /// Default: parts or nets if one of those is filtered, and otherwise summary.
    show: Option<OnBoard>,
    side: Option<Side>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Summary {
    #[serde(skip_serializing_if = "String::is_empty")]
    title: String,
    outline: Option<Extent>,
    thickness: Option<f64>,
    copper_layers: Vec<String>,
    stackup: Vec<Stratum>,
    /// What fabrication files are measured from.
    origin: Point,
    counts: BTreeMap<&'static str, usize>,
}

#[derive(Serialize, JsonSchema)]
struct Pad {
    #[serde(rename = "ref")]
    reference: String,
    #[serde(flatten)]
    pad: board::Pad,
}

#[derive(Default, Serialize, JsonSchema)]
struct OfBoard {
    path: PathBuf,
    /// It is of the editor's state, which is not saved yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    live: bool,
    #[serde(flatten)]
    summary: Option<Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pads: Option<Vec<Pad>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tracks: Option<Vec<board::Track>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    vias: Option<Vec<board::Via>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    zones: Option<Vec<board::Zone>>,
    #[serde(flatten)]
    rows: Rows,
}

async fn board_info(cx: Cx, BoardArgs { filters, show, side }: BoardArgs) -> Result<OfBoard> {
    let (path, mut answer, mut live) =
        (filters.which.file(&cx, Kind::Board).await?, OfBoard::default(), None);
    if let Ok(kicad) = installed::best(&cx).await
        && editors::has_unsaved(&cx, &kicad, &path).await
    {
        if let Some(mut open) = OpenBoard::find(&kicad, &path).await {
            live = open.text().await.ok();
        }
        (answer.live, answer.rows.unsaved_changes) = (live.is_some(), live.is_none());
    }
    answer.path = path.clone();
    let board = cx
        .blocking(move |_| {
            live.map_or_else(|| Board::read(&path), |text| Board::parse(&text, &path))
        })
        .await?;

    let ([parts, names, values], paging) =
        ([filters.part, filters.net, filters.value].map(Patterns::new), filters.paging);
    let fitting = board.parts.iter().filter(|part| {
        parts.matches(&part.reference)
            && values.matches_any([&part.value, &part.footprint])
            && side.is_none_or(|side| side == part.side)
            && names.matches_any(part.pads.iter().map(|pad| &pad.net))
    });
    let contacts = || {
        board.parts.iter().flat_map(|part| {
            part.pads
                .iter()
                .map(|pad| [&pad.net, &part.reference, &pad.pad].map(String::as_str))
        })
    };
    let implied =
        match (parts.are_given() || values.are_given() || side.is_some(), names.are_given()) {
            (true, _) => OnBoard::Parts,
            (_, true) => OnBoard::Nets,
            _ => OnBoard::Summary,
        };
    let page = &mut answer.rows.page;
    match show.unwrap_or(implied) {
        OnBoard::Summary => {
            let counts = [
                ("parts", board.parts.len()),
                ("pads", contacts().count()),
                ("nets", nets(contacts(), &Patterns::default(), &Patterns::default()).len()),
                ("tracks", board.tracks.len()),
                ("vias", board.vias.len()),
                ("zones", board.zones.len()),
            ];
            let Board { title, thickness, copper, stackup, origin, outline, .. } = board;
            answer.summary = Some(Summary {
                title,
                outline: outline.extent(),
                thickness,
                copper_layers: copper,
                stackup,
                origin,
                counts: counts.into(),
            });
        }
        OnBoard::Parts => {
            let is_alone = fitting.clone().count() == 1;
            let row = |part: &board::Part| Part {
                reference: part.reference.clone(),
                value: part.value.clone(),
                footprint: part.footprint.clone(),
                x: part.at[0],
                y: part.at[1],
                rotation: Some(part.rotation),
                side: Some(part.side),
                dnp: part.is("dnp"),
                fields: if is_alone { part.fields.clone() } else { BTreeMap::new() },
                pad_count: Some(part.pads.len()).filter(|count| is_alone && *count > 100),
                pads: if is_alone && part.pads.len() <= 100 {
                    part.pads.clone()
                } else {
                    Vec::new()
                },
                ..Part::default()
            };
            (answer.rows.parts, *page) = paged(paging, fitting.map(row));
        }
        OnBoard::Pads => {
            let pads = fitting.flat_map(|part| {
                part.pads
                    .iter()
                    .filter(|pad| names.matches(&pad.net))
                    .map(|pad| Pad { reference: part.reference.clone(), pad: pad.clone() })
            });
            (answer.pads, *page) = paged(paging, pads);
        }
        OnBoard::Nets => {
            (answer.rows.nets, *page) = paged(paging, nets(contacts(), &names, &parts))
        }
        OnBoard::Tracks => {
            (answer.tracks, *page) =
                paged(paging, board.tracks.into_iter().filter(|track| names.matches(&track.net)))
        }
        OnBoard::Vias => {
            (answer.vias, *page) =
                paged(paging, board.vias.into_iter().filter(|via| names.matches(&via.net)))
        }
        OnBoard::Zones => {
            (answer.zones, *page) =
                paged(paging, board.zones.into_iter().filter(|zone| names.matches(&zone.net)))
        }
    }
    Ok(answer)
}
