//! The verbs `kicad_open_*`, which open one of KiCad's windows or find it open.

use adom_bridge_sdk::{Cx, Drive, ReadPath, Result, Transfer, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::spec::spec;
use crate::design::Design;
use crate::editors::{DesignArg, Navigator, OpenResult};
use crate::formats::{FileKind, LibraryKind};

const TIMEOUT_SECONDS: u64 = 180;
const PATH_EXAMPLE: &str = r#"{"path":"~/boards/amp/amp.kicad_pro"}"#;

/// Declares a verb for each kind of window.
pub fn verbs() -> Vec<Verb> {
    let project = open_spec("open_project", "Open a project in KiCad's project manager.")
        .example(PATH_EXAMPLE);
    let board =
        open_spec("open_board", "Open a board in the PCB editor, and wait until it is ready.")
            .example(PATH_EXAMPLE);
    let schematic =
        open_spec("open_schematic", "Open a schematic in its editor, and wait until it is ready.")
            .example(PATH_EXAMPLE);
    let viewer =
        open_spec("open_3d_viewer", "Open a board's 3D viewer. kicad_render needs no window.");
    let symbols =
        open_spec("open_symbol_editor", "Open the symbol editor, at a library or a symbol.")
            .example(r#"{"library":"Device","symbol":"R"}"#);
    let footprints = open_spec(
        "open_footprint_editor",
        "Open the footprint editor, at a library or a footprint.",
    )
    .example(r#"{"library":"Resistor_SMD","footprint":"R_0402_1005Metric"}"#);

    vec![
        Verb::new(project, |cx, args| open_file(cx, args, FileKind::Project)),
        Verb::new(board, |cx, args| open_file(cx, args, FileKind::Board)),
        Verb::new(schematic, |cx, args| open_file(cx, args, FileKind::Schematic)),
        Verb::new(viewer, open_3d_viewer),
        Verb::new(symbols, |cx, args| open_library_editor(cx, args, LibraryKind::Symbols)),
        Verb::new(footprints, |cx, args| open_library_editor(cx, args, LibraryKind::Footprints)),
    ]
}

fn open_spec(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary)
        .notes(
            "With ready:false a dialog is in the way. Read it, answer with kicad_send_key, and \
             call again.",
        )
        .changes()
        .drive(Drive::Foreground)
        .transfer(Transfer::Optional)
        .timeout(TIMEOUT_SECONDS)
}

async fn open_file(cx: Cx, design: DesignArg, kind: FileKind) -> Result<OpenResult> {
    let design = design.resolve(&cx).await?;
    let mut navigator = Navigator::new(&cx).await?;
    let window = navigator.open_file(&design, kind).await?;
    navigator.finish(window).await
}

async fn open_3d_viewer(cx: Cx, design: DesignArg) -> Result<OpenResult> {
    let design = design.resolve(&cx).await?;
    let mut navigator = Navigator::new(&cx).await?;
    let window = navigator.open_3d_viewer(&design).await?;
    navigator.finish(window).await
}

#[derive(Deserialize, JsonSchema)]
struct LibraryEditorArgs {
    /// A project, whose own libraries the editor then has.
    path: Option<ReadPath>,
    /// The library to show.
    library: Option<String>,
    /// A symbol or footprint to show. It may be written Library:Name.
    #[schemars(extend("aliases" = ["symbol", "footprint"]))]
    name: Option<String>,
}

async fn open_library_editor(
    cx: Cx,
    args: LibraryEditorArgs,
    kind: LibraryKind,
) -> Result<OpenResult> {
    let design = args.path.map(|ReadPath(path)| Design::at(&path)).transpose()?;
    let design = design.as_ref();
    let mut navigator = Navigator::new(&cx).await?;

    // The name is looked up first, so that a wrong one opens no window.
    let mut search_text = None;
    if args.library.is_some() || args.name.is_some() {
        let text = navigator
            .search_text_for(kind, design, args.library, args.name)
            .await?;
        search_text = Some(text);
    }

    // `window` is `None` if a dialog is in the way, which `finish` reports.
    let mut window = navigator.open_library_editor(kind, design).await?;
    if let Some(text) = search_text
        && let Some(editor) = window
    {
        window = navigator.show_in_library_editor(editor, &text).await?;
    }
    navigator.finish(window).await
}
