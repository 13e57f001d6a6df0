//! Working out which files the editors have open, for a caller who names no design.
//!
//! A title gives only a file's stem. So the stem is matched against every file that the bridge or
//! KiCad remembers having opened.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, ReadPath, Result};
use adom_log::LogError;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::window::{EditorWindow, list_windows, open_projects};
use crate::api::OpenBoard;
use crate::design::Design;
use crate::formats::FileKind;
use crate::installation::{self, Kicad};

const MAX_REMEMBERED_FILES: usize = 100;
/// The settings files in which KiCad's programs keep their lists of recent files.
const SETTINGS_WITH_HISTORY: [&str; 3] = ["kicad.json", "pcbnew.json", "eeschema.json"];

/// The argument by which a caller names a design.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct DesignArg {
    /// A project, its folder, a board or a schematic. Default: the one that is open in KiCad.
    #[schemars(extend("aliases" = ["filePath"]))]
    pub path: Option<ReadPath>,
}

impl DesignArg {
    /// Returns the design that the caller named, or else the one in the topmost editor.
    pub async fn resolve(&self, cx: &Cx) -> Result<Design> {
        match &self.path {
            Some(ReadPath(path)) => Design::at(path),
            None => topmost_design(cx).await,
        }
    }

    /// Resolves the design, and returns its file of this kind with permission to read it.
    pub async fn file(&self, cx: &Cx, kind: FileKind) -> Result<PathBuf> {
        let design = self.resolve(cx).await?;
        design.file(cx, kind).await
    }
}

/// The files that this bridge has opened, with the latest last.
#[derive(Default)]
struct OpenedByBridge {
    files: Mutex<Vec<PathBuf>>,
}

/// Remembers that the bridge is opening `file`. KiCad's own lists of recent files may not show it
/// until KiCad ends.
pub fn remember_opened(cx: &Cx, file: &Path) {
    let opened = cx.host.state::<OpenedByBridge>();
    let mut files = opened.files.lock();
    files.retain(|known| known != file);
    files.push(file.to_owned());
    if files.len() > MAX_REMEMBERED_FILES {
        files.remove(0);
    }
}

/// Returns the board, schematic or project that `window` holds, if that can be told.
pub async fn file_in(cx: &Cx, kicad: &Kicad, window: &EditorWindow) -> Option<PathBuf> {
    let boards = OpenBoard::all(kicad).await;
    let candidates = candidate_files(cx, kicad, &boards);
    candidates.into_iter().find(|file| window.holds(kicad, file))
}

/// Returns the design in the topmost editor, if there is one.
pub async fn design_if_open(cx: &Cx) -> Option<Design> {
    topmost_design(cx).await.or_debug("no design is open")
}

async fn topmost_design(cx: &Cx) -> Result<Design> {
    let kicad = installation::preferred(cx).await?;
    let windows = list_windows(cx, &kicad).await.or_debug("cannot list KiCad's windows");
    let boards = OpenBoard::all(&kicad).await;

    let candidates = candidate_files(cx, &kicad, &boards);
    for window in windows.unwrap_or_default() {
        if let Some(file) = candidates.iter().find(|file| window.holds(&kicad, file)) {
            return Ok(Design::of_file(file.clone()));
        }
    }
    // The API answers even on a desktop that cannot list its windows.
    if let Some(board) = boards.first() {
        return Ok(Design::of_file(board.path.clone()));
    }

    let error = Error::new(Code::NO_OPEN_DESIGN, "No design is known to be open in KiCad.");
    Err(error.hint("Give `path`."))
}

/// Returns the files that an editor might hold, with the likeliest first.
fn candidate_files(cx: &Cx, kicad: &Kicad, open_boards: &[OpenBoard]) -> Vec<PathBuf> {
    let mut remembered: Vec<_> = open_boards.iter().map(|board| board.path.clone()).collect();
    let opened_by_bridge = cx.host.state::<OpenedByBridge>().files.lock().clone();
    remembered.extend(opened_by_bridge.into_iter().rev());
    remembered.extend(open_projects(kicad));
    for settings_file in SETTINGS_WITH_HISTORY {
        let history: Vec<PathBuf> = kicad.setting(settings_file, "/system/file_history");
        remembered.extend(history);
    }

    // From a remembered file, the owner may have gone on to open any other file of its design.
    let kinds = [FileKind::Board, FileKind::Schematic, FileKind::Project];
    remembered
        .iter()
        .flat_map(|file| kinds.map(|kind| kind.beside(file)))
        .collect()
}
