//! Finishing a log that a crash cut short.
//!
//! A change is logged before it is made and marked as done afterwards. So after a crash the last
//! one may be *in doubt*: it may have been made wholly, partly or not at all. The *store* is
//! the folder in which old content is kept for an undo, as a [`KeptFile`].

use std::io;
use std::path::Path;
use std::time::Duration;

use adom_log::LogError;
use adom_protocol::Result;
use cap_std::fs::Metadata;

use super::commit::Editor;
use super::examine::Status;
use crate::content::{WriteMode, open_for_writing, remove_partial_append};
use crate::tree::remove_temporary;
use crate::{Action, Change, Entry, KeptFile, paths};

/// The longest time that the editor is assumed to need, after logging a change, to write the file.
/// A file that is newer than the log by more than this was written by somebody else, and is left
/// alone.
const MAX_WRITE_DURATION: Duration = Duration::from_secs(120);

impl Editor<'_> {
    /// Makes the log agree with the disk. It keeps or drops the change that was in doubt, repairs a
    /// file that was left half written, and removes temporary files. It may be repeated.
    pub fn recover(&self) -> Result<()> {
        let mut temporary_paths = Vec::new();
        let mut last_record = None;
        let records = self.log().records()?;
        for record in records {
            let record = record?;
            if let Entry::Temporary(path) = &record.entry {
                temporary_paths.push(path.clone());
            }
            last_record = Some(record);
        }

        if let Some(record) = last_record
            && record.is_in_doubt
            && let Entry::Changed(numbered) = &record.entry
        {
            self.resolve_doubt(&numbered.change, record.offset)?;
        }
        for path in temporary_paths {
            remove_temporary(&path)?;
        }
        self.record_external_changes()?;
        Ok(())
    }

    /// Marks the change on the line at `offset` as done if it was made, and otherwise drops it.
    fn resolve_doubt(&self, change: &Change, offset: u64) -> Result<()> {
        self.finish_or_abandon(change)?;
        let was_made = self.was_made(change)?;
        tracing::info!(was_made, "resolved a change to a file that a crash left in doubt");
        if was_made {
            let identity = self.identity_if_applied(change)?;
            return Ok(self.log().mark_done(offset, identity.as_deref())?);
        }

        self.log().truncate(offset)?;
        if let Some(kept) = change.action.kept() {
            self.store.discard(kept);
        }
        Ok(())
    }

    /// Leaves a change that takes several steps either wholly made or not made at all.
    fn finish_or_abandon(&self, change: &Change) -> Result<()> {
        let path = &change.path;
        match &change.action {
            Action::Replaced { kept: Some(kept), in_place: true, .. } => {
                self.abandon_overwrite(path, kept)
            }
            Action::Appended { size, modified, added } => {
                let is_half_written = self.is_half_written(change)?;
                if !is_half_written {
                    return Ok(());
                }
                let bytes = self.store.read(added)?;
                remove_partial_append(path, *size, *modified, &bytes)
            }
            Action::Moved { from, set_aside: Some(aside_name), .. } => {
                finish_or_abandon_move(from, path, aside_name)
            }
            Action::MadeFolder => {
                // The folder may not have got its mode, so it is removed unless something has been
                // put in it since.
                remove_empty_folder(path).or_debug("cannot remove a half-made folder");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Gives a file that was being overwritten in place its old content back. That is done even if
    /// the new content is whole, since the mode and the time are set after the content.
    fn abandon_overwrite(&self, path: &Path, kept: &KeptFile) -> Result<()> {
        let Some(metadata) = self.file_untouched_since_crash(path)? else { return Ok(()) };
        // The file was writable before. So if it is read-only now, the overwrite got as far as
        // setting the new mode, and is left to stand.
        if metadata.permissions().readonly() {
            return Ok(());
        }
        let (folder, name) = paths::open_parent(path)?;
        let file = open_for_writing(&folder, name, &metadata, WriteMode::Overwrite)?;
        self.repair(&file, kept)
    }

    fn is_half_written(&self, change: &Change) -> Result<bool> {
        let file = self.file_untouched_since_crash(&change.path)?;
        if file.is_none() {
            return Ok(false);
        }
        // A half-written file is neither as it was before the change, nor as the change would leave
        // it.
        Ok(self.examine(change)? == Status::Diverged)
    }

    /// Returns the metadata of the file at `path`, unless somebody has written it since the crash.
    fn file_untouched_since_crash(&self, path: &Path) -> Result<Option<Metadata>> {
        let Some(metadata) = paths::metadata(path)? else { return Ok(None) };
        let modified = metadata.modified()?.into_std();
        let latest_own_write = self.log().last_written()? + MAX_WRITE_DURATION;
        let is_written_since_crash = modified > latest_own_write;
        if !metadata.is_file() || is_written_since_crash {
            return Ok(None);
        }
        Ok(Some(metadata))
    }

    fn was_made(&self, change: &Change) -> Result<bool> {
        // `examine` cannot judge a replacement by renaming, because it takes the store's copy to be
        // the old content. Until the rename, that copy may be missing, partial, or the new file.
        if let Action::Replaced { kept: Some(kept), in_place: false, .. } = &change.action {
            let current = paths::metadata(&change.path)?;
            let is_old_file_there = current.is_some_and(|metadata| kept.looks_like(&metadata));
            return Ok(self.store.has(kept) && !is_old_file_there);
        }
        // If something else has happened to the path, the change counts as made, so that its record
        // and what it kept are not discarded.
        Ok(self.examine(change)? != Status::NotApplied)
    }

    fn identity_if_applied(&self, change: &Change) -> Result<Option<String>> {
        let status = self.examine(change)?;
        if status != Status::Applied {
            return Ok(None);
        }
        let metadata = paths::metadata(&change.path)?;
        Ok(metadata.as_ref().map(paths::identity))
    }
}

/// Completes a move between disks whose copy is in place, or else puts its source back.
/// `aside_name` is the temporary name that the source gets just before it is removed.
fn finish_or_abandon_move(from: &Path, to: &Path, aside_name: &str) -> Result<()> {
    let aside_path = from.with_file_name(aside_name);
    let is_source_set_aside = exists(&aside_path)?;
    if !is_source_set_aside {
        return Ok(());
    }
    let is_copy_in_place = exists(to)?;
    if is_copy_in_place {
        return remove_temporary(&aside_path);
    }
    if !exists(from)? {
        let (folder, name) = paths::open_parent(from)?;
        folder.rename(aside_name, &folder, name)?;
    }
    Ok(())
}

fn exists(path: &Path) -> io::Result<bool> {
    Ok(paths::metadata(path)?.is_some())
}

fn remove_empty_folder(path: &Path) -> io::Result<()> {
    let (parent, name) = paths::open_parent(path)?;
    parent.remove_dir(name)
}
