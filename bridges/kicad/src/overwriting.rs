//! Keeping an editor from writing over a file that has changed on the disk since the editor read it.
//!
//! KiCad saves without looking. What it read is known in two ways. The bridge notes the digests of the files when it
//! opens or saves them. Failing that, a file must be no newer than the editor's lock, which KiCad makes when it opens a
//! design and makes again when it saves a board.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_os::processes::Identity;
use adom_os::store;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::design::{Kind, Which};
use crate::editors::{self, Editor, Frame, lock_of};
use crate::installed::Kicad;
use crate::libraries::{Holds, Libraries};
use crate::schematic::Schematic;

/// In the bridge's data folder, since an editor outlasts the bridge.
const NOTES_FILE: &str = "held-files.json";
const MAX_NOTES: usize = 100;
/// The system gives a process's start only to the second.
const STARTING: Duration = Duration::from_secs(2);

/// Each use reads the notes and writes them back.
static NOTING: Mutex<()> = Mutex::new(());

#[derive(Default, Serialize, Deserialize)]
struct Notes {
    /// Latest last.
    editors: Vec<Note>,
}

/// What was on the disk when one editor last read or wrote it.
#[derive(Serialize, Deserialize)]
struct Note {
    document: PathBuf,
    since: Option<SystemTime>,
    digests: BTreeMap<PathBuf, String>,
}

/// The files that one editor has read, and writes when it saves.
#[derive(Clone)]
pub struct Held {
    document: PathBuf,
    files: Vec<PathBuf>,
    /// When the editor's program started, for a document that has no lock.
    started: Option<SystemTime>,
}

fn digest_of(file: &Path) -> Option<String> {
    let content = std::fs::read(file).ok()?;
    Some(hex::encode(ring::digest::digest(&ring::digest::SHA256, &content)))
}

/// A copy may keep its original's time, but is itself newly made.
fn last_written(file: &Path) -> Option<SystemTime> {
    let metadata = file.metadata().ok()?;
    metadata.modified().ok().max(metadata.created().ok())
}

fn start_of(frame: &Frame) -> Option<SystemTime> {
    frame.window.pid.map(|pid| Identity::of(pid).started_at() + STARTING)
}

impl Held {
    /// Of the editor that has this board, schematic or project open.
    pub async fn of_design(cx: &Cx, file: &Path) -> Self {
        let mut files = vec![file.to_owned(), file.with_extension(Kind::Project.ending())];
        if Kind::of(file) == Some(Kind::Schematic) {
            files.extend(Schematic::files(cx, file).await);
        }
        files.sort();
        files.dedup();
        Self { document: file.into(), files, started: None }
    }

    /// The same, given its window.
    pub async fn of_design_in(cx: &Cx, file: &Path, frame: &Frame) -> Self {
        // A project manager has no lock in KiCad 9.
        let started = if frame.editor == Editor::Project {
            start_of(frame)
        } else {
            None
        };
        Self { started, ..Self::of_design(cx, file).await }
    }

    /// `None` for a window that saves no file of its own. It is an error if the file cannot be told.
    pub async fn in_frame(cx: &Cx, kicad: &Kicad, frame: &Frame) -> Result<Option<Self>> {
        let unknown = || {
            let message = format!(
                "Nothing was saved: it is not known which file {} holds.",
                frame.window.title
            );
            Error::new(Code::NOT_FOUND, message)
                .hint("Open it by its path first, or ask the owner to save it.")
        };
        let holds = match frame.editor {
            Editor::Viewer | Editor::Dialog => return Ok(None),
            Editor::Symbol => Holds::Symbols,
            Editor::Footprint => Holds::Footprints,
            Editor::Project | Editor::Board | Editor::Schematic => {
                let file = editors::file_in(cx, kicad, frame).await.ok_or_else(unknown)?;
                return Ok(Some(Self::of_design_in(cx, &file, frame).await));
            }
        };
        // With no library in its title, it holds a part of the open board or schematic.
        let shown = frame.document.split(" [").next().unwrap_or_default();
        let Some((library, name)) = shown.split_once(':') else { return Ok(None) };
        let design = Which::default().find(cx).await.ok();
        let Libraries(all) = Libraries::load(cx, kicad, design.as_ref()).await?;
        let library = all
            .iter()
            .find(|each| each.kind == holds && each.name == library)
            .ok_or_else(unknown)?;
        let file = match holds {
            Holds::Symbols if !library.path.is_dir() => library.path.clone(),
            Holds::Symbols => library.path.join(format!("{name}.kicad_sym")),
            Holds::Footprints => library.path.join(format!("{name}.kicad_mod")),
        };
        Ok(Some(Self { document: file.clone(), files: vec![file], started: start_of(frame) }))
    }

    /// A time at which the editor and the disk agreed.
    fn since(&self) -> Option<SystemTime> {
        self.started
            .or_else(|| lock_of(&self.document).metadata().ok()?.modified().ok())
    }

    async fn with_notes<T: Send + 'static>(
        &self,
        cx: &Cx,
        work: impl FnOnce(&Self, &mut Vec<Note>) -> T + Send + 'static,
    ) -> Result<T> {
        let this = self.clone();
        cx.blocking(move |cx| {
            let _turn = NOTING.lock();
            let path = cx.host.data_folder().join(NOTES_FILE);
            let mut notes: Notes = store::load(&path)?.unwrap_or_default();
            let outcome = work(&this, &mut notes.editors);
            let excess = notes.editors.len().saturating_sub(MAX_NOTES);
            notes.editors.drain(..excess);
            store::save(&path, &notes)?;
            Ok(outcome)
        })
        .await
    }

    /// Takes this editor's note out of `notes`. One from before the editor last read or wrote its files says nothing.
    fn take_note(&self, notes: &mut Vec<Note>) -> Note {
        let since = self.since();
        let index = notes.iter().position(|note| note.document == self.document);
        match index.map(|index| notes.remove(index)) {
            Some(note) if since.is_none() || note.since == since => note,
            _ => Note { document: self.document.clone(), since, digests: BTreeMap::new() },
        }
    }

    /// The files that are no longer what the editor read. The others are noted, for the next time.
    pub async fn changed(&self, cx: &Cx) -> Result<Vec<PathBuf>> {
        self.with_notes(cx, |this, notes| {
            let mut note = this.take_note(notes);
            let mut changed = Vec::new();
            for file in &this.files {
                let Some(digest) = digest_of(file) else { continue };
                let is_as_read = match note.digests.get(file) {
                    Some(noted) => *noted == digest,
                    None => last_written(file) <= note.since,
                };
                if is_as_read {
                    note.digests.insert(file.clone(), digest);
                } else {
                    changed.push(file.clone());
                }
            }
            notes.push(note);
            changed
        })
        .await
    }

    pub async fn require_unchanged(&self, cx: &Cx) -> Result<()> {
        let changed = self.changed(cx).await?;
        if changed.is_empty() {
            return Ok(());
        }
        let message = "Nothing was saved: files were written after the editor read them, and would be overwritten.";
        Err(Error::new(Code::CHANGED_ON_DISK, message).with("changed", changed).hint(
            "kicad_close and open it again, to take the disk's version. If the editor has unsaved work, ask the owner.",
        ))
    }

    /// Notes what an editor that has just opened has read. One that a project manager opened does not read the project
    /// file, and has it as the manager read it.
    pub async fn note_opened(&self, cx: &Cx, manager: Option<Self>) -> Result<()> {
        if let Some(manager) = manager {
            self.with_notes(cx, move |this, notes| {
                let of_manager = manager.take_note(notes);
                let mut note = this.take_note(notes);
                note.digests.extend(of_manager.digests.clone());
                notes.extend([of_manager, note]);
            })
            .await?;
        }
        self.changed(cx).await.map(drop)
    }

    /// Notes that the editor itself has just written these files.
    pub async fn note_saved(&self, cx: &Cx) -> Result<()> {
        self.with_notes(cx, |this, notes| {
            let mut note = this.take_note(notes);
            note.digests.clear();
            for file in &this.files {
                note.digests
                    .extend(digest_of(file).map(|digest| (file.clone(), digest)));
            }
            this.share_project(notes);
            notes.push(note);
        })
        .await
    }

    /// Notes that the editor has written its project file on closing.
    pub async fn note_closed(&self, cx: &Cx) -> Result<()> {
        self.with_notes(cx, |this, notes| {
            this.take_note(notes);
            this.share_project(notes);
        })
        .await
    }

    /// All of a project's editors write its one project file, so KiCad's own write is no change to the others.
    fn share_project(&self, notes: &mut [Note]) {
        let project = self.document.with_extension(Kind::Project.ending());
        let Some(digest) = digest_of(&project) else { return };
        for noted in notes.iter_mut().filter_map(|note| note.digests.get_mut(&project)) {
            noted.clone_from(&digest);
        }
    }
}
