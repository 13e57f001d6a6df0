//! The verb `kicad_export_fab`, which checks a board and writes the three files for a board house.

use adom_assembly::{Anchor, Grouping, LeftOut, Part, Point, make_references_unique};
use adom_bridge_sdk::{
    Code, Cx, Destination, Error, Result, SavedFiles, Transfer, Verb, WritePath,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::{LONG_TIMEOUT_SECONDS, spec};
use crate::checks::{self, Counts, Report};
use crate::design::SavedDesign;
use crate::editors::{DesignArg, design_has_unsaved_changes};
use crate::fabrication::{Order, PlacementRules, write_gerber_archive};
use crate::formats::FileKind;
use crate::installation::{self, Kicad};
use crate::zones::FilledBoard;

const GERBERS_FILE: &str = "gerbers.zip";
const BOM_FILE: &str = "bom.csv";
const PLACEMENTS_FILE: &str = "cpl.csv";
const DRC_PROBLEM: &str = "The board has DRC errors or unrouted nets.";
const RENAMED_WARNING: &str =
    "Some parts share a reference; in the lists the later ones end in _2, _3 and so on.";

/// Declares the verb.
pub fn verb() -> Verb {
    let summary =
        "Check a board, and write gerbers.zip, bom.csv and cpl.csv for JLCPCB and the like.";
    let spec = spec("export_fab", summary)
        .notes(
            "Values and part numbers are the schematic's, and a board that disagrees with it is \
             refused. Zones are filled afresh. All three are measured from the drill/place \
             origin. A footprint's fields `FT Rotation Offset`, `FT Position Offset`, `FT Origin` \
             and `FT Layer Override` are obeyed.",
        )
        .example(r#"{"path":"~/boards/amp","saveTo":"fab"}"#)
        .transfer(Transfer::Optional)
        .changes()
        .timeout(LONG_TIMEOUT_SECONDS);
    Verb::new(spec, export_fab)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExportFabArgs {
    #[serde(flatten)]
    design: DesignArg,
    /// A folder on the desktop to write the files to.
    output_dir: Option<WritePath>,
    #[serde(flatten)]
    destination: Destination,
    /// Export in spite of DRC errors and unrouted nets. It waives nothing else.
    #[serde(default)]
    allow_violations: bool,
    #[serde(flatten)]
    rules: PlacementRules,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExportFabResult {
    #[serde(flatten)]
    saved: SavedFiles,
    /// How many copper layers the board has.
    copper_layers: usize,
    /// How many parts are to be placed.
    placements: usize,
    /// How many lines the bill of materials has.
    bom_lines: usize,
    /// Which point of each part is listed.
    position: Anchor,
    /// The point of the board that the files are measured from.
    origin: Point,
    /// The references of the parts that are in neither list, by reason.
    #[serde(skip_serializing_if = "LeftOut::is_empty")]
    left_out: LeftOut,
    /// What the design rule check found.
    counts: Counts,
    /// What the owner should know before ordering.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

async fn export_fab(cx: Cx, args: ExportFabArgs) -> Result<ExportFabResult> {
    let kicad = installation::preferred(&cx).await?;
    let file = args.design.file(&cx, FileKind::Board).await?;
    let design = SavedDesign::read(&cx, &file).await?;
    let board = &design.board;
    require_up_to_date(&cx, &kicad, &design).await?;

    // The *order* holds the parts that the board house is asked to assemble.
    let order = Order::of(&cx, &kicad, &design).await?;
    let mut parts = listed_parts(&order, &args.rules, board.origin)?;
    // A renamed part must not take the reference of any other part, even one that is left out.
    let on_board = order.parts.iter().map(|part| part.reference.as_str());
    let all_references = on_board.chain(order.left_out.references());
    let has_renamed = make_references_unique(&mut parts, all_references)?;
    let bom = adom_assembly::bom(&parts, Grouping::ByKind)?;

    // The design rule check (DRC) is slow. It comes after the parts lists, so that a fault in those
    // is reported without waiting.
    let filled = FilledBoard::prepare(&cx, &kicad, &file, board).await?;
    let report = checks::check_prepared_board(&cx, &kicad, &design, &filled).await?;
    if !report.passed() && !args.allow_violations {
        return Err(drc_failed(&report));
    }

    let mut warnings = Vec::new();
    if !report.passed() {
        warnings.push(DRC_PROBLEM.to_owned());
    }
    warnings.extend(report.warnings.iter().cloned());
    warnings.extend(order.warnings);
    if has_renamed {
        warnings.push(RENAMED_WARNING.to_owned());
    }

    write_gerber_archive(&cx, &kicad, &filled, board, cx.scratch().join(GERBERS_FILE)).await?;
    std::fs::write(cx.scratch().join(BOM_FILE), bom.text)?;
    std::fs::write(cx.scratch().join(PLACEMENTS_FILE), adom_assembly::placements(&parts)?)?;
    // A large board takes minutes, in which the owner may have gone on working.
    require_up_to_date(&cx, &kicad, &design).await?;

    let names = vec![GERBERS_FILE.into(), BOM_FILE.into(), PLACEMENTS_FILE.into()];
    let saved = args.destination.put_all(&cx, names, args.output_dir.as_ref()).await?;
    Ok(ExportFabResult {
        saved,
        copper_layers: board.copper_layers.len(),
        placements: parts.len(),
        bom_lines: bom.lines,
        position: args.rules.anchor,
        origin: board.origin,
        left_out: order.left_out,
        counts: report.counts(),
        warnings,
    })
}

fn listed_parts(order: &Order, rules: &PlacementRules, origin: Point) -> Result<Vec<Part>> {
    let placer = rules.for_board(&order.parts, origin)?;
    order.listed_parts().map(|part| placer.to_listed_part(part)).collect()
}

/// Fails if an editor or the disk has a newer design than the one that was read.
async fn require_up_to_date(cx: &Cx, kicad: &Kicad, design: &SavedDesign) -> Result<()> {
    let is_unsaved = design_has_unsaved_changes(cx, kicad, &design.board_file).await;
    if is_unsaved {
        let message =
            "Nothing was exported: an editor holds unsaved changes to the board or its schematic.";
        let hint = "kicad_edit_board {\"save\":true} saves the board. Ask first if the changes \
                    are the owner's.";
        return Err(Error::new(Code::UNSAVED_CHANGES, message).hint(hint));
    }
    design.stamps.require_current()
}

fn drc_failed(report: &Report) -> Error {
    let no_findings = [];
    Error::new(Code::DRC_FAILED, format!("Nothing was exported. {DRC_PROBLEM}"))
        .with("counts", report.counts())
        .with("kinds", report.groups(&no_findings))
        .hint(r#"kicad_run_drc lists the findings. "allowViolations":true exports anyway."#)
}
