//! The active document as a file, or as a picture.

use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Error, Result, Transfer, Verb, VerbSpec};
use adom_eagle::Kind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::plain_name;
use crate::addin::{Fusion, Operation, State};
use crate::design::copy_out;
use crate::output::{Output, Saved};
use crate::stage::{Stage, once_written};

const WRITING: Duration = Duration::from_secs(5);

/// Each format's endings, its name in the API, and whether it is a mesh.
const FORMATS: [(&[&str], &str, bool); 9] = [
    (&["step", "stp"], "STEP", false),
    (&["iges", "igs"], "IGES", false),
    (&["sat"], "SAT", false),
    (&["smt"], "SMT", false),
    (&["f3d"], "FusionArchive", false),
    (&["usdz"], "USD", false),
    (&["stl"], "STL", true),
    (&["3mf"], "C3MF", true),
    (&["obj"], "OBJ", true),
];

fn spec(name: &str, summary: &str) -> VerbSpec {
    super::spec(name, summary)
        .changes()
        .transfer(Transfer::Optional)
        .timeout(320)
        .example(r#"{"saveTo":"exports"}"#)
}

pub fn verbs() -> Vec<Verb> {
    let of_format = |format: &str| {
        Verb::new(
            spec(
                &format!("export_{format}"),
                &format!("Export the active 3D design as {}.", format.to_uppercase()),
            ),
            named_by_verb,
        )
    };
    let others = [
        Verb::new(
            spec("export_cloud_file", "Export the active 3D design in a format that you name."),
            any_format,
        ),
        Verb::new(
            spec(
                "export_source",
                "Save the active board, schematic or library as .fbrd, .fsch or .flbr.",
            ),
            |cx, output| source(cx, output, &Kind::ALL),
        ),
        Verb::new(spec("save_lbr", "Save the active library as .flbr."), |cx, output| {
            source(cx, output, &[Kind::Library])
        }),
        Verb::new(
            spec(
                "export_lbr",
                "Export the active library as an EAGLE script, which leaves out its 3D packages.",
            ),
            script,
        ),
        Verb::new(
            spec(
                "take_screenshot",
                "Draw the active 3D view as a PNG, at any size and from any side.",
            ),
            picture,
        ),
    ];
    ["step", "stl", "3mf", "f3d", "usdz", "iges", "sat", "obj"]
        .map(of_format)
        .into_iter()
        .chain(others)
        .collect()
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Refinement {
    Low,
    #[default]
    Medium,
    High,
}

#[derive(Deserialize, JsonSchema)]
struct Model {
    #[serde(flatten)]
    output: Output,
    /// For STL, 3MF and OBJ.
    #[serde(default)]
    refinement: Refinement,
}

#[derive(Deserialize, JsonSchema)]
struct AnyFormat {
    /// step, stl, f3d, iges, sat, smt, 3mf, obj or usdz. Default: as outputPath ends, or step.
    format: Option<String>,
    #[serde(flatten)]
    model: Model,
}

async fn named_by_verb(cx: Cx, model: Model) -> Result<Saved> {
    let format = cx.verb.rsplit('_').next().map(str::to_owned);
    any_format(cx, AnyFormat { format, model }).await
}

pub fn require_3d(state: &State) -> Result<String> {
    let name = plain_name(&state.active()?.name);
    // Drawing an electronics editor's viewport has crashed Fusion.
    match state.workspace.editor().is_some() || state.workspace.is_overview() {
        true => Err(state
            .wrong_workspace("a 3D design")
            .hint("fusion_show_3d_board shows one. fusion_export_board_image draws the 2D board.")),
        false => Ok(name),
    }
}

async fn any_format(
    cx: Cx,
    AnyFormat { format, model: Model { output, refinement } }: AnyFormat,
) -> Result<Saved> {
    let implied = output
        .output_path
        .as_ref()
        .and_then(|path| path.0.extension()?.to_str());
    let format = format.as_deref().or(implied).unwrap_or("step").to_lowercase();
    let (endings, kind, is_mesh) = FORMATS
        .into_iter()
        .find(|(endings, ..)| endings.contains(&format.as_str()))
        .ok_or_else(|| {
            Error::new(
                Code::UNSUPPORTED,
                format!("Fusion's API exports no {format:?} of a design."),
            )
            .hint("Use step for CAD programs, and usdz or obj in place of FBX, SKP and glTF.")
        })?;
    output.require_ending(endings)?;
    let (fusion, stage) = (Fusion::take(&cx).await?, Stage::new(&cx)?);
    let (name, path) =
        (require_3d(&fusion.state().await?)?, stage.path(&format!("model.{}", endings[0])));
    let refinement = is_mesh.then_some(["Low", "Medium", "High"][refinement as usize]);
    fusion
        .ask::<()>(Operation::Export { kind, path: path.clone(), refinement })
        .await?;
    once_written(&path, WRITING, |_| Ok(())).await?;
    output
        .take(&cx, &format!("{name}.{}", endings[0]), path.as_ref())
        .await
}

async fn source(cx: Cx, output: Output, kinds: &'static [Kind]) -> Result<Saved> {
    let endings: Vec<_> = kinds.iter().map(|kind| format!("f{}", kind.ending())).collect();
    let named = output.require_ending(&Vec::from_iter(endings.iter().map(String::as_str)))?;
    let (fusion, stage) = (Fusion::take(&cx).await?, Stage::new(&cx)?);
    let state = fusion.state().await?;
    let kind = state.require_editor(named.map_or(kinds, |index| &kinds[index..=index]))?;
    let path = copy_out(&fusion, &stage, kind).await?;
    output
        .take(
            &cx,
            &format!("{}.f{}", plain_name(&state.active()?.name), kind.ending()),
            path.as_ref(),
        )
        .await
}

async fn script(cx: Cx, output: Output) -> Result<Saved> {
    output.require_ending(&["scr"])?;
    let (fusion, stage) = (Fusion::take(&cx).await?, Stage::new(&cx)?);
    let (state, path) = (fusion.state().await?, stage.path("library.scr"));
    state.require_editor(&[Kind::Library])?;
    fusion.electron(&format!("EXPORT SCRIPT '{path}';")).await?;
    once_written(&path, 6 * WRITING, |_| Ok(())).await?;
    output
        .take(&cx, &format!("{}.scr", plain_name(&state.active()?.name)), path.as_ref())
        .await
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Orientation {
    Home,
    Front,
    Back,
    Top,
    Bottom,
    Left,
    Right,
}

#[derive(Deserialize, JsonSchema)]
struct Drawing {
    #[serde(flatten)]
    output: Output,
    /// Default 1920, at most 8192.
    width: Option<u32>,
    /// Default 1080.
    height: Option<u32>,
    /// It turns the owner's view too. Default: as it is.
    orientation: Option<Orientation>,
}

async fn picture(cx: Cx, Drawing { output, width, height, orientation }: Drawing) -> Result<Saved> {
    let (width, height) = (width.unwrap_or(1920), height.unwrap_or(1080));
    if [width, height].iter().any(|side| !(16..=8192).contains(side)) {
        return Err(Error::invalid("`width` and `height` are from 16 to 8192."));
    }
    output.require_ending(&["png"])?;
    let (fusion, stage) = (Fusion::take(&cx).await?, Stage::new(&cx)?);
    let (name, path) = (require_3d(&fusion.state().await?)?, stage.path("view.png"));
    if let Some(orientation) = orientation {
        fusion
            .ask::<()>(Operation::View { orientation: Some(format!("{orientation:?}")) })
            .await?;
    }
    fusion
        .ask::<()>(Operation::Capture { path: path.clone(), width, height })
        .await?;
    output.take(&cx, &format!("{name}.png"), path.as_ref()).await
}
