//! Opening local files, and changing between a board's views.

use std::path::Path;
use std::time::Duration;

use adom_bridge_sdk::{
    Code, Cx, Destination, Drive, Error, ReadPath, Result, Transfer, Verb, VerbSpec,
};
use adom_eagle::{Kind, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::documents::Active;
use crate::addin::{Fusion, Operation, State};
use crate::design::SWITCHING;
use crate::dialogs::{self, Survey};
use crate::stage::Stage;

/// Fusion may have to build the 3D board first.
const BUILDING: Duration = Duration::from_secs(180);
const SOLIDS: [(&str, &str); 7] = [
    ("step", "STEP"),
    ("stp", "STEP"),
    ("iges", "IGES"),
    ("igs", "IGES"),
    ("sat", "SAT"),
    ("smt", "SMT"),
    ("f3d", "FusionArchive"),
];
const MESHES: [&str; 3] = ["stl", "obj", "3mf"];

pub fn spec(name: &str, summary: &str) -> VerbSpec {
    super::spec(name, summary)
        .changes()
        .drive(Drive::Foreground)
        .transfer(Transfer::Optional)
        .timeout(320)
}

pub fn verbs() -> Vec<Verb> {
    let of = |name, summary, file: &str| {
        spec(name, summary).example(&format!(r#"{{"filePath":"~/Downloads/{file}"}}"#))
    };
    vec![
        Verb::new(
            of(
                "import_step",
                "Import a STEP, IGES, SAT, SMT, F3D, STL, OBJ or 3MF file as a new document.",
                "case.step",
            ),
            import_model,
        ),
        Verb::new(
            of("open_board", "Open an EAGLE board as a new document.", "amp.brd"),
            |cx, args| open(cx, args, Some(Kind::Board)),
        ),
        Verb::new(
            of("open_schematic", "Open an EAGLE schematic as a new document.", "amp.sch"),
            |cx, args| open(cx, args, Some(Kind::Schematic)),
        ),
        Verb::new(
            of("open_lbr", "Open an EAGLE library as a new document.", "parts.lbr"),
            |cx, args| open(cx, args, Some(Kind::Library)),
        ),
        Verb::new(
            of(
                "import_electronics",
                "Open a .fsch, .fbrd or .flbr as a new document. Fusion may refuse a board that has a schematic.",
                "parts.flbr",
            ),
            |cx, args| open(cx, args, None),
        ),
        Verb::new(spec("show_2d_board", "Switch to the open design's board editor."), show_2d),
        Verb::new(
            spec(
                "show_3d_board",
                "Switch to the open design's 3D board, which needs an outline on layer 20.",
            ),
            show_3d,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Opening {
    #[schemars(extend("aliases" = ["path"]))]
    file_path: ReadPath,
    #[serde(flatten)]
    _destination: Destination,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    #[serde(flatten)]
    active: Active,
    post_open_screenshot: Survey,
}

/// With pictures, whether it went well or not.
pub async fn conclude(cx: &Cx, outcome: Result<Option<State>>) -> Result<Opened> {
    let post_open_screenshot = dialogs::survey_if_possible(cx).await;
    let missed = || {
        Error::new(Code::OPEN_FAILED, "Fusion was told to, but has not got there yet.")
            .hint("The pictures may show why. Ask fusion_document_info before you repeat it.")
    };
    match outcome.and_then(|state| state.ok_or_else(missed)) {
        Ok(state) => Ok(Opened { active: state.into(), post_open_screenshot }),
        Err(why) => Err(why.with("postOpenScreenshot", post_open_screenshot)),
    }
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

async fn import_model(
    cx: Cx,
    Opening { file_path: ReadPath(file), .. }: Opening,
) -> Result<Opened> {
    file.metadata().map_err(|cause| Error::io(file.display(), cause))?;
    let path = file.to_string_lossy().into_owned();
    let operation = match SOLIDS.into_iter().find(|(own, _)| *own == ending(&file)) {
        Some((_, kind)) => Operation::ImportSolid { kind, path },
        None if MESHES.contains(&ending(&file).as_str()) => Operation::ImportMesh { path },
        None => {
            return Err(Error::invalid(
                "Fusion imports STEP, IGES, SAT, SMT, F3D, STL, OBJ and 3MF.",
            )
            .hint("For an .f3z, use fusion_aps_upload."));
        }
    };
    let fusion = Fusion::take(&cx).await?;
    let importing = async {
        fusion.ask::<()>(operation).await?;
        fusion.wait_for(SWITCHING, |_| true).await
    };
    conclude(&cx, importing.await).await
}

async fn open(
    cx: Cx,
    Opening { file_path: ReadPath(file), .. }: Opening,
    wanted: Option<Kind>,
) -> Result<Opened> {
    // Given a broken file, Fusion shows a dialog and opens an empty design.
    let path = file.clone();
    let source = cx.blocking(move |_| Source::read(&path, wanted.as_slice())).await?;
    source.require(wanted.unwrap_or(source.kind))?;
    if Kind::of(&file) != Some(source.kind) {
        return Err(Error::invalid(format!(
            "Fusion goes by the ending, which for a {} is .{1} or .f{1}.",
            source.kind.word(),
            source.kind.ending()
        )));
    }
    let (fusion, stage) = (Fusion::take(&cx).await?, Stage::new(&cx)?);
    let opening = async {
        let before = fusion.state().await?;
        fusion
            .text(format!("Document.newDesignFromLocal {}", stage.copy_in(&file)?))
            .await?;
        // An untouched new tab may be replaced rather than added to.
        let names = |state: &State| {
            Vec::from_iter(state.documents.iter().map(|document| document.name.clone()))
        };
        fusion
            .wait_for(SWITCHING, |state| {
                names(state) != names(&before)
                    && (state.workspace.editor() == Some(source.kind)
                        || state.workspace.is_overview())
            })
            .await
    };
    conclude(&cx, opening.await).await
}

async fn switch_to_2d(fusion: &Fusion) -> Result<Option<State>> {
    let state = fusion.state().await?;
    state.active()?;
    match state.workspace.editor() {
        Some(Kind::Board) => return Ok(Some(state)),
        Some(Kind::Schematic) => {}
        _ if state.workspace.is_overview() || state.workspace.is_3d_board() => {}
        _ => {
            return Err(state
                .wrong_workspace("an electronics design")
                .hint("fusion_open_board or fusion_activate_document brings one up."));
        }
    }
    fusion.text("Commands.Start SwitchPcbDocCmd").await?;
    fusion
        .wait_for(SWITCHING, |state| state.workspace.editor() == Some(Kind::Board))
        .await
}

async fn show_2d(cx: Cx, _: Destination) -> Result<Opened> {
    conclude(&cx, switch_to_2d(&Fusion::take(&cx).await?).await).await
}

async fn show_3d(cx: Cx, _: Destination) -> Result<Opened> {
    let fusion = Fusion::take(&cx).await?;
    let switching = async {
        if !fusion.state().await?.workspace.is_3d_board() {
            let Some(_) = switch_to_2d(&fusion).await? else { return Ok(None) };
            fusion.text("Commands.Start Switch3dPcbDocCmd").await?;
        }
        let Some(state) = fusion
            .wait_for(BUILDING, |state| state.workspace.is_3d_board())
            .await?
        else {
            return Ok(None);
        };
        fusion
            .ask::<()>(Operation::View { orientation: None })
            .await
            .map(|()| Some(state))
    };
    conclude(&cx, switching.await).await
}
