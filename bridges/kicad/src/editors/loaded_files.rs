//! Keeping an editor from overwriting a file that has changed on the disk since the editor read it.
//!
//! KiCad saves without checking, so the bridge checks in one of two ways. It records the files'
//! digests whenever it opens or saves them. For a file with no such record, it requires that the
//! file is no newer than the editor's lock file, which KiCad makes when it opens a design and again
//! when it saves a board.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_os::modified_time;
use adom_os::processes::Identity;

use super::load_records::{LoadRecord, LoadRecords, digest_of};
use super::open_files::{design_if_open, file_in};
use super::titles::Editor;
use super::window::{EditorWindow, lock_file_of};
use crate::formats::schematic::Schematic;
use crate::formats::{FileKind, LibraryKind};
use crate::installation::Kicad;
use crate::libraries::Libraries;

/// This is added to a process's start time, which the system gives only to the second.
const START_TIME_MARGIN: Duration = Duration::from_secs(2);

/// The files that one editor has read, and will write when it saves.
#[derive(Clone)]
pub struct LoadedFiles {
    /// The file that the editor has open.
    document: PathBuf,
    /// That file, and the others that are saved with it.
    files: Vec<PathBuf>,
    /// When the editor's process started. It is set only for an editor that makes no lock file.
    process_start: Option<SystemTime>,
}

impl LoadedFiles {
    /// Returns the files of the editor that has this board, schematic or project open.
    pub async fn of_document(cx: &Cx, document: &Path) -> Self {
        let mut files = vec![document.to_owned(), FileKind::Project.beside(document)];
        if FileKind::Schematic.matches(document) {
            files.extend(Schematic::sheet_files(cx, document).await);
        }
        files.sort();
        files.dedup();
        Self { document: document.into(), files, process_start: None }
    }

    /// Does what [`Self::of_document`] does, for an editor whose window is known.
    pub(super) async fn of_document_in(cx: &Cx, document: &Path, window: &EditorWindow) -> Self {
        // The project manager makes no lock file in KiCad 9, so its start time is used instead.
        let process_start = match window.editor {
            Editor::Project => process_start_of(window),
            _ => None,
        };
        Self { process_start, ..Self::of_document(cx, document).await }
    }

    /// Returns the files of any window, or `None` if it saves no file of its own. Fails if the
    /// window does save a file, but the bridge cannot tell which file.
    pub async fn of_window(cx: &Cx, kicad: &Kicad, window: &EditorWindow) -> Result<Option<Self>> {
        let library_kind = match window.editor {
            Editor::Viewer | Editor::Dialog => return Ok(None),
            Editor::Symbol => LibraryKind::Symbols,
            Editor::Footprint => LibraryKind::Footprints,
            Editor::Project | Editor::Board | Editor::Schematic => {
                let document = file_in(cx, kicad, window).await;
                let document = document.ok_or_else(|| unknown_file(window))?;
                return Ok(Some(Self::of_document_in(cx, &document, window).await));
            }
        };
        Self::of_library_editor(cx, kicad, window, library_kind).await
    }

    /// Does what [`Self::of_window`] does, and also fails if saving the window would overwrite
    /// changes that were made outside it.
    pub async fn check_before_saving(
        cx: &Cx,
        kicad: &Kicad,
        window: &EditorWindow,
    ) -> Result<Option<Self>> {
        let loaded = Self::of_window(cx, kicad, window).await?;
        if let Some(loaded) = &loaded {
            loaded.require_unchanged(cx).await?;
        }
        Ok(loaded)
    }

    async fn of_library_editor(
        cx: &Cx,
        kicad: &Kicad,
        window: &EditorWindow,
        kind: LibraryKind,
    ) -> Result<Option<Self>> {
        // With no library in its title, the editor holds a part of the open board or schematic.
        let Some((library_name, entry_name)) = window.document_name().split_once(':') else {
            return Ok(None);
        };
        let design = design_if_open(cx).await;
        let libraries = Libraries::load(cx, kicad, design.as_ref()).await?;
        let library = libraries.of_kind(kind).find(|library| library.name == library_name);
        let library = library.ok_or_else(|| unknown_file(window))?;

        let is_single_file = kind == LibraryKind::Symbols && !library.path.is_dir();
        let document = if is_single_file {
            library.path.clone()
        } else {
            library.path.join(format!("{entry_name}.{}", kind.extension()))
        };
        let files = vec![document.clone()];
        Ok(Some(Self { document, files, process_start: process_start_of(window) }))
    }

    /// Returns the files that are not as the editor read them, and records the others' digests.
    pub async fn find_changed_and_record_rest(&self, cx: &Cx) -> Result<Vec<PathBuf>> {
        let loaded = self.clone();
        LoadRecords::update(cx, move |records| {
            let mut record = loaded.take_record(records);
            let mut changed = Vec::new();
            for file in loaded.files {
                let Some(digest) = digest_of(&file) else { continue };
                let is_unchanged = match record.digests.get(&file) {
                    Some(recorded) => *recorded == digest,
                    // With no digest, the file must not have been written since the editor read it.
                    // An unknown `synced_at` is less than any time, so the file counts as changed.
                    None => last_written(&file) <= record.synced_at,
                };
                if is_unchanged {
                    record.digests.insert(file, digest);
                } else {
                    changed.push(file);
                }
            }
            records.push(record);
            changed
        })
        .await
    }

    /// Fails if saving the editor would overwrite changes that were made outside it.
    pub async fn require_unchanged(&self, cx: &Cx) -> Result<()> {
        let changed = self.find_changed_and_record_rest(cx).await?;
        if changed.is_empty() {
            return Ok(());
        }
        let message = "Nothing was saved: files were written after the editor read them, and \
                       would be overwritten.";
        let hint = "kicad_close and open it again, to take the disk's version. If the editor has \
                    unsaved work, ask the owner.";
        Err(Error::new(Code::CHANGED_ON_DISK, message)
            .with("changed", changed)
            .hint(hint))
    }

    /// Records what an editor that has just been opened has read.
    ///
    /// An editor that a project `manager` opened does not read the project file itself. It uses the
    /// content that the manager read, so it inherits the manager's digests.
    pub(super) async fn record_opened(&self, cx: &Cx, manager: Option<Self>) -> Result<()> {
        if let Some(manager) = manager {
            let loaded = self.clone();
            let inheriting = LoadRecords::update(cx, move |records| {
                let manager_record = manager.take_record(records);
                let mut record = loaded.take_record(records);
                record.digests.extend(manager_record.digests.clone());
                records.push(manager_record);
                records.push(record);
            });
            inheriting.await?;
        }
        self.find_changed_and_record_rest(cx).await?;
        Ok(())
    }

    /// Records that the editor has just written its files.
    pub async fn record_saved(&self, cx: &Cx) -> Result<()> {
        let loaded = self.clone();
        LoadRecords::update(cx, move |records| {
            let mut record = loaded.take_record(records);
            record.digests.clear();
            for file in loaded.files {
                if let Some(digest) = digest_of(&file) {
                    record.digests.insert(file, digest);
                }
            }
            records.accept_project_file(&FileKind::Project.beside(&loaded.document));
            records.push(record);
        })
        .await
    }

    /// Records that the editor has closed, and that it wrote the project file as it did so.
    pub(super) async fn record_closed(&self, cx: &Cx) -> Result<()> {
        let loaded = self.clone();
        LoadRecords::update(cx, move |records| {
            // The record is not put back, since its editor has gone.
            loaded.take_record(records);
            records.accept_project_file(&FileKind::Project.beside(&loaded.document));
        })
        .await
    }

    /// Removes this editor's record from `records`, for the caller to update and push back.
    fn take_record(&self, records: &mut LoadRecords) -> LoadRecord {
        let synced_at = match self.process_start {
            Some(start) => Some(start),
            None => modified_time(&lock_file_of(&self.document)),
        };
        records.take(&self.document, synced_at)
    }
}

/// Returns when a file was last written. A copy may keep its original's modification time, so the
/// creation time counts too.
fn last_written(file: &Path) -> Option<SystemTime> {
    let metadata = file.metadata().ok()?;
    metadata.modified().ok().max(metadata.created().ok())
}

fn process_start_of(window: &EditorWindow) -> Option<SystemTime> {
    let process = Identity::of(window.window.pid?);
    Some(process.started_at() + START_TIME_MARGIN)
}

fn unknown_file(window: &EditorWindow) -> Error {
    let message =
        format!("Nothing was saved: it is not known which file {} holds.", window.title());
    Error::new(Code::NOT_FOUND, message)
        .hint("Open it by its path first, or ask the owner to save it.")
}
