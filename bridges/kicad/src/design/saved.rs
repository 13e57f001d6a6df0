//! Reading a board together with its schematic, as they are on the disk.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Cx, Result};

use super::stamps::FileStamps;
use crate::formats::board::Board;
use crate::formats::project::schematic_of_board;
use crate::formats::schematic::Schematic;

/// A board and its schematic, without any changes that an editor has yet to save.
pub struct SavedDesign {
    pub board_file: PathBuf,
    pub board: Board,
    /// This is `None` if the board has no schematic, or one with no parts. It is an error if the
    /// schematic cannot be read.
    pub schematic: Result<Option<Schematic>>,
    /// The state of the files when they were read.
    pub stamps: FileStamps,
}

impl SavedDesign {
    /// Reads the board at `board_file`, and its schematic if it has one.
    pub async fn read(cx: &Cx, board_file: &Path) -> Result<Self> {
        // The files are stamped before they are read, so that a save in between is noticed.
        let mut stamps = FileStamps::of_design(board_file);
        let board = Board::read(cx, board_file).await?;
        let schematic = read_schematic(cx, board_file).await;
        if let Ok(Some(schematic)) = &schematic {
            stamps.add_sheets(schematic);
        }
        Ok(Self { board_file: board_file.into(), board, schematic, stamps })
    }
}

async fn read_schematic(cx: &Cx, board_file: &Path) -> Result<Option<Schematic>> {
    let Some(file) = schematic_of_board(board_file) else { return Ok(None) };
    let file = cx.need_to_read(&file).await?;
    let schematic = Schematic::read(cx, &file).await?;

    // KiCad gives every new project an empty schematic, even if only the board is ever drawn.
    if schematic.parts().next().is_none() {
        return Ok(None);
    }
    Ok(Some(schematic))
}
