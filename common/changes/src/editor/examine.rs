//! Comparing a recorded change with what is on the disk.
//!
//! The *store* is the folder in which replaced and deleted files are kept, each as a [`KeptFile`].

use std::io::Read;
use std::path::Path;

use adom_protocol::Result;
use adom_transfer::Checksum;
use cap_std::fs::Metadata;

use super::commit::Editor;
use super::external::unhashed_stamp;
use crate::{Action, Change, KeptFile, SizeAndTime, content, paths};

/// Whether a recorded change is in effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    /// The path is as the change left it.
    Applied,
    /// The path is as it was before the change.
    NotApplied,
    /// Something else has happened to the path.
    Diverged,
}

impl Editor<'_> {
    /// Finds whether a change is in effect. It fails if this call may not change the path.
    pub(super) fn examine(&self, change: &Change) -> Result<Status> {
        let Change { path, action } = change;
        let existing = paths::metadata(path)?;
        self.check_write(path, existing.as_ref())?;
        let Some(metadata) = existing else { return status_of_empty_path(action) };

        let is_as_after = self.is_as_after(path, action, &metadata)?;
        if is_as_after {
            return Ok(Status::Applied);
        }
        let is_as_before = self.is_as_before(path, action, &metadata)?;
        if is_as_before {
            return Ok(Status::NotApplied);
        }
        Ok(Status::Diverged)
    }

    /// Says whether what is at `path` is what `action` left there.
    fn is_as_after(&self, path: &Path, action: &Action, metadata: &Metadata) -> Result<bool> {
        match action {
            Action::MadeFolder => Ok(metadata.is_dir()),
            Action::Created { sha256 } | Action::Replaced { sha256, .. } => {
                if !metadata.is_file() {
                    return Ok(false);
                }
                if *sha256 == unhashed_stamp(metadata) {
                    return Ok(true);
                }
                Ok(hash_file(path)? == *sha256)
            }
            Action::Appended { size, added, .. } => {
                if !is_file_of_size(metadata, size + added.bytes) {
                    return Ok(false);
                }
                self.has_tail(path, *size, added)
            }
            Action::Shortened { size, .. } => Ok(is_file_of_size(metadata, *size)),
            Action::Restored { original } => Ok(original.looks_like(metadata)),
            Action::MadeLink { target } => Ok(paths::is_link_to(path, target)),
            Action::Moved { from, file, .. } => {
                // On a disk that ignores case, the old spelling still leads to the moved entry.
                let is_source_gone = match paths::metadata(from)? {
                    Some(at_source) => paths::is_same_entry(metadata, &at_source),
                    None => true,
                };
                let has_same_size_and_time = *file == SizeAndTime::of(metadata);
                Ok(is_source_gone && has_same_size_and_time)
            }
            Action::ChangedMode { to, .. } => Ok(adom_os::mode_of(metadata) == Some(*to)),
            Action::Deleted { .. } | Action::DeletedFolder { .. } | Action::DeletedLink { .. } => {
                Ok(false)
            }
        }
    }

    /// Says whether what is at `path` is what was there before `action`.
    fn is_as_before(&self, path: &Path, action: &Action, metadata: &Metadata) -> Result<bool> {
        match action {
            // `is_as_after` has found that this is not a folder, so there is none to remove.
            Action::MadeFolder => Ok(true),
            // This deletion moves the file itself to the store. So a file that the store lacks was
            // never moved, or has been moved back.
            Action::Deleted { kept: Some(kept) } if kept.is_original => {
                Ok(!metadata.is_dir() && !self.store.has(kept))
            }
            Action::Replaced { kept: Some(kept), .. } | Action::Deleted { kept: Some(kept) } => {
                let could_match = is_file_of_size(metadata, kept.bytes) && self.store.has(kept);
                if !could_match {
                    return Ok(false);
                }
                let current_hash = hash_file(path)?;
                let kept_hash = Checksum::of(self.store.open(kept)?)?.sha256;
                Ok(current_hash == kept_hash)
            }
            Action::Appended { size, .. } => Ok(is_file_of_size(metadata, *size)),
            Action::Shortened { size, removed } if metadata.is_file() => {
                self.has_tail(path, *size, removed)
            }
            Action::DeletedFolder { .. } => Ok(metadata.is_dir()),
            Action::DeletedLink { target } => Ok(paths::is_link_to(path, target)),
            Action::ChangedMode { from, .. } => Ok(adom_os::mode_of(metadata) == Some(*from)),
            _ => Ok(false),
        }
    }

    /// Says whether what a file holds from `start` on is exactly the bytes of `tail`.
    fn has_tail(&self, path: &Path, start: u64, tail: &KeptFile) -> Result<bool> {
        let file = content::open_at(path, start)?;
        // Reading one byte more shows whether the file goes on after the tail.
        let actual = Checksum::of(file.take(tail.bytes + 1))?;
        let expected = Checksum::of(self.store.open(tail)?)?;
        Ok(actual == expected)
    }
}

/// Returns the status of a change at whose path there is nothing.
fn status_of_empty_path(action: &Action) -> Result<Status> {
    match action {
        Action::Deleted { .. } | Action::DeletedFolder { .. } | Action::DeletedLink { .. } => {
            Ok(Status::Applied)
        }
        Action::MadeFolder
        | Action::Created { .. }
        | Action::Restored { .. }
        | Action::MadeLink { .. } => Ok(Status::NotApplied),
        Action::Moved { from, .. } => match paths::metadata(from)? {
            Some(_) => Ok(Status::NotApplied),
            None => Ok(Status::Diverged),
        },
        _ => Ok(Status::Diverged),
    }
}

fn is_file_of_size(metadata: &Metadata, size: u64) -> bool {
    metadata.is_file() && metadata.len() == size
}

fn hash_file(path: &Path) -> Result<String> {
    let file = paths::open_file(path)?;
    Ok(Checksum::of(file)?.sha256)
}
