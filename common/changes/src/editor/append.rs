//! Adding to the end of a file in place, so that a program that is writing to it loses nothing.
//!
//! The bytes that are added or cut off are *kept*: a copy goes to the [`crate::Store`] for an undo.
//! A rollback keeps nothing.

use std::io::Write;
use std::path::Path;

use adom_protocol::Result;
use adom_transfer::Attributes;
use cap_std::fs::{File, Metadata};

use super::commit::Editor;
use crate::content::{self, WriteMode};
use crate::locks::PathLock;
use crate::{Action, KeptFile, paths};

impl Editor<'_> {
    /// Adds bytes to the end of a file, or makes the file, and returns its new size.
    ///
    /// `make_bytes` is given the file if there is one, so that it can see how its text is encoded.
    pub fn append(
        &self,
        path: &Path,
        make_bytes: impl FnOnce(Option<File>) -> Result<Vec<u8>>,
    ) -> Result<u64> {
        self.atomically(|| {
            let target = self.prepare_target(path)?;
            let _lock = PathLock::acquire(&[path]);
            let Some(metadata) = target.metadata()? else {
                let bytes = make_bytes(None)?;
                let checksum = self.create_locked(&target, &bytes)?;
                return Ok(checksum.size);
            };

            let file = self.open_to_edit(&target, &metadata)?;
            let bytes = make_bytes(Some(file))?;
            self.append_locked(path, &metadata, &bytes)
        })
    }

    /// Adds `bytes` to the file that `metadata` describes, whose path the caller has locked.
    /// Returns the file's new size.
    fn append_locked(&self, path: &Path, metadata: &Metadata, bytes: &[u8]) -> Result<u64> {
        self.check_stopped()?;
        let (folder, name) = paths::open_parent(path)?;
        let mut file = content::open_for_writing(&folder, name, metadata, WriteMode::Append)?;
        let added = kept_part(metadata, bytes.len() as u64);
        if !self.is_rolling_back() {
            self.store.put(&added, bytes)?;
        }

        let before = Metadata::from_file(&file)?;
        let size = before.len();
        let modified = Attributes::of(&before).modified;
        self.commit(path, Action::Appended { size, modified, added }, || {
            if let Err(cause) = file.write_all(bytes) {
                content::remove_partial_append(path, size, modified, bytes)?;
                return Err(cause.into());
            }
            Ok(Some(Metadata::from_file(&file)?))
        })?;
        Ok(file.metadata()?.len())
    }

    /// Undoes an append: cuts a file back to `size`, gives it the time `modified`, and keeps what
    /// was cut off.
    pub(super) fn shorten(&self, path: &Path, size: u64, modified: Option<i64>) -> Result<()> {
        let _lock = PathLock::acquire(&[path]);
        let metadata = self.writable_metadata(path)?;
        let removed_bytes = metadata.len().saturating_sub(size);
        let removed = kept_part(&metadata, removed_bytes);
        if !self.is_rolling_back() {
            let tail = content::open_at(path, size)?;
            self.store.put(&removed, tail)?;
        }

        self.commit(path, Action::Shortened { size, removed }, || {
            Ok(Some(content::truncate(path, size, modified)?))
        })
    }

    /// Puts back the bytes that [`Self::shorten`] cut off a file.
    pub(super) fn lengthen(&self, path: &Path, removed: &KeptFile) -> Result<()> {
        let bytes = self.store.read(removed)?;
        let _lock = PathLock::acquire(&[path]);
        let metadata = self.writable_metadata(path)?;
        self.append_locked(path, &metadata, &bytes)?;
        Ok(())
    }
}

/// Describes `byte_count` bytes of the file that has `metadata`, which are about to be kept.
fn kept_part(metadata: &Metadata, byte_count: u64) -> KeptFile {
    KeptFile { bytes: byte_count, ..KeptFile::new(metadata) }
}
