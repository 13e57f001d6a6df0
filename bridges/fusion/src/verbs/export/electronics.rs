//! The verbs that write the active board, schematic or library to a file.

use std::time::Duration;

use adom_bridge_sdk::{Cx, Result, Verb};
use adom_eagle::Kind;

use super::spec::export_spec;
use crate::addin::Fusion;
use crate::addin::staging::{StagingFolder, wait_until_written};
use crate::electronics::design::{self, fusion_extension};
use crate::names::safe_file_name;
use crate::output::{OutputArgs, SavedFile};

const SCRIPT_TIMEOUT: Duration = Duration::from_secs(30);

pub fn export_source_verb() -> Verb {
    let summary = "Save the active board, schematic or library as .fbrd, .fsch or .flbr.";
    let spec = export_spec("fusion_export_source", summary);
    Verb::new(spec, |cx, output| save_source(cx, output, &Kind::ALL))
}

pub fn save_library_verb() -> Verb {
    let spec = export_spec("fusion_save_lbr", "Save the active library as .flbr.");
    Verb::new(spec, |cx, output| save_source(cx, output, &[Kind::Library]))
}

/// Saves the active document in Fusion's own format. It must be of one of these `kinds`.
async fn save_source(cx: Cx, output: OutputArgs, kinds: &'static [Kind]) -> Result<SavedFile> {
    let extensions: Vec<_> = kinds.iter().copied().map(fusion_extension).collect();
    // If the caller named the file, its extension narrows the kinds to one.
    let allowed = match output.require_extension(&extensions)? {
        Some(index) => std::slice::from_ref(&kinds[index]),
        None => kinds,
    };

    let fusion = Fusion::acquire(&cx).await?;
    let staging = StagingFolder::new(&cx)?;
    let state = fusion.state().await?;
    let kind = state.require_editor(allowed)?;
    let path = design::copy_open(&fusion, &staging, kind).await?;

    let document_name = safe_file_name(&state.require_document()?.name);
    output
        .save_file(&cx, &format!("{document_name}.{}", fusion_extension(kind)), &path)
        .await
}

pub fn export_script_verb() -> Verb {
    let summary = "Export the active library as an EAGLE script, which leaves out its 3D packages.";
    Verb::new(export_spec("fusion_export_lbr", summary), export_script)
}

async fn export_script(cx: Cx, output: OutputArgs) -> Result<SavedFile> {
    output.require_extension(&["scr"])?;
    let fusion = Fusion::acquire(&cx).await?;
    let staging = StagingFolder::new(&cx)?;
    let state = fusion.state().await?;
    state.require_editor(&[Kind::Library])?;

    let path = staging.path("library.scr");
    fusion.eagle_command(&format!("EXPORT SCRIPT '{path}';")).await?;
    wait_until_written(&path, SCRIPT_TIMEOUT).await?;

    let document_name = safe_file_name(&state.require_document()?.name);
    output
        .save_file(&cx, &format!("{document_name}.scr"), path.as_ref())
        .await
}
