//! The verb `kicad_export`, which runs any of `kicad-cli`'s exports.

use adom_bridge_sdk::{
    Code, Cx, Destination, Error, Result, SavedFiles, Transfer, Verb, WritePath,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::{LONG_TIMEOUT_SECONDS, spec};
use crate::design::Design;
use crate::editors::{DesignArg, has_unsaved_changes};
use crate::export::{Omissions, Options, export};
use crate::formats::FileKind;
use crate::installation::{self, Kicad, Usage};

/// Declares the verb.
pub fn verb() -> Verb {
    let summary =
        "Export a saved board or schematic in any format that the installed kicad-cli has.";
    let example =
        r#"{"path":"~/boards/amp","format":"step","options":{"no-dnp":true},"saveTo":"."}"#;
    let spec = spec("export", summary)
        .notes(
            "A format or option that it lacks is refused, with those that it has. bom and pos \
             leave out parts that are not fitted, unless exclude-dnp is false. For a board house, \
             use kicad_export_fab.",
        )
        .example(example)
        .transfer(Transfer::Optional)
        .changes()
        .timeout(LONG_TIMEOUT_SECONDS);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExportArgs {
    #[serde(flatten)]
    design: DesignArg,
    /// A format: step, glb, pdf, svg, dxf, gerbers, drill, pos, ipc2581, odb, bom, netlist or more.
    format: String,
    /// What to export, for a format that both have. Default: what `path` names, or the board.
    #[serde(rename = "of")]
    source: Option<Source>,
    /// kicad-cli's flags, without their dashes.
    #[serde(default)]
    options: Options,
    /// A folder on the desktop to write the files to.
    output_dir: Option<WritePath>,
    #[serde(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Source {
    Board,
    Schematic,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExportResult {
    #[serde(flatten)]
    saved: SavedFiles,
    /// Whether an editor holds unsaved changes, which the export lacks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsaved_changes: bool,
    #[serde(flatten)]
    omissions: Omissions,
}

async fn run(cx: Cx, args: ExportArgs) -> Result<ExportResult> {
    let kicad = installation::preferred(&cx).await?;
    let design = args.design.resolve(&cx).await?;
    let format = args.format.to_lowercase();
    let source = choose_source(&cx, &kicad, &design, &format, args.source).await?;
    let file = design.file(&cx, source).await?;

    let exported = export(&cx, &kicad, &file, source, &format, args.options).await?;
    let saved = args
        .destination
        .put_all(&cx, exported.names, args.output_dir.as_ref())
        .await?;
    let unsaved_changes = has_unsaved_changes(&cx, &kicad, &file).await;
    Ok(ExportResult { saved, unsaved_changes, omissions: exported.omissions })
}

/// Decides whether `format` is made from the board or from the schematic. Fails if this KiCad can
/// make it from neither.
async fn choose_source(
    cx: &Cx,
    kicad: &Kicad,
    design: &Design,
    format: &str,
    requested: Option<Source>,
) -> Result<FileKind> {
    let board_usage = Usage::of(cx, kicad, &["pcb", "export"]).await?;
    let schematic_usage = Usage::of(cx, kicad, &["sch", "export"]).await?;
    let board_formats = board_usage.subcommands();
    let schematic_formats = schematic_usage.subcommands();
    let is_board_format = board_formats.contains(&format);
    let is_schematic_format = schematic_formats.contains(&format);
    if !is_board_format && !is_schematic_format {
        let message = format!("KiCad {} exports no {format:?}.", kicad.version);
        return Err(Error::new(Code::KICAD_UNSUPPORTED, message)
            .with("board", board_formats)
            .with("schematic", schematic_formats));
    }

    let names_schematic = design.was_named_by(FileKind::Schematic);
    let is_schematic_only = is_schematic_format && !is_board_format;
    Ok(match requested {
        Some(Source::Board) => FileKind::Board,
        Some(Source::Schematic) => FileKind::Schematic,
        None if is_schematic_only => FileKind::Schematic,
        None if is_schematic_format && names_schematic => FileKind::Schematic,
        None => FileKind::Board,
    })
}
