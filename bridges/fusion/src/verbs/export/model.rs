//! The verbs that export the active 3D design: one for each common format, and one for any.

use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Error, Result, Verb};
use schemars::JsonSchema;
use serde::Deserialize;

use super::spec::export_spec;
use crate::addin::Fusion;
use crate::addin::operations::ExportDesign;
use crate::addin::staging::{StagingFolder, wait_until_written};
use crate::names::safe_file_name;
use crate::output::{OutputArgs, SavedFile};

const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

/// The formats that have a verb of their own, which is `fusion_export_` and the format.
const FORMATS_WITH_VERBS: [&str; 8] = ["step", "stl", "3mf", "f3d", "usdz", "iges", "sat", "obj"];
const VERB_PREFIX: &str = "fusion_export_";

/// A format that Fusion's API exports.
struct Format {
    /// Its extensions, of which the first is the usual one.
    extensions: &'static [&'static str],
    api_name: &'static str,
    is_mesh: bool,
}

const FORMATS: [Format; 9] = [
    Format { extensions: &["step", "stp"], api_name: "STEP", is_mesh: false },
    Format { extensions: &["iges", "igs"], api_name: "IGES", is_mesh: false },
    Format { extensions: &["sat"], api_name: "SAT", is_mesh: false },
    Format { extensions: &["smt"], api_name: "SMT", is_mesh: false },
    Format { extensions: &["f3d"], api_name: "FusionArchive", is_mesh: false },
    Format { extensions: &["usdz"], api_name: "USD", is_mesh: false },
    Format { extensions: &["stl"], api_name: "STL", is_mesh: true },
    Format { extensions: &["3mf"], api_name: "C3MF", is_mesh: true },
    Format { extensions: &["obj"], api_name: "OBJ", is_mesh: true },
];

pub fn format_verbs() -> Vec<Verb> {
    let mut verbs = Vec::new();
    for format in FORMATS_WITH_VERBS {
        let name = format!("{VERB_PREFIX}{format}");
        let summary = format!("Export the active 3D design as {}.", format.to_uppercase());
        verbs.push(Verb::new(export_spec(&name, &summary), export_as_verb_says));
    }
    verbs
}

pub fn any_format_verb() -> Verb {
    let summary = "Export the active 3D design in a format that you name.";
    Verb::new(export_spec("fusion_export_cloud_file", summary), export_as_caller_says)
}

#[derive(Deserialize, JsonSchema)]
struct ExportArgs {
    #[serde(flatten)]
    output: OutputArgs,
    /// How fine the mesh is, for STL, 3MF and OBJ. Default medium.
    #[serde(default)]
    refinement: Refinement,
}

#[derive(Deserialize, JsonSchema)]
struct AnyFormatArgs {
    /// step, stl, f3d, iges, sat, smt, 3mf, obj or usdz. Default: as outputPath ends, or step.
    format: Option<String>,
    #[serde(flatten)]
    export: ExportArgs,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Refinement {
    Low,
    #[default]
    Medium,
    High,
}

impl Refinement {
    fn api_name(self) -> &'static str {
        match self {
            Self::Low => "Low",
            Self::Medium => "Medium",
            Self::High => "High",
        }
    }
}

async fn export_as_verb_says(cx: Cx, args: ExportArgs) -> Result<SavedFile> {
    let format = find_format(cx.verb.trim_start_matches(VERB_PREFIX))?;
    export(&cx, format, &args).await
}

async fn export_as_caller_says(cx: Cx, args: AnyFormatArgs) -> Result<SavedFile> {
    let output_extension = args.export.output.extension();
    let name = args.format.as_deref().or(output_extension).unwrap_or("step");
    let format = find_format(&name.to_lowercase())?;
    export(&cx, format, &args.export).await
}

fn find_format(extension: &str) -> Result<&'static Format> {
    FORMATS
        .iter()
        .find(|format| format.extensions.contains(&extension))
        .ok_or_else(|| {
            Error::new(
                Code::UNSUPPORTED,
                format!("Fusion's API exports no {extension:?} of a design."),
            )
            .hint("Use step for CAD programs, and usdz or obj in place of FBX, SKP and glTF.")
        })
}

async fn export(cx: &Cx, format: &Format, args: &ExportArgs) -> Result<SavedFile> {
    args.output.require_extension(format.extensions)?;
    let fusion = Fusion::acquire(cx).await?;
    let staging = StagingFolder::new(cx)?;
    let state = fusion.state().await?;
    let document_name = safe_file_name(&state.require_3d_document()?.name);

    let usual_extension = format.extensions[0];
    let path = staging.path(&format!("model.{usual_extension}"));
    let refinement = if format.is_mesh {
        Some(args.refinement.api_name())
    } else {
        None
    };
    fusion
        .run(ExportDesign { format: format.api_name, path: path.clone(), refinement })
        .await?;
    wait_until_written(&path, WRITE_TIMEOUT).await?;

    args.output
        .save_file(cx, &format!("{document_name}.{usual_extension}"), path.as_ref())
        .await
}
