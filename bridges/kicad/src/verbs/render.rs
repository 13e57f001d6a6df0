//! The verb `kicad_render`, which draws a design without opening a window.

use std::ops::RangeInclusive;
use std::path::Path;

use adom_assembly::{Extent, Side};
use adom_bridge_sdk::{Code, Cx, Destination, Error, OneOrMany, Result, Transfer, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::spec;
use crate::checks::{self, Finding};
use crate::design::Design;
use crate::editors::{DesignArg, has_unsaved_changes};
use crate::formats::FileKind;
use crate::installation::{self, Kicad};
use crate::render::{BoardView, Zoom, plot_sheet};

/// The picture's name in the scratch folder.
const PICTURE: &str = "render.png";
const DEFAULT_SIZE_PIXELS: u32 = 1400;
const SIZES_PIXELS: RangeInclusive<u32> = 64..=6000;
const MARGINS_MM: RangeInclusive<f64> = 0.1..=1000.0;

/// Declares the verb.
pub fn verb() -> Verb {
    let summary =
        "Draw a saved board's layers, a schematic sheet or the 3D view, whole or zoomed, as a PNG.";
    let spec = spec("render", summary)
        .example(r#"{"path":"~/boards/amp","part":"U1"}"#)
        .transfer(Transfer::Optional);
    Verb::new(spec, render)
}

#[derive(Deserialize, JsonSchema)]
struct RenderArgs {
    #[serde(flatten)]
    design: DesignArg,
    /// What to draw. Default: schematic for a .kicad_sch or with `sheet`, and otherwise board.
    view: Option<View>,
    /// The layers, lowest first. Default: the side's copper and silkscreen, and the outline.
    layers: Option<OneOrMany<String>>,
    /// The side to look at; the bottom is seen from below. Default: the part's side, or top.
    side: Option<Side>,
    /// The sheet's name, path or page. Default: the part's sheet, or the first.
    sheet: Option<String>,
    /// Zoom on this reference.
    part: Option<String>,
    /// Zoom on the finding with this `n`, from kicad_run_drc or kicad_run_erc, and ring its items.
    violation: Option<usize>,
    /// Millimetres to show around the part or the finding.
    margin: Option<f64>,
    /// The longer side, in pixels. Default 1400, at most 6000.
    size: Option<u32>,
    /// For 3d: degrees about x, y and z, such as [-45,0,45].
    rotate: Option<[f64; 3]>,
    // The daemon delivers the picture, so this only declares the argument.
    #[serde(flatten)]
    _destination: Destination,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    #[serde(alias = "layers")]
    Board,
    Schematic,
    #[serde(rename = "3d")]
    ThreeD,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RenderResult {
    /// The picture's file.
    local_safe_path: &'static str,
    /// What the picture shows, in the design's millimetres. Left out for 3d.
    #[serde(skip_serializing_if = "Option::is_none")]
    area: Option<Extent>,
    /// Whether it is flipped left to right, as seen from below.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    mirrored: bool,
    /// Whether an editor holds unsaved changes, which the picture does not show.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsaved_changes: bool,
}

impl RenderArgs {
    fn view_of(&self, design: &Design) -> View {
        // Only a `path` that the caller gave counts. Without one, the design was found by the
        // topmost editor's file, which says nothing about the view that the caller wants.
        let names_schematic =
            self.design.path.is_some() && design.was_named_by(FileKind::Schematic);
        match self.view {
            Some(view) => view,
            None if self.sheet.is_some() => View::Schematic,
            // Only a board has layers, so giving `layers` asks for the board.
            None if names_schematic && self.layers.is_none() => View::Schematic,
            None => View::Board,
        }
    }
}

async fn render(cx: Cx, args: RenderArgs) -> Result<RenderResult> {
    let kicad = installation::preferred(&cx).await?;
    let design = args.design.resolve(&cx).await?;
    let view = args.view_of(&design);
    let file_kind = if view == View::Schematic {
        FileKind::Schematic
    } else {
        FileKind::Board
    };
    let file = design.file(&cx, file_kind).await?;

    let size = args.size.unwrap_or(DEFAULT_SIZE_PIXELS);
    let is_size_valid = SIZES_PIXELS.contains(&size);
    let is_margin_valid = args.margin.is_none_or(|margin| MARGINS_MM.contains(&margin));
    if !is_size_valid || !is_margin_valid {
        return Err(Error::invalid("`size` is from 64 to 6000, and `margin` from 0.1 to 1000."));
    }

    let mut zoom = Zoom { part: args.part, finding: None, margin: args.margin };
    let mut sheet = args.sheet;
    if let Some(number) = args.violation {
        let finding = finding_numbered(&cx, &kicad, &file, number).await?;
        zoom.finding = Some(finding.places);
        sheet = finding.sheet;
    }

    let unsaved_changes = has_unsaved_changes(&cx, &kicad, &file).await;
    let mut result =
        RenderResult { local_safe_path: PICTURE, area: None, mirrored: false, unsaved_changes };
    let png = cx.scratch().join(PICTURE);
    let plot = match view {
        View::Schematic => plot_sheet(&cx, &kicad, &file, sheet.as_deref(), &zoom).await?,
        View::Board => {
            let board = BoardView::new(&cx, &kicad, &file, args.side, &zoom).await?;
            board.plot(args.layers.map(OneOrMany::into_vec)).await?
        }
        View::ThreeD => {
            let board = BoardView::new(&cx, &kicad, &file, args.side, &zoom).await?;
            board.render_3d(size, args.rotate, &png).await?;
            return Ok(result);
        }
    };

    result.mirrored = plot.is_mirrored;
    result.area = Some(cx.blocking(move |_| plot.save_png(size, &png)).await?);
    Ok(result)
}

async fn finding_numbered(cx: &Cx, kicad: &Kicad, file: &Path, number: usize) -> Result<Finding> {
    let report = checks::latest_or_check(cx, kicad, file).await?;
    match report.findings.iter().find(|finding| finding.number == number) {
        Some(finding) => Ok(finding.clone()),
        None => {
            let message = format!("The design has {} findings.", report.findings.len());
            Err(Error::new(Code::NOT_FOUND, message))
        }
    }
}
