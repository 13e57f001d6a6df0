//! Recording what another program, such as a bridge, does to files, so that it can be undone too.
//!
//! A file is *watched* from when its copy is put in the store until its fate is recorded. A change
//! is noticed by the file's [`paths::identity`], which differs for each version of it.

use std::collections::HashSet;
use std::path::Path;

use adom_protocol::Result;
use adom_transfer::Checksum;

use super::commit::Editor;
use crate::log::WatchedFile;
use crate::{Action, Change, Entry, paths};

impl Editor<'_> {
    /// Keeps a copy of a file that another program is about to write. A folder is skipped.
    pub fn watch(&self, path: &Path) -> Result<()> {
        let existing = paths::metadata(path)?;
        self.check_write(path, existing.as_ref())?;

        let mut watched = WatchedFile { path: path.to_owned(), identity: None, kept: None };
        if let Some(metadata) = existing {
            if !metadata.is_file() {
                return Ok(());
            }
            watched.identity = Some(paths::identity(&metadata));
            let should_keep = self.should_keep(path, metadata.len())?;
            if should_keep {
                let kept = self.copy_to_store(path)?;
                self.count_kept(&kept);
                watched.kept = Some(kept);
            }
        }
        Ok(self.log().add(&Entry::Watching(watched))?)
    }

    /// Records what has become of the files that were given to [`Self::watch`]. It may be repeated.
    pub fn record_external_changes(&self) -> Result<()> {
        let mut watched_files = Vec::new();
        // The paths for which a change has been recorded since the watching began.
        let mut recorded_paths = HashSet::new();
        let records = self.log().records()?;
        for record in records {
            let has_watching_begun = !watched_files.is_empty();
            match record?.entry {
                Entry::Watching(watched) => watched_files.push(watched),
                Entry::Changed(numbered) if has_watching_begun => {
                    recorded_paths.insert(numbered.change.path);
                }
                _ => {}
            }
        }

        for watched in watched_files {
            // A file may have been watched twice. Inserting its path makes the second entry count
            // as recorded.
            let is_unrecorded = recorded_paths.insert(watched.path.clone());
            if is_unrecorded {
                self.record_external_change(watched)?;
            }
        }
        Ok(())
    }

    fn record_external_change(&self, watched: WatchedFile) -> Result<()> {
        let WatchedFile { path, identity: old_identity, kept } = watched;
        let new_identity = match paths::metadata(&path)? {
            Some(metadata) if metadata.is_file() => Some(paths::identity(&metadata)),
            _ => None,
        };
        if new_identity == old_identity {
            if let Some(kept) = &kept {
                self.store.discard(kept);
            }
            return Ok(());
        }

        let action = if new_identity.is_none() {
            Action::Deleted { kept }
        } else {
            let sha256 = Checksum::of(paths::open_file(&path)?)?.sha256;
            match old_identity {
                None => Action::Created { sha256 },
                Some(_) => Action::Replaced { sha256, kept, in_place: false },
            }
        };
        let entry = self.new_entry(Change { path, action });
        Ok(self.log().add_done(&entry, new_identity.as_deref())?)
    }
}
