//! Taking changes back, for an undo and for a rollback alike.
//!
//! A change is judged by what is on the disk, and not by what its record says. So one that was
//! never made, or has been taken back already, is skipped, and an undo that a crash cut short can
//! simply be repeated.
//!
//! The *store* is the folder in which replaced and deleted files are kept, each as a [`KeptFile`].

use std::collections::HashSet;
use std::path::Path;

use adom_protocol::{Code, Error, Result};
use adom_transfer::{Attributes, Checksum};

use super::commit::{Editor, Phase};
use super::examine::Status;
use super::external::is_git_index;
use super::target::WriteOptions;
use crate::locks::PathLock;
use crate::paths::{self, about};
use crate::store::not_kept;
use crate::{Action, Change, Entry, KeptFile, NumberedChange};

impl Editor<'_> {
    /// Takes back `changes`, which are ordered newest first. It does nothing unless all of them can
    /// be taken back.
    pub fn undo(&self, changes: &[NumberedChange]) -> Result<()> {
        self.check_undoable(changes)?;
        self.phase.set(Phase::Undoing);
        let result = self.atomically(|| {
            self.log().add(&Entry::Undoing)?;
            for NumberedChange { number, change } in changes {
                self.take_back(change).map_err(|error| about(&change.path, error))?;
                self.log().add(&Entry::Undid(*number))?;
            }
            Ok(())
        });
        self.phase.set(Phase::Changing);
        result
    }

    /// Checks for the usual obstacles before anything is touched. Any other obstacle is met during
    /// the undo, and causes a rollback.
    fn check_undoable(&self, changes: &[NumberedChange]) -> Result<()> {
        let mut seen_paths = HashSet::new();
        for NumberedChange { change, .. } in changes {
            // Only a path's latest change can be judged now, and it is the first to be seen.
            let is_latest = seen_paths.insert(&change.path);
            if is_latest {
                self.check_change_undoable(change)
                    .map_err(|error| about(&change.path, error))?;
            }
        }
        Ok(())
    }

    fn check_change_undoable(&self, change: &Change) -> Result<()> {
        let status = self.examine(change)?;
        let is_old_content_lost = match &change.action {
            Action::Replaced { kept, .. } | Action::Deleted { kept } => match kept {
                Some(kept) => !self.store.has(kept),
                None => true,
            },
            _ => false,
        };
        match status {
            Status::Diverged if is_git_index(&change.path) => Ok(()),
            Status::Diverged => Err(changed_since()),
            Status::Applied if is_old_content_lost => Err(not_kept()),
            Status::Applied | Status::NotApplied => Ok(()),
        }
    }

    /// Makes the opposite of one change, if that change is in effect.
    pub(super) fn take_back(&self, change: &Change) -> Result<()> {
        match self.examine(change)? {
            Status::Applied => {}
            Status::NotApplied => return Ok(()),
            // Even `git status` rewrites the index, so that must not stand in an undo's way.
            Status::Diverged if is_git_index(&change.path) => return Ok(()),
            Status::Diverged => return Err(changed_since()),
        }

        let path = &change.path;
        match &change.action {
            // `Restored` means that an undo moved a deleted file out of the store. If that undo is
            // rolled back, the file returns to the store, so that the undo can be tried again.
            Action::Restored { original } if self.is_rolling_back() => {
                self.return_to_store(path, original)
            }
            Action::Created { .. } | Action::MadeLink { .. } | Action::Restored { .. } => {
                self.delete(path)
            }
            Action::MadeFolder => match self.delete(path) {
                // Whatever has been put in it since is not ours to remove.
                Err(error) if error.code == Code::NOT_EMPTY => Ok(()),
                result => result,
            },
            Action::Replaced { kept, .. } | Action::Deleted { kept } => match kept {
                Some(kept) if kept.is_original => self.restore_original(path, kept),
                Some(kept) => self.restore_copy(path, kept),
                None => Err(not_kept()),
            },
            Action::Appended { size, modified, .. } => self.shorten(path, *size, *modified),
            Action::Shortened { removed, .. } => self.lengthen(path, removed),
            Action::DeletedFolder { mode, extras } => {
                self.make_folder_with_extras(path, *mode, extras.as_ref())?;
                Ok(())
            }
            Action::DeletedLink { target } => self.make_link(path, target),
            Action::Moved { from, .. } => {
                let overwrite = false;
                self.rename(path, from, overwrite)
            }
            Action::ChangedMode { from, .. } => self.set_mode(path, *from),
        }
    }

    /// Writes a displaced file anew from its copy in the store, with all the properties it had.
    fn restore_copy(&self, path: &Path, kept: &KeptFile) -> Result<()> {
        let content = self.store.open(kept)?;
        let options = WriteOptions {
            attributes: kept.attributes,
            restored_extras: kept.extras.as_ref(),
            breaks_hard_link: false,
        };
        self.write_with(
            path,
            options,
            |file| Ok(Checksum::copy(content, file)?),
            |_existing| Ok(()),
        )?;
        Ok(())
    }

    /// Moves a deleted file itself back from the store.
    fn restore_original(&self, path: &Path, kept: &KeptFile) -> Result<()> {
        let store = self.store.open_folder()?;
        // Its size and attributes are read again, since it may have been changed through another
        // hard link after it was deleted.
        let metadata = store.symlink_metadata(&kept.name).map_err(|_| not_kept())?;
        let attributes = Attributes::of(&metadata);
        let original = KeptFile { bytes: metadata.len(), attributes, ..kept.clone() };

        let target = self.prepare_target(path)?;
        let _lock = PathLock::acquire(&[path]);
        let existing = paths::metadata(path)?;
        if existing.is_some() {
            return Err(changed_since());
        }
        self.commit(path, Action::Restored { original }, || {
            store.rename(&kept.name, &target.folder, target.name)?;
            Ok(Some(metadata))
        })
    }

    /// Rolls back [`Self::restore_original`].
    fn return_to_store(&self, path: &Path, original: &KeptFile) -> Result<()> {
        let (folder, name) = paths::open_parent(path)?;
        let store = self.store.open_folder()?;
        Ok(folder.rename(name, &store, &original.name)?)
    }
}

fn changed_since() -> Error {
    Error::new(Code::FILE_CHANGED, "It has changed since, so nothing was undone")
        .hint("Undoing now would lose that later work.")
}
