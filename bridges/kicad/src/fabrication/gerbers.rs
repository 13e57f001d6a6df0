//! The archive of Gerber and drill files. All of them are measured from the drill/place origin.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Result};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::formats::board::Board;
use crate::formats::files::{file_name, files_in};
use crate::installation::{Job, Kicad};
use crate::zones::FilledBoard;

/// The layers that are plotted besides the copper, if the board has them.
const OTHER_LAYERS: [&str; 7] =
    ["F.Paste", "B.Paste", "F.SilkS", "B.SilkS", "F.Mask", "B.Mask", "Edge.Cuts"];

/// Plots a board and writes the files as a ZIP to `archive`. `filled` is the board's file with
/// fresh zone fills, and `board` is its parsed content.
pub async fn write_gerber_archive(
    cx: &Cx,
    kicad: &Kicad,
    filled: &FilledBoard,
    board: &Board,
    archive: PathBuf,
) -> Result<()> {
    // The separator at the end tells `kicad-cli` that this is a folder.
    let folder = cx.scratch().join("gerbers").join("");
    std::fs::create_dir(&folder)?;

    let mut layers: Vec<&str> = board.copper_layers.iter().map(String::as_str).collect();
    layers.extend(board.existing_layers(&OTHER_LAYERS));
    let mut gerbers = Job::new(cx, kicad, &["pcb", "export", "gerbers"]).await?;
    gerbers.set("layers", layers.join(","));
    gerbers.enable("use-drill-file-origin");
    gerbers.enable("subtract-soldermask");
    filled.run(gerbers, &folder).await?;

    let mut drills = Job::new(cx, kicad, &["pcb", "export", "drill"]).await?;
    drills.set("format", "excellon");
    // "plot" is `kicad-cli`'s word for the drill/place origin.
    drills.set("drill-origin", "plot");
    drills.set("excellon-units", "mm");
    // Plated and unplated holes go into separate files.
    drills.enable("excellon-separate-th");
    drills.run(&filled.path, &folder).await?;

    // There must be a file for each layer, and at least one drill file.
    let files = files_in(&folder);
    let min_count = layers.len() + 1;
    if files.len() < min_count {
        let message = format!("kicad-cli made {} files of at least {min_count}.", files.len());
        return Err(Error::new(Code::KICAD_CLI_FAILED, message));
    }
    cx.blocking(move |_| write_zip(&archive, &files)).await
}

fn write_zip(archive: &Path, files: &[PathBuf]) -> Result<()> {
    let mut writer = ZipWriter::new(File::create(archive)?);
    for file in files {
        let options = SimpleFileOptions::default();
        writer.start_file(file_name(file), options).map_err(Error::internal)?;
        writer.write_all(&std::fs::read(file)?)?;
    }
    writer.finish().map_err(Error::internal)?;
    Ok(())
}
