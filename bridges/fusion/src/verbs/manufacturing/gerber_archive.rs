//! Checking the ZIP of Gerber and drill files that Fusion has written.
//!
//! Without this, a missing or blank layer would be found out only when the boards arrive.

use std::fs::File;
use std::path::Path;

use adom_bridge_sdk::{Code, Error, Result};
use adom_eagle::board::Board;
use schemars::JsonSchema;
use serde::Serialize;

use crate::electronics::cam_job::{OTHER_EXTENSIONS, OUTLINE_EXTENSION, copper_extension};

/// The Gerber command that draws a line.
const DRAW_COMMAND: &str = "D01";

/// One file in the ZIP.
#[derive(Serialize, JsonSchema)]
pub struct ArchivedFile {
    /// The file's name.
    name: String,
    /// Its size in bytes.
    size: u64,
    #[serde(skip)]
    draws_lines: bool,
}

/// A file that the ZIP must have.
struct ExpectedFile {
    extension: String,
    must_draw_lines: bool,
}

impl ExpectedFile {
    fn is_met_by(&self, file: &ArchivedFile) -> bool {
        let has_extension = file.name.to_uppercase().ends_with(&format!(".{}", self.extension));
        let lacks_lines = self.must_draw_lines && !file.draws_lines;
        let is_blank = file.size == 0 || lacks_lines;
        has_extension && !is_blank
    }
}

/// Lists the files in a ZIP. It fails while the ZIP is incomplete.
pub fn list_files(archive: &Path) -> Result<Vec<ArchivedFile>> {
    let mut archive = zip::ZipArchive::new(File::open(archive)?).map_err(Error::internal)?;
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(Error::internal)?;
        let name = entry.name().map_err(Error::internal)?.into();
        let size = entry.size();
        let text = std::io::read_to_string(entry);
        let draws_lines = text.is_ok_and(|text| text.contains(DRAW_COMMAND));
        files.push(ArchivedFile { name, size, draws_lines });
    }
    Ok(files)
}

/// Fails unless there is a file for each layer, with lines in it where the board has some.
pub fn require_complete(files: &[ArchivedFile], board: &Board<'_>) -> Result<()> {
    let missing: Vec<String> = expected_files(board)
        .into_iter()
        .filter(|expected| !files.iter().any(|file| expected.is_met_by(file)))
        .map(|expected| expected.extension)
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    let missing = missing.join(", ");
    let message = format!("Fusion's ZIP lacks {missing}, or has them blank, so it was not kept.");
    Err(Error::new(Code::EXPORT_FAILED, message).hint(
        "A board needs an outline on layer 20. Otherwise the owner can use Manufacturing > CAM \
         Processor.",
    ))
}

fn expected_files(board: &Board<'_>) -> Vec<ExpectedFile> {
    let mut expected = Vec::new();
    for (depth, layer) in board.copper.numbers().into_iter().enumerate() {
        let extension = copper_extension(layer, depth);
        expected.push(ExpectedFile { extension, must_draw_lines: has_traces(board, layer) });
    }
    expected.push(ExpectedFile { extension: OUTLINE_EXTENSION.into(), must_draw_lines: true });
    for extension in OTHER_EXTENSIONS {
        expected.push(ExpectedFile { extension: extension.into(), must_draw_lines: false });
    }
    expected
}

fn has_traces(board: &Board<'_>, layer: u16) -> bool {
    let mut wires = board
        .signals()
        .iter()
        .flat_map(|signal| signal.children_named("wire"));
    wires.any(|wire| board.copper.layer_of(wire) == layer)
}
