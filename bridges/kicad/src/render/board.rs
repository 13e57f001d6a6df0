//! Plotting a board's layers, and rendering its 3D view.
//!
//! A *finding* is something that the design rule check reported. Areas are in the board's
//! millimetres, with y downwards.

use std::path::Path;

use adom_assembly::{Bounds, Extent, Point, Side};
use adom_bridge_sdk::{Cx, Result};

use super::plot::{Background, Plot};
use super::zoom::Zoom;
use crate::formats::board::Board;
use crate::formats::files::read_text;
use crate::installation::{Job, Kicad};
use crate::libraries::need_to_read_models;
use crate::zones::FilledBoard;

/// The margin around a part or a finding, unless the caller gives one.
const DEFAULT_ZOOM_MARGIN_MM: f64 = 4.0;
/// The margin around the whole board.
const BOARD_MARGIN_MM: f64 = 2.0;
/// A board with no outline is taken to reach this far beyond its parts' origins.
const NO_OUTLINE_MARGIN_MM: f64 = 10.0;
const MAX_3D_ZOOM: f64 = 30.0;
const MM_PER_CM: f64 = 10.0;

/// A board that has been read, with the side and the area to show.
pub struct BoardView<'a> {
    cx: &'a Cx,
    kicad: &'a Kicad,
    file: &'a Path,
    zoom: &'a Zoom,
    board: Board,
    side: Side,
    /// The area of the whole board. It is `None` for a board with nothing on it.
    whole_area: Option<Extent>,
    /// The area to zoom on, if there is one.
    zoomed_area: Option<Extent>,
}

impl<'a> BoardView<'a> {
    /// Reads the board at `file`. If no `side` is given, the board is seen from the side of the
    /// part that `zoom` names, or else from the top.
    pub async fn new(
        cx: &'a Cx,
        kicad: &'a Kicad,
        file: &'a Path,
        side: Option<Side>,
        zoom: &'a Zoom,
    ) -> Result<Self> {
        let board = Board::read(cx, file).await?;
        let (subject, default_side) = match &zoom.part {
            Some(reference) => {
                let part = board.part(reference)?;
                (part.bounds, part.side)
            }
            None => {
                let around_finding: Bounds = zoom.rings().into_iter().collect();
                (around_finding, Side::Top)
            }
        };

        Ok(Self {
            cx,
            kicad,
            file,
            zoom,
            side: side.unwrap_or(default_side),
            whole_area: whole_area(&board),
            zoomed_area: zoom.area_around(subject, DEFAULT_ZOOM_MARGIN_MM),
            board,
        })
    }

    /// Plots `layers` from the lowest to the topmost. If `layers` is `None`, it plots the usual
    /// layers for the side.
    pub async fn plot(&self, layers: Option<Vec<String>>) -> Result<Plot> {
        let layers = match layers {
            Some(names) => self.board.layer_list(&names.join(","))?,
            None => self.board.existing_layers(self.usual_layers()).join(","),
        };

        let mut job = Job::new(self.cx, self.kicad, &["pcb", "export", "svg"]).await?;
        job.set("layers", layers);
        // This keeps the whole page, so that the plot's coordinates are the board's.
        job.set("page-size-mode", "0");
        job.enable("exclude-drawing-sheet");
        // Versions that lack this flag always plot a single file.
        if job.usage.has_flag("mode-single") {
            job.enable("mode-single");
        }

        let output = self.cx.scratch().join("board.svg");
        if self.zoom.finding.is_some() {
            // The finding was made with freshly filled zones, so the picture must have them too.
            let filled = FilledBoard::prepare(self.cx, self.kicad, self.file, &self.board).await?;
            filled.run(job, &output).await?;
        } else {
            job.run(self.file, &output).await?;
        }

        let whole_with_margin = self.whole_area.map(|area| area.grown(BOARD_MARGIN_MM));
        Ok(Plot {
            svg: read_text(&output)?,
            area: self.zoomed_area.or(whole_with_margin),
            rings: self.zoom.rings(),
            background: Background::DarkBlue,
            is_mirrored: self.side == Side::Bottom,
        })
    }

    /// Returns the layers to plot by default. A finding may be on either side's copper, or in a
    /// courtyard.
    fn usual_layers(&self) -> &'static [&'static str] {
        let shows_finding = self.zoom.finding.is_some();
        match self.side {
            Side::Top if shows_finding => &["B.Cu", "F.Cu", "F.SilkS", "F.CrtYd", "Edge.Cuts"],
            Side::Top => &["F.Cu", "F.SilkS", "Edge.Cuts"],
            Side::Bottom if shows_finding => &["F.Cu", "B.Cu", "B.SilkS", "B.CrtYd", "Edge.Cuts"],
            Side::Bottom => &["B.Cu", "B.SilkS", "Edge.Cuts"],
        }
    }

    /// Writes the 3D view as a PNG that is `width` pixels wide. `rotation` is in degrees about x,
    /// y and z.
    pub async fn render_3d(
        &self,
        width: u32,
        rotation: Option<[f64; 3]>,
        png: &Path,
    ) -> Result<()> {
        need_to_read_models(self.cx, self.kicad, self.file, &self.board).await?;

        let mut job = Job::new(self.cx, self.kicad, &["pcb", "render"]).await?;
        job.set("side", if self.side == Side::Bottom { "bottom" } else { "top" });
        job.set("background", "opaque");
        job.set("preset", "follow_pcb_editor");
        job.set("width", width.to_string());
        job.set("height", (width * 3 / 4).to_string());
        if let Some(rotation) = rotation {
            let [x, y, z] = rotation.map(|degrees| degrees.rem_euclid(360.0));
            job.set("rotate", format!("{x},{y},{z}"));
            job.enable("perspective");
        }
        if let Some(whole) = self.whole_area
            && let Some(zoomed) = self.zoomed_area
        {
            aim_camera(&mut job, whole, zoomed);
        }
        job.run(self.file, png).await
    }
}

fn whole_area(board: &Board) -> Option<Extent> {
    if let Some(outline) = board.outline.extent() {
        return Some(outline);
    }
    let origins: Bounds = board.parts.iter().map(|part| part.position).collect();
    Some(origins.extent()?.grown(NO_OUTLINE_MARGIN_MM))
}

/// Sets the flags that make the `zoomed` area of a board fill the 3D view.
fn aim_camera(job: &mut Job, whole: Extent, zoomed: Extent) {
    // The pivot is in centimetres from the board's middle, with y upwards.
    let [board_x, board_y] = middle_of(whole);
    let [x, y] = middle_of(zoomed);
    let pivot_x = (x - board_x) / MM_PER_CM;
    let pivot_y = (board_y - y) / MM_PER_CM;
    // The quotes keep `kicad-cli` from mistaking a minus sign for a flag. It removes them.
    job.set("pivot", format!("'{pivot_x},{pivot_y},0'"));

    let factor = whole.width.max(whole.height) / zoomed.width.max(zoomed.height);
    job.set("zoom", factor.clamp(1.0, MAX_3D_ZOOM).to_string());
}

fn middle_of(area: Extent) -> Point {
    [area.x + area.width / 2.0, area.y + area.height / 2.0]
}
