//! Opening a design's project, board or schematic, and the windows that those lead to.
//!
//! A *manager* is KiCad's project manager. The editors that it opens run in its process, and
//! windows of one process are *siblings*.

use adom_bridge_sdk::Result;

use super::loaded_files::LoadedFiles;
use super::navigator::{Hotkey, Navigator};
use super::open_files::remember_opened;
use super::titles::Editor;
use super::window::EditorWindow;
use crate::design::Design;
use crate::formats::FileKind;

const OPEN_3D_VIEWER: Hotkey = Hotkey::Chord("alt+3");

/// Returns the program that opens a file of this kind.
fn program_for(kind: FileKind) -> &'static str {
    match kind {
        FileKind::Project => "kicad",
        FileKind::Board => "pcbnew",
        FileKind::Schematic => "eeschema",
    }
}

/// Returns the key that makes the project manager open its project's file of this kind.
fn manager_hotkey_for(kind: FileKind) -> Option<Hotkey> {
    match kind {
        FileKind::Project => None,
        FileKind::Board => Some(Hotkey::Shortcut("p")),
        FileKind::Schematic => Some(Hotkey::Shortcut("e")),
    }
}

impl Navigator {
    /// Gets to the editor for one of a design's files. Returns `None` if a dialog is in the way.
    ///
    /// An editor that has the file open is reused. Otherwise the file is opened from its project's
    /// manager if that is running, or else in a new process.
    pub async fn open_file(
        &mut self,
        design: &Design,
        kind: FileKind,
    ) -> Result<Option<EditorWindow>> {
        let file = design.file(&self.cx, kind).await?;
        let project = design.path_of(FileKind::Project);
        let windows = self.windows().await?;
        remember_opened(&self.cx, &file);

        let is_starting = self.pending_pid(&file).is_some();
        let mut holder = windows.iter().find(|window| window.holds(&self.kicad, &file));
        // An earlier call may have started a program for this file and stopped at a dialog. That
        // program's window may not be ready, so it is waited for instead of being reused.
        if is_starting {
            holder = None;
        }

        let manager = windows.iter().find(|window| window.holds(&self.kicad, &project));
        // A manager runs one editor of each kind, so it is of no use if it already has an editor of
        // this kind open.
        let manager = manager.filter(|manager| sibling(&windows, manager, kind.into()).is_none());

        let is_wanted = |window: &EditorWindow| window.is_titled_for(&file);
        let opened = if let Some(holder) = holder {
            Some(self.reuse(holder))
        } else if let Some(manager) = manager
            && let Some(hotkey) = manager_hotkey_for(kind)
        {
            self.open_by_key(manager, hotkey, is_wanted).await?
        } else {
            self.launch(program_for(kind), Some(&file), is_wanted).await?
        };
        let Some(window) = opened else { return Ok(None) };

        // An editor in the manager's process has the project file as the manager read it.
        let manager_files = match manager {
            Some(manager) if manager.shares_process_with(&window) => {
                Some(LoadedFiles::of_document_in(&self.cx, &project, manager).await)
            }
            _ => None,
        };
        let loaded = LoadedFiles::of_document_in(&self.cx, &file, &window).await;
        loaded.record_opened(&self.cx, manager_files).await?;
        Ok(Some(window))
    }

    /// Gets to the 3D viewer of a design's board. Returns `None` if a dialog is in the way.
    pub async fn open_3d_viewer(&mut self, design: &Design) -> Result<Option<EditorWindow>> {
        let Some(board) = self.open_file(design, FileKind::Board).await? else { return Ok(None) };
        self.open_sibling(&board, OPEN_3D_VIEWER, Editor::Viewer).await
    }

    /// Gets to the `editor` in the same process as `source`, by pressing `hotkey` if need be.
    pub(super) async fn open_sibling(
        &mut self,
        source: &EditorWindow,
        hotkey: Hotkey,
        editor: Editor,
    ) -> Result<Option<EditorWindow>> {
        // The reply's `reused` is about the wanted window, and an earlier step may have set it for
        // `source`.
        self.result.reused = false;

        let windows = self.windows().await?;
        match sibling(&windows, source, editor) {
            Some(window) => Ok(Some(self.reuse(window))),
            None => {
                self.open_by_key(source, hotkey, |window| window.editor == editor)
                    .await
            }
        }
    }
}

/// Finds the `editor` among `windows` that is in the same process as `source`.
fn sibling<'a>(
    windows: &'a [EditorWindow],
    source: &EditorWindow,
    editor: Editor,
) -> Option<&'a EditorWindow> {
    windows
        .iter()
        .find(|window| window.editor == editor && window.shares_process_with(source))
}
