//! The three files that a board house needs.

use std::io::Write;

use adom_assembly::{Anchor, LeftOut, Point, make_references_unique};
use adom_bridge_sdk::{
    Code, Cx, Destination, Error, Result, SavedFiles, Transfer, Verb, WritePath,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::{self, Counts};
use super::spec;
use crate::board::Board;
use crate::cli::Job;
use crate::design::{Kind, Which, files_in};
use crate::editors;
use crate::installed::{self, Kicad};
use crate::order::Order;
use crate::order::placing::Rules;
use crate::report::Report;
use crate::saved::Saved;
use crate::zones::Filled;

const DRC_FAILED: &str = "The board has DRC errors or unrouted nets.";
const FILES: [&str; 3] = ["gerbers.zip", "bom.csv", "cpl.csv"];
const BESIDE_COPPER: [&str; 7] =
    ["F.Paste", "B.Paste", "F.SilkS", "B.SilkS", "F.Mask", "B.Mask", "Edge.Cuts"];

pub fn verb() -> Verb {
    let spec = spec("export_fab", "Check a board, and write gerbers.zip, bom.csv and cpl.csv for JLCPCB and the like.")
        .notes("Values and part numbers are the schematic's, and a board that disagrees with it is refused. Zones are filled afresh. All three are measured from the drill/place origin. A footprint's fields `FT Rotation Offset`, `FT Position Offset`, `FT Origin` and `FT Layer Override` are obeyed.")
        .example(r#"{"path":"~/boards/amp","saveTo":"fab"}"#)
        .transfer(Transfer::Optional)
        .changes()
        .timeout(900);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    which: Which,
    /// A folder on the desktop.
    output_dir: Option<WritePath>,
    #[serde(flatten)]
    destination: Destination,
    /// Export in spite of DRC errors and unrouted nets. It waives nothing else.
    #[serde(default)]
    allow_violations: bool,
    #[serde(flatten)]
    rules: Rules,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Fabricated {
    #[serde(flatten)]
    made: SavedFiles,
    copper_layers: usize,
    placements: usize,
    bom_lines: usize,
    position: Anchor,
    origin: Point,
    #[serde(skip_serializing_if = "LeftOut::is_empty")]
    left_out: LeftOut,
    /// Of the design rule check.
    counts: Counts,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

async fn write_gerbers(cx: &Cx, kicad: &Kicad, filled: &Filled, board: &Board) -> Result<()> {
    let folder = cx.scratch().join("gerbers").join("");
    std::fs::create_dir(&folder)?;
    let layers: Vec<_> = board
        .copper
        .iter()
        .map(String::as_str)
        .chain(BESIDE_COPPER.iter().filter_map(|name| board.layer(name).ok()))
        .collect();
    let mut gerbers = Job::new(cx, kicad, &["pcb", "export", "gerbers"]).await?;
    gerbers
        .set("layers", layers.join(","))
        .on("use-drill-file-origin")
        .on("subtract-soldermask");
    filled.run(&mut gerbers, &folder).await?;
    let mut drills = Job::new(cx, kicad, &["pcb", "export", "drill"]).await?;
    drills
        .set("format", "excellon")
        .set("drill-origin", "plot")
        .set("excellon-units", "mm")
        .on("excellon-separate-th")
        .run(&filled.path, &folder)
        .await?;
    let (made, least) = (files_in(&folder), layers.len() + 1);
    if made.len() < least {
        return Err(Error::new(
            Code::KICAD_CLI_FAILED,
            format!("kicad-cli made {} files of at least {least}.", made.len()),
        ));
    }
    cx.blocking(move |cx| {
        let mut archive = zip::ZipWriter::new(std::fs::File::create(cx.scratch().join(FILES[0]))?);
        for path in made {
            archive
                .start_file(
                    path.file_name().unwrap_or_default().to_string_lossy(),
                    zip::write::SimpleFileOptions::default(),
                )
                .map_err(Error::internal)?;
            archive.write_all(&std::fs::read(path)?)?;
        }
        archive.finish().map(drop).map_err(Error::internal)
    })
    .await
}

async fn require_saved(cx: &Cx, kicad: &Kicad, saved: &Saved) -> Result<()> {
    if editors::has_unsaved_design(cx, kicad, &saved.file).await {
        let message =
            "Nothing was exported: an editor holds unsaved changes to the board or its schematic.";
        return Err(Error::new(Code::UNSAVED_CHANGES, message).hint(
            r#"kicad_edit_board {"save":true} saves the board. Ask first if the changes are the owner's."#,
        ));
    }
    saved.stamp.require_current()
}

async fn run(cx: Cx, args: Args) -> Result<Fabricated> {
    let kicad = installed::best(&cx).await?;
    let file = args.which.file(&cx, Kind::Board).await?;
    let saved = Saved::read(&cx, &file).await?;
    let board = &saved.board;
    require_saved(&cx, &kicad, &saved).await?;

    let order = Order::of(&cx, &kicad, &saved).await?;
    args.rules.require_corrections_match(&order.parts)?;
    let listed = order.fitted().map(|part| args.rules.listed(part, board.origin));
    let mut parts = listed.collect::<Result<Vec<_>>>()?;
    let references = order.parts.iter().map(|part| part.reference.as_str());
    let has_renamed =
        make_references_unique(&mut parts, references.chain(order.left_out.references()))?;
    let bom = adom_assembly::bom(&parts, true)?;

    let filled = Filled::of(&cx, &kicad, &file, board).await?;
    let report = Report::of_board(&cx, &kicad, &saved, &filled).await?;
    let counts = check::counts(&report, Kind::Board);
    let mut warnings = Vec::new();
    if !check::passed(&report) {
        if !args.allow_violations {
            return Err(Error::new(
                Code::DRC_FAILED,
                format!("Nothing was exported. {DRC_FAILED}"),
            )
            .with("counts", counts)
            .with("kinds", check::groups(&report, &[]))
            .hint(r#"kicad_run_drc lists the findings. "allowViolations":true exports anyway."#));
        }
        warnings.push(DRC_FAILED.to_owned());
    }
    warnings.extend(report.warnings.iter().cloned());
    warnings.extend(order.warnings);
    if has_renamed {
        warnings.push(
            "Some parts share a reference; in the lists the later ones end in _2, _3 and so on."
                .into(),
        );
    }

    write_gerbers(&cx, &kicad, &filled, board).await?;
    std::fs::write(cx.scratch().join(FILES[1]), bom.text)?;
    std::fs::write(cx.scratch().join(FILES[2]), adom_assembly::placements(&parts)?)?;
    // A large board takes minutes, in which the owner may have gone on working.
    require_saved(&cx, &kicad, &saved).await?;
    let names = FILES.map(str::to_owned).into();
    Ok(Fabricated {
        made: args.destination.put_all(&cx, names, args.output_dir.as_ref()).await?,
        copper_layers: board.copper.len(),
        placements: parts.len(),
        bom_lines: bom.lines,
        position: args.rules.position,
        origin: board.origin,
        left_out: order.left_out,
        counts,
        warnings,
    })
}
