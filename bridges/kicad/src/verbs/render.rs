//! Pictures of a design, with no window.

use std::path::Path;

use adom_assembly::{Bounds, Extent, Point, Side, rounded};
use adom_bridge_sdk::{Code, Cx, Destination, Error, OneOrMany, Result, Transfer, Verb};
use resvg::tiny_skia::{Color, Paint, PathBuilder, Pixmap, Stroke, Transform};
use resvg::usvg;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec;
use crate::board::{Board, no_such_part};
use crate::cli::Job;
use crate::design::{Kind, Which, files_in, stem};
use crate::installed::{self, Kicad};
use crate::report::Report;
use crate::schematic::Schematic;
use crate::zones::Filled;
use crate::{editors, sexpr};

const PICTURE: &str = "render.png";
const PIXELS_PER_MM: f32 = 96.0 / 25.4;

pub fn verb() -> Verb {
    let spec = spec(
        "render",
        "Draw a saved board's layers, a schematic sheet or the 3D view, whole or zoomed, as a PNG.",
    )
    .example(r#"{"path":"~/boards/amp","part":"U1"}"#)
    .transfer(Transfer::Optional);
    Verb::new(spec, run)
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    #[serde(alias = "layers")]
    Board,
    Schematic,
    #[serde(rename = "3d")]
    Solid,
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    #[serde(flatten)]
    which: Which,
    /// Default: schematic for a .kicad_sch or with `sheet`, and otherwise board.
    view: Option<View>,
    /// From the lowest to the topmost. Default: the side's copper and silkscreen, and the outline.
    layers: Option<OneOrMany<String>>,
    /// The bottom is drawn as seen from below. Default: the part's side, or top.
    side: Option<Side>,
    /// Its name, path or page. Default: the part's, or the first.
    sheet: Option<String>,
    /// Zoom on this reference.
    part: Option<String>,
    /// Zoom on this finding's `n`, from kicad_run_drc or for a schematic kicad_run_erc, and ring its items.
    violation: Option<usize>,
    /// Millimetres to show around it.
    margin: Option<f64>,
    /// The longer side, in pixels. Default 1400, at most 6000.
    size: Option<u32>,
    /// For 3d: degrees about x, y and z, such as [-45,0,45].
    rotate: Option<[f64; 3]>,
    #[serde(flatten)]
    _destination: Destination,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Drawn {
    local_safe_path: &'static str,
    /// What it shows, in the design's millimetres.
    #[serde(skip_serializing_if = "Option::is_none")]
    area: Option<Extent>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    mirrored: bool,
    /// The editor holds unsaved changes, and this is of the saved file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsaved_changes: bool,
}

#[derive(Default)]
struct Framing {
    /// `None` for the whole page.
    area: Option<Extent>,
    rings: Vec<Point>,
    is_mirrored: bool,
    is_dark: bool,
    size: u32,
}

async fn run(cx: Cx, args: Args) -> Result<Drawn> {
    let (kicad, design) = (installed::best(&cx).await?, args.which.find(&cx).await?);
    let is_sheet = args.sheet.is_some()
        || design.kind() == Some(Kind::Schematic)
            && args.which.path.is_some()
            && args.layers.is_none();
    let view = args
        .view
        .unwrap_or(if is_sheet { View::Schematic } else { View::Board });
    let file = design
        .file(
            &cx,
            if view == View::Schematic {
                Kind::Schematic
            } else {
                Kind::Board
            },
        )
        .await?;
    let mut framing = Framing { size: args.size.unwrap_or(1400), ..Framing::default() };
    if !(64..=6000).contains(&framing.size)
        || args.margin.is_some_and(|margin| !(0.1..=1000.0).contains(&margin))
    {
        return Err(Error::invalid("`size` is from 64 to 6000, and `margin` from 0.1 to 1000."));
    }
    let mut sheet = args.sheet.clone();
    if let Some(n) = args.violation {
        let report = Report::of(&cx, &kicad, &file, true).await?;
        let finding = report.findings.iter().find(|finding| finding.n == n);
        let finding = finding.ok_or_else(|| {
            Error::new(
                Code::NOT_FOUND,
                format!("The design has {} findings.", report.findings.len()),
            )
        })?;
        (framing.rings, sheet) = (finding.places.clone(), finding.sheet.clone());
    }
    let unsaved_changes = editors::has_unsaved(&cx, &kicad, &file).await;
    let drawing = match view {
        View::Schematic => Some(plot_sheet(&cx, &kicad, &file, &args, sheet, &mut framing).await?),
        _ => plot_board(&cx, &kicad, &file, &args, view, &mut framing).await?,
    };
    let mirrored = framing.is_mirrored;
    let area = cx
        .blocking(move |cx| {
            drawing
                .map(|svg| framing.draw(&svg, &cx.scratch().join(PICTURE)))
                .transpose()
        })
        .await?;
    Ok(Drawn { local_safe_path: PICTURE, area, mirrored, unsaved_changes })
}

async fn plot_sheet(
    cx: &Cx,
    kicad: &Kicad,
    file: &Path,
    args: &Args,
    sheet: Option<String>,
    framing: &mut Framing,
) -> Result<String> {
    let schematic = Schematic::read(cx, file).await?;
    let (mut index, mut places) =
        (sheet.map(|given| schematic.sheet(&given)).transpose()?, framing.rings.clone());
    if let Some(reference) = &args.part {
        let mut units = schematic
            .symbols
            .iter()
            .filter(|unit| unit.reference.eq_ignore_ascii_case(reference));
        let unit = units.find(|unit| index.is_none_or(|index| index == unit.sheet));
        let unit = unit.ok_or_else(|| {
            no_such_part(reference, schematic.parts().map(|part| part.reference.as_str()))
        })?;
        index = Some(unit.sheet);
        places.push(unit.at);
    }
    framing.area = Bounds::from_iter(places)
        .extent()
        .map(|area| area.grown(args.margin.unwrap_or(35.0)));
    let (mut job, folder) =
        (Job::new(cx, kicad, &["sch", "export", "svg"]).await?, cx.scratch().join("sheets"));
    // Its --pages draws the first page whichever is asked for. Each file is named for the sheets that lead to it.
    job.run(file, &folder).await?;
    let letters = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "");
    let (name, pages) =
        (stem(file) + &schematic.sheets[index.unwrap_or(0)].sheet, files_in(&folder));
    let exact = pages
        .iter()
        .find(|page| stem(page) == name.trim_end_matches('/').replace('/', "-"));
    let page = exact.or_else(|| pages.iter().find(|page| letters(&stem(page)) == letters(&name)));
    sexpr::read(page.ok_or_else(|| Error::new(Code::KICAD_CLI_FAILED, "KiCad drew no such page."))?)
}

/// Gives a drawing, or for the 3D view leaves the picture itself.
async fn plot_board(
    cx: &Cx,
    kicad: &Kicad,
    file: &Path,
    args: &Args,
    view: View,
    framing: &mut Framing,
) -> Result<Option<String>> {
    let path = file.to_owned();
    let board = cx.blocking(move |_| Board::read(&path)).await?;
    let part = args
        .part
        .as_deref()
        .map(|reference| board.part(reference))
        .transpose()?;
    let is_bottom = args.side.or(part.map(|part| part.side)) == Some(Side::Bottom);
    let whole = board.outline.extent().or_else(|| {
        Bounds::from_iter(board.parts.iter().map(|part| part.at))
            .extent()
            .map(|area| area.grown(10.0))
    });
    let zoomed = part
        .map_or_else(|| Bounds::from_iter(framing.rings.clone()), |part| part.bounds)
        .extent()
        .map(|area| area.grown(args.margin.unwrap_or(4.0)));

    if view == View::Solid {
        crate::libraries::clear_models(cx, kicad, file, &board).await?;
        let mut job = Job::new(cx, kicad, &["pcb", "render"]).await?;
        job.set("side", if is_bottom { "bottom" } else { "top" })
            .set("background", "opaque")
            .set("preset", "follow_pcb_editor");
        job.set("width", framing.size.to_string())
            .set("height", (framing.size * 3 / 4).to_string());
        if let Some([x, y, z]) = args.rotate {
            job.set(
                "rotate",
                format!("{},{},{}", x.rem_euclid(360.0), y.rem_euclid(360.0), z.rem_euclid(360.0)),
            )
            .on("perspective");
        }
        if let Some((whole, area)) = whole.zip(zoomed) {
            let middle = |area: Extent| [area.x + area.width / 2.0, area.y + area.height / 2.0];
            let ([x, y], [board_x, board_y]) = (middle(area), middle(whole));
            let zoom =
                (whole.width.max(whole.height) / area.width.max(area.height)).clamp(1.0, 30.0);
            // In centimetres, with y upwards. Its own quotes keep a minus from being taken for a flag.
            job.set("pivot", format!("'{},{},0'", (x - board_x) / 10.0, (board_y - y) / 10.0))
                .set("zoom", zoom.to_string());
        }
        return job.run(file, &cx.scratch().join(PICTURE)).await.map(|()| None);
    }
    let usual = match (is_bottom, args.violation) {
        (false, None) => &["F.Cu", "F.SilkS", "Edge.Cuts"][..],
        (true, None) => &["B.Cu", "B.SilkS", "Edge.Cuts"],
        (false, _) => &["B.Cu", "F.Cu", "F.SilkS", "F.CrtYd", "Edge.Cuts"],
        (true, _) => &["F.Cu", "B.Cu", "B.SilkS", "B.CrtYd", "Edge.Cuts"],
    };
    let layers: Vec<_> = match args.layers.clone() {
        Some(given) => given
            .into_vec()
            .join(",")
            .split(',')
            .map(|name| board.layer(name))
            .collect::<Result<_>>()?,
        None => usual.iter().filter_map(|name| board.layer(name).ok()).collect(),
    };
    (framing.area, framing.is_mirrored, framing.is_dark) =
        (zoomed.or(whole.map(|area| area.grown(2.0))), is_bottom, true);
    let (mut job, output) =
        (Job::new(cx, kicad, &["pcb", "export", "svg"]).await?, cx.scratch().join("board.svg"));
    job.set("layers", layers.join(","))
        .set("page-size-mode", "0")
        .on("exclude-drawing-sheet")
        .on_if_known("mode-single");
    if args.violation.is_some() {
        // The finding is of freshly filled zones.
        Filled::of(cx, kicad, file, &board)
            .await?
            .run(&mut job, &output)
            .await?;
    } else {
        job.run(file, &output).await?;
    }
    sexpr::read(&output).map(Some)
}

impl Framing {
    fn draw(&self, svg: &str, to: &Path) -> Result<Extent> {
        let tree =
            usvg::Tree::from_str(svg, &usvg::Options::default(), &usvg::Resolvers::default())
                .map_err(Error::internal)?;
        let [width, height] = [tree.size().width(), tree.size().height()]
            .map(|pixels| f64::from(pixels / PIXELS_PER_MM));
        let area = self.area.unwrap_or(Extent { x: 0.0, y: 0.0, width, height });
        let scale = (f64::from(self.size) / area.width.max(area.height)) as f32;
        let [width, height] =
            [area.width, area.height].map(|mm| (mm as f32 * scale).round().max(1.0));
        let mut picture = Pixmap::new(width as u32, height as u32)
            .ok_or_else(|| Error::invalid("There is nothing to draw."))?;
        picture.fill(if self.is_dark {
            Color::from_rgba8(0, 16, 35, 255)
        } else {
            Color::WHITE
        });
        let mut from_mm =
            Transform::from_translate(-area.x as f32, -area.y as f32).post_scale(scale, scale);
        if self.is_mirrored {
            from_mm = from_mm.post_scale(-1.0, 1.0).post_translate(width, 0.0);
        }
        resvg::render(
            &tree,
            from_mm.pre_scale(1.0 / PIXELS_PER_MM, 1.0 / PIXELS_PER_MM),
            &mut picture.as_mut(),
        );

        let mut paint = Paint::default();
        paint.set_color_rgba8(0, 220, 60, 255);
        for ring in self
            .rings
            .iter()
            .filter_map(|[x, y]| PathBuilder::from_circle(*x as f32, *y as f32, 28.0 / scale))
        {
            picture.stroke_path(
                &ring,
                &paint,
                &Stroke { width: 5.0 / scale, ..Stroke::default() },
                from_mm,
                None,
            );
        }
        picture.save_png(to).map_err(Error::internal)?;
        let [x, y, width, height] = [area.x, area.y, area.width, area.height].map(rounded);
        Ok(Extent { x, y, width, height })
    }
}
