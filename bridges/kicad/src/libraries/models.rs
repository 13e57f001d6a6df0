//! Getting permission for the 3D models that a board names.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Cx, PermissionRequest, Result};

use super::path_variables::PathVariables;
use crate::formats::board::Board;
use crate::installation::Kicad;

/// Gets permission to read those of a board's models that lie outside the library folders.
///
/// A board can name any file as a model, and a 3D export or picture then holds that file's content.
pub async fn need_to_read_models(
    cx: &Cx,
    kicad: &Kicad,
    board_file: &Path,
    board: &Board,
) -> Result<()> {
    let library_folders = library_folders(kicad);
    let variables = PathVariables::for_models(kicad, board_file);

    let mut request = PermissionRequest::default();
    for model in &board.models {
        let Ok(file) = dunce::canonicalize(variables.expand(model, board_file)) else { continue };
        let is_in_library = library_folders.iter().any(|folder| file.starts_with(folder));
        if !is_in_library {
            request.read.push(file.to_string_lossy().into());
        }
    }
    cx.need(request).await?;
    Ok(())
}

/// Returns KiCad's own folders, and those that the owner has given a variable in KiCad's settings.
fn library_folders(kicad: &Kicad) -> Vec<PathBuf> {
    let mut folders = vec![kicad.stock_folder(), kicad.documents_folder()];
    // A project's own folder and variables are left out, since only the owner's are trusted.
    let no_project = None;
    folders.extend(PathVariables::new(kicad, no_project).defined_folders());
    folders
        .iter()
        .filter_map(|folder| dunce::canonicalize(folder).ok())
        .collect()
}
