//! Copying a design into the call's scratch folder, for work that must not change the owner's
//! files.
//!
//! KiCad finds a file's rules, variables and libraries by the file's stem and folder, so those are
//! copied with it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Cx, Result};
use serde_json::Value;

use crate::formats::files::{
    file_name, folder_of, read_text, require_no_byte_order_mark, with_forward_slashes,
};
use crate::formats::schematic::{SHEET_FILE_PROPERTIES, Schematic};
use crate::formats::{FileKind, LibraryKind, RULES_EXTENSION, sexpr};

/// Where a project file names the board's drawing sheet, which is its frame and title block.
const DRAWING_SHEET_SETTING: &str = "/pcbnew/page_layout_descr_file";

/// Copies a board and returns the copy's path. If there is a `new_text`, the copy holds that.
pub async fn copy_board(cx: &Cx, board: &Path, new_text: Option<String>) -> Result<PathBuf> {
    require_no_byte_order_mark(board)?;
    let board = board.to_owned();
    cx.blocking(move |cx| {
        let copy = path_of_copy(cx, &board);
        copy_settings(&board, &copy)?;
        let text = match new_text {
            Some(text) => text,
            None => read_text(&board)?,
        };
        std::fs::write(&copy, text)?;
        Ok(copy)
    })
    .await
}

/// Copies all of a schematic's sheets into the folder that [`copy_board`] also uses. Returns the
/// path of the root sheet's copy.
///
/// In the copy, the symbols whose ids are in `dnp_ids` are flagged "do not populate".
pub fn copy_schematic(cx: &Cx, schematic: &Schematic, dnp_ids: &HashSet<&str>) -> Result<PathBuf> {
    let copies = paths_of_sheet_copies(cx, schematic);
    let root = schematic.root_file();
    copy_settings(root, &copies[root])?;

    for (file, copy) in &copies {
        let text = read_text(file)?;
        let mut edits = Vec::new();
        for item in sexpr::parse(&text, &["kicad_sch"], file)?.items() {
            if item.head() == "symbol" && dnp_ids.contains(item.uuid().as_ref()) {
                edits.push(item.setting(&text, "dnp", "(dnp yes)"));
            }
            // A parent names each child sheet's file, and the copies have new names.
            if item.head() == "sheet"
                && let Some(child) = schematic.child_sheet(file, &item.uuid())
                && let Some(old_name) = item.property_value_node(&SHEET_FILE_PROPERTIES)
            {
                let new_name = file_name(&copies[child.file.as_path()]);
                edits.push(old_name.replacing(&text, sexpr::quoted(&new_name)));
            }
        }
        std::fs::write(copy, sexpr::edited(&text, edits))?;
    }
    Ok(copies[root].clone())
}

/// Chooses where each sheet's file is copied to.
///
/// Files from different folders may share a name, so they are numbered. Only the top sheets keep
/// their names, since the project lists those.
fn paths_of_sheet_copies<'a>(cx: &Cx, schematic: &'a Schematic) -> HashMap<&'a Path, PathBuf> {
    let mut copies = HashMap::new();
    for (index, sheet) in schematic.sheets.iter().enumerate() {
        let numbered = PathBuf::from(format!("adom-sheet-{index}.kicad_sch"));
        let name = if sheet.is_top() { &sheet.file } else { &numbered };
        copies
            .entry(sheet.file.as_path())
            .or_insert_with(|| path_of_copy(cx, name));
    }
    copies
}

fn path_of_copy(cx: &Cx, file: &Path) -> PathBuf {
    cx.scratch().join("design").join(file.file_name().unwrap_or_default())
}

/// Copies the design rules, the footprint table and the project that lie beside `original`.
fn copy_settings(original: &Path, copy: &Path) -> Result<()> {
    let original_folder = original.parent().unwrap_or(original);
    std::fs::create_dir_all(folder_of(copy))?;

    let rules = original.with_extension(RULES_EXTENSION);
    if rules.is_file() {
        std::fs::write(copy.with_extension(RULES_EXTENSION), read_text(&rules)?)?;
    }

    let table_name = LibraryKind::Footprints.table_file();
    let table = original.with_file_name(table_name);
    if table.is_file() {
        let escaped_folder = with_forward_slashes(original_folder).replace('"', "\\\"");
        let text = expand_project_folder(&read_text(&table)?, &escaped_folder);
        std::fs::write(copy.with_file_name(table_name), text)?;
    }

    let project = FileKind::Project.beside(original);
    if project.is_file() {
        let text = read_text(&project)?;
        let text = with_absolute_drawing_sheet(&text, original_folder).unwrap_or(text);
        std::fs::write(FileKind::Project.beside(copy), text)?;
    }
    Ok(())
}

/// Returns a project's text with the path of its drawing sheet leading into `original_folder`.
/// Returns `None` if there is no such path to change.
fn with_absolute_drawing_sheet(project_text: &str, original_folder: &Path) -> Option<String> {
    let mut project: Value = serde_json::from_str(project_text).ok()?;
    let Value::String(path) = project.pointer_mut(DRAWING_SHEET_SETTING)? else { return None };
    // A sheet that is stored inside the board's file is named by a URL.
    let is_embedded = path.contains("://");
    if path.is_empty() || is_embedded {
        return None;
    }

    *path = expand_project_folder(path, &with_forward_slashes(original_folder));
    let starts_with_variable = path.starts_with('$');
    if !starts_with_variable {
        *path = original_folder.join(&path).to_string_lossy().into();
    }
    Some(project.to_string())
}

/// Replaces `KIPRJMOD`, which is KiCad's variable for the project's folder. In a copy, the variable
/// would stand for the copy's folder.
fn expand_project_folder(text: &str, folder: &str) -> String {
    text.replace("${KIPRJMOD}", folder).replace("$(KIPRJMOD)", folder)
}
