//! One edit from start to end: connecting to the editor, applying the request, and saving.

use std::path::PathBuf;

use adom_bridge_sdk::{Code, Cx, Error, PermissionRequest, Result};
use adom_log::LogError;
use adom_os::modified_time;

use super::apply::apply;
use super::request::{EditRequest, EditResult};
use crate::api::{FIRST_VERSION_WITH_API, OpenBoard};
use crate::editors::{self, LoadedFiles, TitleMark};
use crate::installation::Kicad;

/// This lock is held for the whole of an edit, so that undoing a failed edit cannot take back
/// another edit's step.
static EDITING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// Carries out `request` on the board at `path`, which must be open in an editor.
pub async fn edit_board(
    cx: Cx,
    kicad: Kicad,
    path: PathBuf,
    request: EditRequest,
) -> Result<EditResult> {
    if kicad.major() < FIRST_VERSION_WITH_API {
        let message = format!("KiCad {} has no API for editing; it came with 9.", kicad.version);
        return Err(Error::new(Code::KICAD_UNSUPPORTED, message));
    }
    cx.need(PermissionRequest::to_write(&path)).await?;

    let guard = EDITING.lock().await;
    let editor = OpenBoard::find(&kicad, &path).await.ok_or_else(board_not_open)?;
    let loaded = LoadedFiles::of_document(&cx, &path).await;
    let mut session = Session { cx, kicad, path, editor, loaded };
    session.require_can_be_saved(&request).await?;

    // The edit runs as a task of its own, so that it goes on even if the call is cancelled.
    // Otherwise a commit could be left half made.
    let task = tokio::spawn(async move {
        let _guard = guard;
        session.run(&request).await
    });
    task.await.map_err(Error::internal)?
}

/// What one edit works with.
struct Session {
    cx: Cx,
    kicad: Kicad,
    path: PathBuf,
    editor: OpenBoard,
    /// The files that the editor has read. It may save only while they are unchanged on the disk.
    loaded: LoadedFiles,
}

impl Session {
    /// Fails if the files have changed on the disk, because the edit could then never be saved.
    async fn require_can_be_saved(&self, request: &EditRequest) -> Result<()> {
        // An editor that has unsaved changes already is no worse off for one more, so the check is
        // skipped unless the request saves.
        if !request.save {
            let is_edited = editors::has_unsaved_changes(&self.cx, &self.kicad, &self.path).await;
            if is_edited {
                return Ok(());
            }
        }
        self.loaded.require_unchanged(&self.cx).await
    }

    async fn run(&mut self, request: &EditRequest) -> Result<EditResult> {
        let mut result = apply(&mut self.editor, request, &self.path).await?;
        if request.save {
            let was_edited = result.undo_steps > 0;
            self.save().await.map_err(|error| error.with("edited", was_edited))?;
            result.saved = true;
        }

        // The next call reads the editor's title to learn whether there is unsaved work, so this
        // call waits until the title is up to date.
        let expected_title = if request.save {
            TitleMark::Saved
        } else {
            TitleMark::Unsaved
        };
        let waited =
            editors::wait_for_title(&self.cx, &self.kicad, &self.path, expected_title).await;
        waited.or_debug("cannot watch the editor's title");
        Ok(result)
    }

    async fn save(&mut self) -> Result<()> {
        // Filling zones can take minutes, in which the files may have changed.
        self.loaded.require_unchanged(&self.cx).await?;

        // The editor answers the same whether or not it wrote the file, so the file is checked.
        let modified_before = modified_time(&self.editor.path);
        self.editor.save().await?;
        if modified_time(&self.editor.path) == modified_before {
            let error = Error::new(Code::IO, "KiCad did not write the board.");
            return Err(error.hint("kicad_window_info shows what it says."));
        }
        self.loaded.record_saved(&self.cx).await
    }
}

fn board_not_open() -> Error {
    let message = "No editor with its API switched on has that board open.";
    let hint = "kicad_open_board. If it is open already, kicad_close first: the API is switched \
                on when the bridge starts KiCad.";
    Error::new(Code::BOARD_NOT_OPEN, message).hint(hint)
}
