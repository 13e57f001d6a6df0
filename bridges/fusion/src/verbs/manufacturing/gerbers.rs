//! `fusion_export_gerbers` has Fusion plot the open board's Gerber and drill files.
//!
//! A *CAM job* is the file that tells Fusion which layers to plot into which files.

use std::path::PathBuf;
use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Destination, Error, Result, Verb, WritePath};
use adom_eagle::board::{Board, vias_of};
use adom_eagle::layers::Copper;
use adom_eagle::{Kind, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gerber_archive::{self, ArchivedFile};
use super::layer_count::LayersArg;
use crate::addin::Fusion;
use crate::addin::staging::{StagingFolder, read_when_written};
use crate::electronics::{cam_job, design};
use crate::names::safe_file_name;
use crate::output::temp_folder;
use crate::verbs::advice::Advice;
use crate::verbs::spec::slow_spec;

const PLOT_TIMEOUT: Duration = Duration::from_secs(120);

pub fn verb() -> Verb {
    let summary = "Write the open board's Gerber and drill files as a ZIP.";
    Verb::new(slow_spec("fusion_export_gerbers", summary).example(r#"{"saveTo":"fab"}"#), run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// A folder on the desktop. With neither this nor saveTo, adom-gerbers in its temp folder.
    output_dir: Option<WritePath>,
    /// The start of the ZIP's name. Default: the document's name.
    board_name: Option<String>,
    /// Go on although the board has unsaved changes, when Fusion may plot its last saved version.
    #[serde(default)]
    allow_unsaved: bool,
    #[serde(flatten)]
    layers: LayersArg,
    #[serde(flatten)]
    destination: Destination,
}

impl Args {
    /// Returns the folder on the desktop that gets the ZIP, if any does.
    fn desktop_folder(&self) -> Option<WritePath> {
        if self.output_dir.is_none() && self.destination.save_to.is_none() {
            return Some(WritePath(temp_folder().join("adom-gerbers")));
        }
        self.output_dir.clone()
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Plotted {
    /// The ZIP on the desktop.
    #[serde(skip_serializing_if = "Option::is_none")]
    zip_path: Option<PathBuf>,
    /// The ZIP's size in KiB.
    #[serde(rename = "zipSizeKB")]
    zip_size_kb: u64,
    /// The files in the ZIP. With saveTo, this lists the ZIP itself.
    files: Vec<ArchivedFile>,
    /// How many copper layers the board has.
    layer_count: usize,
    #[serde(flatten)]
    advice: Advice,
}

async fn run(cx: Cx, args: Args) -> Result<Plotted> {
    let fusion = Fusion::acquire(&cx).await?;
    let staging = StagingFolder::new(&cx)?;
    let source = design::read_open(&fusion, &[Kind::Board]).await?;
    let copper = Copper::of(&source);
    let layer_count = args.layers.check(&copper)?;
    require_through_vias(&source, &copper)?;

    let state = fusion.state().await?;
    let document = state.require_document()?;
    // `is_saved` says that the board has a cloud file, not that the file is up to date.
    let has_older_saved_version = document.is_saved && document.is_modified;
    if has_older_saved_version && !args.allow_unsaved {
        let message = "The board has unsaved changes, and Fusion may plot its last saved version.";
        return Err(Error::new(Code::UNSAVED_CHANGES, message).hint("Have it saved first."));
    }

    let archive = start_plot(&fusion, &staging, &copper).await?;
    let files = read_when_written(&archive, PLOT_TIMEOUT, gerber_archive::list_files).await?;
    gerber_archive::require_complete(&files, &Board::of(&source)?)?;

    let board_name = args.board_name.as_ref().unwrap_or(&document.name);
    let zip_name = format!("{}_gerbers.zip", safe_file_name(board_name));
    let zip_size = std::fs::copy(&archive, cx.scratch().join(&zip_name))?;
    let folder = args.desktop_folder();
    let mut saved = args.destination.put_all(&cx, vec![zip_name], folder.as_ref()).await?;

    let message = format!(
        "Gerber and drill files for {layer_count} layers. They were not checked against the \
         design rules."
    );
    Ok(Plotted {
        zip_path: saved.written.pop(),
        zip_size_kb: zip_size.div_ceil(1024),
        files,
        layer_count,
        advice: Advice::new(message, &["fusion_export_bom", "fusion_export_cpl"]),
    })
}

/// Fails if any via stops short of an outer layer, because the CAM job has only one drill file.
fn require_through_vias(board: &Source, copper: &Copper) -> Result<()> {
    let mut vias = board.body().list("signals").iter().flat_map(vias_of);
    let has_partial_via = vias.any(|via| {
        let spanned_layers = copper.span(via.element.attr("extent"));
        spanned_layers.len() < copper.stack.len()
    });
    if !has_partial_via {
        return Ok(());
    }
    let message = "The board has blind or buried vias, which need drill files of their own.";
    Err(Error::new(Code::UNSUPPORTED, message)
        .hint("The owner can use Manufacturing > CAM Processor."))
}

/// Has Fusion run a CAM job for these layers, and returns the path that the ZIP will have.
async fn start_plot(fusion: &Fusion, staging: &StagingFolder, copper: &Copper) -> Result<String> {
    let job = staging.path("job.cam");
    std::fs::write(&job, format!("{:#}", cam_job::for_stack(copper)))?;

    let archive = staging.path("gerbers.zip");
    // `SET CONFIRM YES` answers any question with Yes, so that no dialog opens. `SET CONFIRM OFF`
    // ends that.
    let command =
        format!("SET CONFIRM YES; MANUFACTURING EXPORT '{archive}' '{job}'; SET CONFIRM OFF;");
    fusion.eagle_command(&command).await?;
    Ok(archive)
}
