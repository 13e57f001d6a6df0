//! A board and its schematic as they are on the disk, and whether they still are.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_bridge_sdk::{Code, Cx, Error, Result};

use crate::board::Board;
use crate::design::{Kind, schematic_beside};
use crate::schematic::Schematic;

/// The time and size of each file that a result was worked out from. A file that is missing has neither.
#[derive(Clone, Default)]
pub struct Stamp(Vec<(PathBuf, Option<(SystemTime, u64)>)>);

fn time_and_size(file: &Path) -> Option<(SystemTime, u64)> {
    let metadata = file.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Stamp {
    /// Of a board or a schematic, with its project's settings.
    pub fn of(file: &Path) -> Self {
        let mut stamp = Self::default();
        stamp.add(file.into());
        for ending in [Kind::Project.ending(), Kind::Schematic.ending(), "kicad_dru"] {
            stamp.add(file.with_extension(ending));
        }
        stamp
    }

    fn add(&mut self, file: PathBuf) {
        let now = time_and_size(&file);
        self.0.push((file, now));
    }

    pub fn add_sheets(&mut self, schematic: &Schematic) {
        for sheet in &schematic.sheets {
            self.add(sheet.file.clone());
        }
    }

    pub fn is_current(&self) -> bool {
        self.0.iter().all(|(file, then)| time_and_size(file) == *then)
    }

    pub fn require_current(&self) -> Result<()> {
        if self.is_current() {
            return Ok(());
        }
        let message = "The design was saved again while it was being read.";
        Err(Error::new(Code::DESIGN_CHANGED, message).hint("Call again."))
    }
}

pub struct Saved {
    pub file: PathBuf,
    pub board: Board,
    /// `None` if the board has no schematic, and an error if it has one that cannot be read.
    pub schematic: Result<Option<Schematic>>,
    pub stamp: Stamp,
}

async fn schematic_of(cx: &Cx, board: &Path) -> Result<Option<Schematic>> {
    let Some(file) = schematic_beside(board) else { return Ok(None) };
    let schematic = Schematic::read(cx, &cx.need_to_read(&file).await?).await?;
    // KiCad gives every new project an empty schematic, which someone who draws only the board never opens.
    let is_empty = schematic.parts().next().is_none();
    Ok(if is_empty { None } else { Some(schematic) })
}

impl Saved {
    pub async fn read(cx: &Cx, file: &Path) -> Result<Self> {
        let mut stamp = Stamp::of(file);
        let path = file.to_owned();
        let board = cx.blocking(move |_| Board::read(&path)).await?;
        let schematic = schematic_of(cx, file).await;
        if let Ok(Some(schematic)) = &schematic {
            stamp.add_sheets(schematic);
        }
        Ok(Self { file: file.into(), board, schematic, stamp })
    }
}
