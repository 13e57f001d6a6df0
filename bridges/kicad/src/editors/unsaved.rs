//! Telling whether an editor holds changes that are not on the disk.

use std::path::Path;
use std::time::Duration;

use adom_bridge_sdk::{Cx, Result};
use adom_log::LogError;

use super::titles::EditorNames;
use super::window::{EditorWindow, list_windows};
use crate::api::OpenBoard;
use crate::formats::FileKind;
use crate::formats::board::parse_root;
use crate::formats::files::read_text;
use crate::formats::project::schematic_of_board;
use crate::formats::sexpr::Node;
use crate::installation::Kicad;

/// How long an editor is given to update its title, which it does when it is next idle.
const TITLE_TIMEOUT: Duration = Duration::from_secs(5);
/// The items that name a file's format. The API's text has them in more places than a saved file.
const FORMAT_HEADS: [&str; 3] = ["version", "generator", "generator_version"];

/// What an editor's title says of its document. An asterisk at its start means unsaved changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TitleMark {
    Saved,
    Unsaved,
}

/// Returns whether an editor holds unsaved changes to this board or schematic.
pub async fn has_unsaved_changes(cx: &Cx, kicad: &Kicad, file: &Path) -> bool {
    let windows = list_windows(cx, kicad).await.or_debug("cannot list KiCad's windows");
    let windows = windows.unwrap_or_default();
    let holders: Vec<_> = windows.iter().filter(|window| window.holds(kicad, file)).collect();
    if !holders.is_empty() {
        return holders.iter().any(|window| window.unsaved);
    }

    // No window is known to hold the file. It may be open all the same, if the desktop cannot list
    // windows, or if the lock file by which a holder is recognized was deleted.
    let has_unsaved_namesake = windows
        .iter()
        .any(|window| window.unsaved && window.is_titled_for(file));
    let may_be_open = windows.is_empty() || has_unsaved_namesake;
    if !may_be_open {
        return false;
    }
    // Only a board's editor has an API through which it can be asked.
    if !FileKind::Board.matches(file) {
        return false;
    }
    let Some(mut board) = OpenBoard::find(kicad, file).await else { return false };
    let differs = differs_from_file(&mut board, file).await;
    let differs = differs.or_warn("cannot compare an open board with its file");
    // In doubt, the board counts as unsaved.
    differs.unwrap_or(true)
}

/// Does what [`has_unsaved_changes`] does, and for a board also considers its schematic.
pub async fn design_has_unsaved_changes(cx: &Cx, kicad: &Kicad, file: &Path) -> bool {
    let is_unsaved = has_unsaved_changes(cx, kicad, file).await;
    if is_unsaved {
        return true;
    }
    if !FileKind::Board.matches(file) {
        return false;
    }
    match schematic_of_board(file) {
        Some(schematic) => has_unsaved_changes(cx, kicad, &schematic).await,
        None => false,
    }
}

/// Waits a few seconds for the title of the editor that holds `file` to show the `expected` mark.
pub async fn wait_for_title(
    cx: &Cx,
    kicad: &Kicad,
    file: &Path,
    expected: TitleMark,
) -> Result<()> {
    let is_outdated = |window: &EditorWindow| {
        let mark = if window.unsaved {
            TitleMark::Unsaved
        } else {
            TitleMark::Saved
        };
        mark != expected && window.holds(kicad, file)
    };
    let windows = list_windows(cx, kicad).await?;
    if !windows.iter().any(is_outdated) {
        return Ok(());
    }

    let names = EditorNames::load(cx, kicad).await?;
    let updated = cx.wait_for_windows(TITLE_TIMEOUT, |windows| {
        let mut windows = windows.into_iter().map(|window| EditorWindow::new(window, &names));
        let are_all_updated = !windows.any(|window| is_outdated(&window));
        are_all_updated.then_some(())
    });
    updated.await?;
    Ok(())
}

async fn differs_from_file(board: &mut OpenBoard, file: &Path) -> Result<bool> {
    let in_editor = board.text().await?;
    let on_disk = read_text(file)?;
    Ok(atoms_of(&in_editor, file) != atoms_of(&on_disk, file))
}

/// Returns the words and numbers of a board's text in order, so that two texts can be compared
/// whatever their layout.
fn atoms_of<'a>(text: &'a str, file: &Path) -> Vec<&'a str> {
    let mut atoms = Vec::new();
    // A text that cannot be parsed gives only one empty atom, and so differs from any board.
    collect_atoms(parse_root(text, file).unwrap_or_default(), &mut atoms);
    atoms
}

fn collect_atoms<'a>(node: Node<'a>, atoms: &mut Vec<&'a str>) {
    if !node.is_list() {
        atoms.push(node.source());
    } else if !FORMAT_HEADS.contains(&node.head()) {
        atoms.push(node.head());
        for item in node.items() {
            collect_atoms(item, atoms);
        }
    }
}
