//! The verbs that open a board, schematic or library file as a new document.

use std::path::Path;

use adom_bridge_sdk::{Cx, Error, ReadPath, Result, Verb};
use adom_eagle::Kind;

use super::outcome::{OpenArgs, Opened, with_pictures};
use crate::addin::staging::StagingFolder;
use crate::addin::state::State;
use crate::addin::{Fusion, SWITCH_TIMEOUT};
use crate::electronics::design;
use crate::verbs::spec::opening_spec;

pub fn open_board_verb() -> Verb {
    let spec = opening_spec("fusion_open_board", "Open an EAGLE board as a new document.")
        .example(r#"{"filePath":"~/Downloads/amp.brd"}"#);
    Verb::new(spec, |cx, args| run(cx, args, Some(Kind::Board)))
}

pub fn open_schematic_verb() -> Verb {
    let spec = opening_spec("fusion_open_schematic", "Open an EAGLE schematic as a new document.")
        .example(r#"{"filePath":"~/Downloads/amp.sch"}"#);
    Verb::new(spec, |cx, args| run(cx, args, Some(Kind::Schematic)))
}

pub fn open_library_verb() -> Verb {
    let spec = opening_spec("fusion_open_lbr", "Open an EAGLE library as a new document.")
        .example(r#"{"filePath":"~/Downloads/parts.lbr"}"#);
    Verb::new(spec, |cx, args| run(cx, args, Some(Kind::Library)))
}

pub fn import_verb() -> Verb {
    let summary = "Open a .fsch, .fbrd or .flbr as a new document. Fusion may refuse a board that \
                   has a schematic.";
    let spec = opening_spec("fusion_import_electronics", summary)
        .example(r#"{"filePath":"~/Downloads/parts.flbr"}"#);
    Verb::new(spec, |cx, args| {
        let wanted_kind = None;
        run(cx, args, wanted_kind)
    })
}

/// Opens a design file, which must be of the `wanted` kind if there is one.
async fn run(cx: Cx, args: OpenArgs, wanted: Option<Kind>) -> Result<Opened> {
    let ReadPath(file) = args.file_path;
    let kind = check_file(&cx, &file, wanted).await?;

    let fusion = Fusion::acquire(&cx).await?;
    let staging = StagingFolder::new(&cx)?;
    let outcome = open(&fusion, &staging, &file, kind).await;
    with_pictures(&cx, outcome).await
}

/// Parses the file and returns its kind. Given a broken file, Fusion would open an empty design.
async fn check_file(cx: &Cx, file: &Path, wanted: Option<Kind>) -> Result<Kind> {
    let source = design::read_file(cx, file.to_owned(), wanted.as_slice()).await?;
    if let Some(wanted) = wanted {
        source.require(wanted)?;
    }

    let kind = source.kind;
    let kind_by_extension = Kind::of(file);
    if kind_by_extension != Some(kind) {
        let extension = kind.extension();
        return Err(Error::invalid(format!(
            "Fusion goes by the ending, which for a {} is .{extension} or .f{extension}.",
            kind.name()
        )));
    }
    Ok(kind)
}

async fn open(
    fusion: &Fusion,
    staging: &StagingFolder,
    file: &Path,
    kind: Kind,
) -> Result<Option<State>> {
    let before = fusion.state().await?;
    let path = staging.copy_in(file)?;
    fusion
        .text_command(format!("Document.newDesignFromLocal {path}"))
        .await?;

    let has_opened = |state: &State| {
        // Names are compared, because the number of tabs can stay the same: Fusion replaces the tab
        // of a new, untouched document.
        let has_new_tab = document_names(state) != document_names(&before);
        let shows_design = state.workspace.editor() == Some(kind) || state.workspace.is_overview();
        has_new_tab && shows_design
    };
    fusion.wait_for(SWITCH_TIMEOUT, has_opened).await
}

fn document_names(state: &State) -> Vec<&str> {
    state
        .documents
        .iter()
        .map(|document| document.name.as_str())
        .collect()
}
