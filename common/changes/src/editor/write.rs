//! The operations that make or replace a file. Each first *stages* the new content in a temporary
//! file, the [`Draft`], and then *publishes* that by putting it at the path.

use std::path::Path;

use adom_protocol::Result;
use adom_transfer::{Attributes, Checksum};
use cap_fs_ext::MetadataExt;
use cap_std::fs::{File, Metadata};

use super::commit::{Editor, Phase};
use super::target::{Draft, Target, WriteOptions};
use crate::content::changed_meanwhile;
use crate::locks::PathLock;
use crate::paths::{self, FileId};

impl Editor<'_> {
    /// Makes or replaces a file with what `fill` writes, and makes the folders that it needs.
    pub fn write(
        &self,
        path: &Path,
        attributes: Attributes,
        fill: impl FnOnce(&mut File) -> Result<Checksum>,
    ) -> Result<Checksum> {
        let options = WriteOptions { attributes, ..WriteOptions::default() };
        self.write_with(path, options, fill, |_existing| Ok(()))
    }

    /// Does what [`Self::write`] does, unless `check_existing` refuses what is at the path once the
    /// new content is whole.
    pub(crate) fn write_with(
        &self,
        path: &Path,
        options: WriteOptions<'_>,
        fill: impl FnOnce(&mut File) -> Result<Checksum>,
        check_existing: impl FnOnce(Option<&Metadata>) -> Result<()>,
    ) -> Result<Checksum> {
        self.atomically(|| {
            let target = self.prepare_target(path)?;
            // Only the error matters here: the old file cannot be kept for an undo, and must not be
            // lost. Finding that out now avoids reading the new content in vain.
            if let Some(size) = target.initial_size {
                self.should_keep(path, size)?;
            }

            let mut fallback_folder = None;
            let draft = self.stage(&target, &mut fallback_folder, fill)?;
            let _lock = PathLock::acquire(&[path]);
            self.publish(&target, draft, options, check_existing)
        })
    }

    /// Replaces a file with what `fill` makes of it, unless something else changes it meanwhile.
    /// `fill` is given the old file, if there is one, and the new file.
    pub fn rewrite(
        &self,
        path: &Path,
        fill: impl FnOnce(Option<File>, &mut File) -> Result<Checksum>,
    ) -> Result<Checksum> {
        self.atomically(|| {
            let target = self.prepare_target(path)?;
            let _lock = PathLock::acquire(&[path]);
            let before = target.metadata()?;
            let old_file = match &before {
                Some(metadata) => Some(self.open_to_edit(&target, metadata)?),
                None => None,
            };

            let mut fallback_folder = None;
            let draft =
                self.stage(&target, &mut fallback_folder, |new_file| fill(old_file, new_file))?;
            self.publish(&target, draft, WriteOptions::default(), |existing| {
                check_same_version(existing, before.as_ref())
            })
        })
    }

    /// Makes a new file, at a target whose path the caller has locked.
    pub(super) fn create_locked(&self, target: &Target<'_>, content: &[u8]) -> Result<Checksum> {
        let mut fallback_folder = None;
        let draft =
            self.stage(target, &mut fallback_folder, |file| Ok(Checksum::copy(content, file)?))?;
        self.publish(target, draft, WriteOptions::default(), |existing| {
            let expected = None;
            check_same_version(existing, expected)
        })
    }

    /// Puts a draft at its target, whether or not a file is there.
    fn publish(
        &self,
        target: &Target<'_>,
        draft: Draft<'_>,
        mut options: WriteOptions<'_>,
        check_existing: impl FnOnce(Option<&Metadata>) -> Result<()>,
    ) -> Result<Checksum> {
        self.check_stopped()?;
        let checksum = draft.checksum.clone();
        let Some(existing) = target.metadata()? else {
            check_existing(None)?;
            self.create(target, draft, options)?;
            return Ok(checksum);
        };
        // This is checked again, since the path may have changed while the draft was written.
        self.check_replaceable(target.path, Some(&existing))?;

        // This call may have overwritten the file already, through another hard link. The same
        // content then needs no writing, and other content needs a file of its own.
        match self.hash_written_under_another_name(&existing) {
            Some(sha256) if sha256 == checksum.sha256 => return Ok(checksum),
            Some(_) => options.breaks_hard_link = true,
            None => check_existing(Some(&existing))?,
        }
        self.replace(target, draft, &existing, options)?;
        Ok(checksum)
    }

    /// Returns the hash of what this call has already written to the file through a hard link.
    fn hash_written_under_another_name(&self, metadata: &Metadata) -> Option<String> {
        let is_taking_back = self.phase.get() != Phase::Changing;
        let has_one_name = metadata.nlink() == 1;
        if is_taking_back || has_one_name {
            return None;
        }
        self.overwritten.borrow().get(&FileId::of(metadata)).cloned()
    }
}

/// Fails unless both are the same version of one file, or both are absent.
fn check_same_version(current: Option<&Metadata>, expected: Option<&Metadata>) -> Result<()> {
    if current.map(paths::identity) != expected.map(paths::identity) {
        return Err(changed_meanwhile());
    }
    Ok(())
}
