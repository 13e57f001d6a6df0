//! Copies of a design in the call's scratch folder, for work that would otherwise change the owner's files.
//!
//! KiCad finds a file's rules, variables and libraries by its name and folder, so those go with it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Cx, Result};
use serde_json::Value;

use crate::design::Kind;
use crate::libraries::Holds;
use crate::schematic::Schematic;
use crate::sexpr::{self, Node};

fn place_of(cx: &Cx, file: &Path) -> PathBuf {
    cx.scratch().join("design").join(file.file_name().unwrap_or_default())
}

/// Makes the paths in `text` that start from the project's folder lead to the original one.
fn rooted(text: &str, folder: &str) -> String {
    text.replace("${KIPRJMOD}", folder).replace("$(KIPRJMOD)", folder)
}

fn copy_settings(file: &Path, copy: &Path) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    let folder_text = folder.to_string_lossy().replace('\\', "/");
    std::fs::create_dir_all(copy.with_file_name(""))?;

    let rules = file.with_extension("kicad_dru");
    if rules.is_file() {
        std::fs::write(copy.with_extension("kicad_dru"), sexpr::read(&rules)?)?;
    }
    let table = file.with_file_name(Holds::Footprints.table());
    if table.is_file() {
        let text = rooted(&sexpr::read(&table)?, &folder_text.replace('"', "\\\""));
        std::fs::write(copy.with_file_name(Holds::Footprints.table()), text)?;
    }
    let project = file.with_extension(Kind::Project.ending());
    if project.is_file() {
        let mut text = sexpr::read(&project)?;
        if let Ok(mut settings) = serde_json::from_str::<Value>(&text)
            && let Some(Value::String(frame)) =
                settings.pointer_mut("/pcbnew/page_layout_descr_file")
            && !frame.is_empty()
            && !frame.contains("://")
        {
            let named = rooted(frame, &folder_text);
            *frame = if named.starts_with('$') {
                named
            } else {
                folder.join(named).to_string_lossy().into()
            };
            text = settings.to_string();
        }
        std::fs::write(copy.with_extension(Kind::Project.ending()), text)?;
    }
    Ok(())
}

/// Copies a board, with `text` in place of its own if that is given. Gives the copy's path.
pub async fn of_board(cx: &Cx, file: &Path, text: Option<String>) -> Result<PathBuf> {
    sexpr::require_no_mark(file)?;
    let file = file.to_owned();
    cx.blocking(move |cx| {
        let copy = place_of(cx, &file);
        copy_settings(&file, &copy)?;
        let text = text.map_or_else(|| sexpr::read(&file), Ok)?;
        std::fs::write(&copy, text)?;
        Ok(copy)
    })
    .await
}

/// Copies every sheet into one folder, beside any copy of the board, and gives the root's path there. The symbols whose
/// ids are in `unfitted` are marked as not to be populated.
pub fn of_schematic(cx: &Cx, schematic: &Schematic, unfitted: &HashSet<&str>) -> Result<PathBuf> {
    // Sheets in different folders may share a name. Only the top ones must keep theirs, as the project lists them.
    let mut places = HashMap::new();
    for (index, sheet) in schematic.sheets.iter().enumerate() {
        let numbered = PathBuf::from(format!("adom-sheet-{index}.kicad_sch"));
        let name = if sheet.is_top() { &sheet.file } else { &numbered };
        places
            .entry(sheet.file.as_path())
            .or_insert_with(|| place_of(cx, name));
    }
    let root = schematic.root();
    copy_settings(root, &places[root])?;

    for (file, place) in &places {
        let text = sexpr::read(file)?;
        let mut edits = Vec::new();
        for item in sexpr::parse(&text, &["kicad_sch"], file)?.items() {
            if item.head() == "symbol" && unfitted.contains(&*item.uuid()) {
                edits.push(item.setting(&text, "dnp", "(dnp yes)"));
            }
            if item.head() == "sheet"
                && let Some(child) = schematic.child_of(file, &item.uuid())
                && let Some(name) = file_name_in(item)
            {
                let new_name = places[child.file.as_path()].file_name().unwrap_or_default();
                edits.push((name.span_in(&text), sexpr::quoted(&new_name.to_string_lossy())));
            }
        }
        std::fs::write(place, sexpr::edited(&text, edits))?;
    }
    Ok(places[root].clone())
}

fn file_name_in(sheet: Node<'_>) -> Option<Node<'_>> {
    let names_file = |property: &Node| ["Sheetfile", "Sheet file"].contains(&&*property.word(0));
    sheet.each("property").find(names_file)?.items().nth(1)
}
