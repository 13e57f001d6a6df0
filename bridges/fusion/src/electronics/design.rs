//! Getting a design's XML, from the file that a caller names or from the editor that is open.
//!
//! A *design* is a board, a schematic or a library, and a [`Source`] is its parsed XML. EAGLE's
//! files end in .brd, .sch and .lbr, and Fusion's own in .fbrd, .fsch and .flbr. An .f3z is an
//! archive that can hold several designs.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Error, ReadPath, Result};
use adom_eagle::{Kind, Source};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::addin::staging::{StagingFolder, read_when_written};
use crate::addin::{Fusion, SWITCH_TIMEOUT};

/// How long Fusion may take to write a copy of the open document.
const COPY_TIMEOUT: Duration = Duration::from_secs(10);

/// The argument that chooses a design.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DesignArg {
    /// A .brd, .sch, .lbr, .fbrd, .fsch, .flbr or .f3z on the desktop. Default: the open design.
    #[schemars(extend("aliases" = ["path"]))]
    file_path: Option<ReadPath>,
}

impl DesignArg {
    /// Reads the design. `wanted` lists the kinds that the verb can use, and is empty for any.
    pub async fn read(&self, cx: &Cx, wanted: &[Kind]) -> Result<Source> {
        if let Some(ReadPath(path)) = &self.file_path {
            return read_file(cx, path.clone(), wanted).await;
        }
        let fusion = match Fusion::acquire(cx).await {
            Err(error) if error.code == Code::FUSION_NOT_RUNNING => {
                return Err(error.hint("Give `filePath`, which needs no Fusion, or fusion_start."));
            }
            outcome => outcome?,
        };
        let editors = if wanted.is_empty() { &Kind::ALL } else { wanted };
        read_open(&fusion, editors).await
    }

    /// Says whether the design is a file, as opposed to what is open in Fusion.
    pub fn is_file(&self) -> bool {
        self.file_path.is_some()
    }

    /// Returns a name for files that are made from the design.
    pub fn stem(&self) -> &str {
        let stem = self
            .file_path
            .as_ref()
            .and_then(|ReadPath(path)| path.file_stem()?.to_str());
        stem.unwrap_or("design")
    }

    /// Reads the schematic that has this board file's name, or that is in the same archive.
    pub async fn read_schematic_beside(&self, cx: &Cx) -> Result<Option<Source>> {
        let Some(ReadPath(board_path)) = &self.file_path else { return Ok(None) };
        let Some(path) = find_schematic_of(board_path) else { return Ok(None) };
        let permitted_path = cx.need_to_read(&path).await?;
        let schematic = read_file(cx, permitted_path, &[Kind::Schematic]).await?;

        // Only an archive keeps the schematic in the same file as the board.
        let is_archive = path == *board_path;
        // Reading an archive that has no schematic yields another kind of design.
        if is_archive && schematic.kind != Kind::Schematic {
            return Ok(None);
        }
        schematic.require(Kind::Schematic)?;
        Ok(Some(schematic))
    }
}

/// Finds the file that holds a board's schematic, in any letter case.
fn find_schematic_of(board: &Path) -> Option<PathBuf> {
    let extension = board.extension()?.to_str()?.to_lowercase();
    if extension == "f3z" {
        return Some(board.into());
    }
    let is_fusion_format = extension.starts_with('f');
    let schematic_extension = if is_fusion_format { "fsch" } else { "sch" };
    let stem = board.file_stem()?.to_str()?;
    let wanted = format!("{stem}.{schematic_extension}").to_lowercase();

    let entries = board.parent()?.read_dir().or_debug("cannot list a board's folder")?;
    entries
        .flatten()
        .find(|entry| entry.file_name().to_string_lossy().to_lowercase() == wanted)
        .map(|entry| entry.path())
}

/// Reads a design file. From an archive it takes a design of a `wanted` kind, if there is one.
pub async fn read_file(cx: &Cx, path: PathBuf, wanted: &[Kind]) -> Result<Source> {
    let wanted = wanted.to_owned();
    cx.blocking(move |_| Source::read(&path, &wanted)).await
}

/// Reads the document in the active editor, which must be one of `editors`.
pub async fn read_open(fusion: &Fusion, editors: &[Kind]) -> Result<Source> {
    let kind = fusion.state().await?.require_editor(editors)?;
    let staging = StagingFolder::new(&fusion.cx)?;
    let path = copy_open(fusion, &staging, kind).await?;
    read_file(&fusion.cx, path, &[kind]).await
}

/// Has Fusion write the active editor's document, with its unsaved changes, and returns the path.
pub async fn copy_open(fusion: &Fusion, staging: &StagingFolder, kind: Kind) -> Result<PathBuf> {
    let path = staging.path(&format!("document.{}", fusion_extension(kind)));
    fusion.text_command(format!("Document.CopyToDesktop {path}")).await?;
    read_when_written(&path, COPY_TIMEOUT, require_complete_zip).await?;
    Ok(path.into())
}

fn require_complete_zip(path: &Path) -> Result<()> {
    zip::ZipArchive::new(File::open(path)?).map_err(Error::internal)?;
    Ok(())
}

/// Switches the editor from its board to the schematic, reads that, and switches back.
pub async fn read_schematic_of_open_board(cx: &Cx) -> Result<Source> {
    let fusion = Fusion::acquire(cx).await?;
    fusion.state().await?.require_editor(&[Kind::Board])?;

    // `.s1` is the schematic's first sheet.
    fusion.eagle_command("EDIT .s1;").await?;
    fusion
        .wait_for(SWITCH_TIMEOUT, |state| state.workspace.editor() == Some(Kind::Schematic))
        .await?;
    let schematic = read_open(&fusion, &[Kind::Schematic]).await?;
    fusion.eagle_command("EDIT .brd;").await?;
    Ok(schematic)
}

/// Returns the extension of Fusion's own format for a kind of design, such as `fbrd`.
pub fn fusion_extension(kind: Kind) -> String {
    format!("f{}", kind.extension())
}
