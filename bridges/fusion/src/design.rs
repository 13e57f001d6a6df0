//! From `filePath`, or from the document that is open, to a design's XML.

use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_bridge_sdk::{Cx, Error, ReadPath, Result};
use adom_eagle::{Kind, Source};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::addin::Fusion;
use crate::stage::{Stage, once_written};

const COPYING: Duration = Duration::from_secs(10);
pub const SWITCHING: Duration = Duration::from_secs(30);

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Which {
    /// A .brd, .sch, .lbr, .fbrd, .fsch, .flbr or .f3z on the desktop. Default: what is open in Fusion's editor.
    #[schemars(extend("aliases" = ["path"]))]
    file_path: Option<ReadPath>,
}

async fn read(cx: &Cx, path: PathBuf, wanted: &[Kind]) -> Result<Source> {
    let wanted = wanted.to_owned();
    cx.blocking(move |_| Source::read(&path, &wanted)).await
}

/// Has Fusion write the active editor's document as it is now, in its own format. Gives the path.
pub async fn copy_out(fusion: &Fusion, stage: &Stage, kind: Kind) -> Result<String> {
    let path = stage.path(&format!("document.f{}", kind.ending()));
    fusion.text(format!("Document.CopyToDesktop {path}")).await?;
    once_written(&path, COPYING, |file| {
        zip::ZipArchive::new(std::fs::File::open(file)?)
            .map(drop)
            .map_err(Error::internal)
    })
    .await
    .map(|()| path)
}

pub async fn open_in(fusion: &Fusion, wanted: &[Kind]) -> Result<Source> {
    let (kind, stage) = (fusion.state().await?.require_editor(wanted)?, Stage::new(&fusion.cx)?);
    read(&fusion.cx, copy_out(fusion, &stage, kind).await?.into(), &[kind]).await
}

impl Which {
    /// Of the kinds that are `wanted`, or with none, of any.
    pub async fn read(&self, cx: &Cx, wanted: &[Kind]) -> Result<Source> {
        match &self.file_path {
            Some(ReadPath(path)) => read(cx, path.clone(), wanted).await,
            None => {
                let fusion = Fusion::take(cx).await.map_err(|why| match why.code.as_str() {
                    "fusion_not_running" => {
                        why.hint("Give `filePath`, which needs no Fusion, or fusion_start.")
                    }
                    _ => why,
                })?;
                open_in(&fusion, if wanted.is_empty() { &Kind::ALL } else { wanted }).await
            }
        }
    }

    pub fn stem(&self) -> String {
        self.file_path
            .as_ref()
            .and_then(|path| path.0.file_stem()?.to_str())
            .unwrap_or("design")
            .into()
    }

    pub fn is_file(&self) -> bool {
        self.file_path.is_some()
    }

    /// The schematic that has this board file's name, or is in the same archive.
    pub async fn schematic_beside(&self, cx: &Cx) -> Result<Option<Source>> {
        let Some(ReadPath(board)) = &self.file_path else { return Ok(None) };
        let Some(found) = sibling(board, Kind::Schematic) else { return Ok(None) };
        let schematic = read(cx, cx.need_to_read(&found).await?, &[Kind::Schematic]).await?;
        let is_archive_without_one = found == *board && schematic.kind != Kind::Schematic;
        if is_archive_without_one {
            return Ok(None);
        }
        schematic.require(Kind::Schematic)?;
        Ok(Some(schematic))
    }
}

/// Switches the editor from its board to the schematic, reads that, and switches back.
pub async fn schematic_of_open_board(cx: &Cx) -> Result<Source> {
    let fusion = Fusion::take(cx).await?;
    fusion.state().await?.require_editor(&[Kind::Board])?;
    fusion.electron("EDIT .s1;").await?;
    fusion
        .wait_for(SWITCHING, |state| state.workspace.editor() == Some(Kind::Schematic))
        .await?;
    let schematic = open_in(&fusion, &[Kind::Schematic]).await?;
    fusion.electron("EDIT .brd;").await?;
    Ok(schematic)
}

/// The file of the same stem and the other kind, in any letter case. Fusion's go with Fusion's.
pub fn sibling(file: &Path, kind: Kind) -> Option<PathBuf> {
    let ending = file.extension()?.to_str()?.to_lowercase();
    if ending == "f3z" {
        return Some(file.into());
    }
    let name = format!(
        "{}.{}{}",
        file.file_stem()?.to_str()?,
        if ending.starts_with('f') { "f" } else { "" },
        kind.ending()
    )
    .to_lowercase();
    file.parent()?
        .read_dir()
        .ok()?
        .flatten()
        .find(|entry| entry.file_name().to_string_lossy().to_lowercase() == name)
        .map(|entry| entry.path())
}
