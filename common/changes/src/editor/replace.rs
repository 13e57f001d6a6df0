//! Putting a [`Draft`], which is new content in a temporary file, in the place of an existing file.
//!
//! Normally the new file is given the old one's *extras*, which are its owner, group and extended
//! attributes, and takes its place in one step. But a new file cannot stand in for one that has
//! hard links, that a program is writing to, or whose owner cannot be reproduced. Such a file is
//! overwritten in place.
//!
//! To *keep* a file is to put it in the [`crate::Store`], from which an undo can bring it back.

use std::fs::File;
use std::io;

use adom_log::LogError;
use adom_os::OwnerAndAttributes;
use adom_protocol::Result;
use adom_transfer::{Attributes, disk};
use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use super::commit::Editor;
use super::target::{Draft, Target, WriteOptions};
use crate::content::{WriteMode, changed_meanwhile, copy_over, open_for_writing};
use crate::paths::{self, FileId};
use crate::properties::apply_best_effort;
use crate::{Action, KeptFile};

/// The file that a draft is about to displace.
struct OldFile {
    file: File,
    metadata: Metadata,
    /// The description of its copy in the store, or `None` if it is not to be kept.
    kept: Option<KeptFile>,
}

impl OldFile {
    /// Fails if the file has been written since it was opened. Copying it to the store and flushing
    /// take long enough for another program to write, so this is checked at the last moment.
    fn check_unchanged(&self, target: &Target<'_>) -> Result<()> {
        match target.metadata()? {
            Some(current) if paths::identity(&current) == paths::identity(&self.metadata) => Ok(()),
            _ => Err(changed_meanwhile()),
        }
    }
}

/// What the file is to have besides its content, once it has been replaced.
struct NewProperties {
    extras: OwnerAndAttributes,
    mode: Option<u32>,
    modified: Option<i64>,
}

impl NewProperties {
    fn set_time(&self, file: &File) -> io::Result<()> {
        Attributes { mode: None, modified: self.modified }.apply(file)
    }

    /// Gives a file that was overwritten in place as much of this as the user is allowed to.
    fn apply_in_place(&self, file: &File) -> io::Result<()> {
        apply_best_effort(&self.extras, file, self.mode)?;
        match self.set_time(file) {
            // Only its owner may set a file's time.
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            result => result,
        }
    }
}

impl Editor<'_> {
    /// Replaces the file that `existing` describes, in whichever way preserves most of its
    /// properties.
    pub(super) fn replace(
        &self,
        target: &Target<'_>,
        draft: Draft<'_>,
        existing: &Metadata,
        options: WriteOptions<'_>,
    ) -> Result<()> {
        let (old, old_extras) = self.open_old_file(target, existing)?;
        let properties = NewProperties {
            // An undo brings back the earlier extras. New content gets the old file's, less the
            // privileges that were given to the old content.
            extras: match options.restored_extras {
                Some(restored) => old_extras.restoring(restored),
                None => old_extras.without_privileges(),
            },
            mode: options.attributes.mode.or(adom_os::mode_of(&old.metadata)),
            modified: options.attributes.modified,
        };

        // Giving the draft the old file's properties shows whether it can stand in for that file.
        let new_file = draft.staged.std_file()?;
        properties.set_time(&new_file)?;
        let has_access_list = adom_os::copy_access_list(&old.file, &new_file).is_ok();
        let has_extras = properties.extras.apply(&new_file, properties.mode).is_ok();

        let has_hard_links = old.metadata.nlink() > 1;
        // The guard decides what this call may do. Not every guard insists that hard links and
        // extras survive.
        let must_stay_same_file = self.guard.preserves_file_identity();
        // The file's other names are left with the old content if the caller asks for that, or if
        // the guard lets a new file take the old one's place.
        let may_break_links = options.breaks_hard_link || !must_stay_same_file;
        if has_hard_links && may_break_links && draft.is_beside_target {
            // Deleting puts the old file itself in the store, so that an undo restores its hard
            // links.
            drop(old);
            self.delete_locked(target.path)?;
            return self.create(target, draft, WriteOptions::default());
        }

        let is_equivalent = has_access_list && has_extras && !has_hard_links;
        let can_stand_in = is_equivalent || !must_stay_same_file;
        let can_rename = draft.is_beside_target && can_stand_in;
        // After a rename, a program that is writing to the old file would go on writing there.
        if can_rename && !adom_os::has_writer(&old.file) {
            return self.replace_by_renaming(target, draft, old);
        }
        self.overwrite_in_place(target, draft, old, &properties)
    }

    /// Opens the file that `expected` describes, and reads its owner and extended attributes.
    fn open_old_file(
        &self,
        target: &Target<'_>,
        expected: &Metadata,
    ) -> Result<(OldFile, OwnerAndAttributes)> {
        let (file, metadata) = disk::open_file(&target.folder, target.name)?;
        if paths::identity(&metadata) != paths::identity(expected) {
            return Err(changed_meanwhile());
        }

        let file = file.into_std();
        let extras = OwnerAndAttributes::of(&file)?;
        let should_keep = self.should_keep(target.path, metadata.len())?;
        let kept = if should_keep {
            Some(KeptFile::with_extras(&metadata, extras.clone()))
        } else {
            None
        };
        Ok((OldFile { file, metadata, kept }, extras))
    }

    fn replace_by_renaming(
        &self,
        target: &Target<'_>,
        mut draft: Draft<'_>,
        old: OldFile,
    ) -> Result<()> {
        // The new file must survive a power cut, as the old one would have.
        draft.staged.file().sync_all()?;
        let new_metadata = draft.staged.file().metadata()?;
        let temporary_name = draft
            .staged
            .name_temporarily(|name| self.record_temporary(target.path.with_file_name(name)))?;

        let sha256 = draft.checksum.sha256;
        let action = Action::Replaced { sha256, kept: old.kept.clone(), in_place: false };
        self.commit(target.path, action, || {
            old.check_unchanged(target)?;
            if let Some(kept) = &old.kept {
                let is_exchanged = self.try_exchange(target, &temporary_name, kept)?;
                if is_exchanged {
                    return Ok(Some(new_metadata));
                }
                // Copying takes time, so the old file is checked again after it.
                self.store.put(kept, &old.file)?;
                old.check_unchanged(target)?;
            }
            drop(old);
            draft.staged.publish(target.name)?;
            Ok(Some(new_metadata))
        })
    }

    /// Moves the draft into the store and swaps it with the old file, so that neither is copied.
    ///
    /// It returns false, and has changed nothing, where the store is on another disk or the disk
    /// cannot swap files.
    fn try_exchange(
        &self,
        target: &Target<'_>,
        temporary_name: &str,
        kept: &KeptFile,
    ) -> Result<bool> {
        let store = self.store.open_folder()?;
        let moved = target.folder.rename(temporary_name, &store, &kept.name);
        if moved.is_err() {
            return Ok(false);
        }

        let exchanged = adom_os::exchange(&store, kept.name.as_ref(), &target.folder, target.name);
        if exchanged.is_err() {
            store.rename(&kept.name, &target.folder, temporary_name)?;
            return Ok(false);
        }
        Ok(true)
    }

    fn overwrite_in_place(
        &self,
        target: &Target<'_>,
        draft: Draft<'_>,
        old: OldFile,
        properties: &NewProperties,
    ) -> Result<()> {
        let file =
            open_for_writing(&target.folder, target.name, &old.metadata, WriteMode::Overwrite)?;
        if let Some(kept) = &old.kept {
            let backup = self.store.put(kept, &old.file)?;
            backup.sync_all()?;
        }

        let sha256 = draft.checksum.sha256;
        let action =
            Action::Replaced { sha256: sha256.clone(), kept: old.kept.clone(), in_place: true };
        let new_content = draft.staged.std_file()?;
        // If a failure leaves the file damaged, the change is committed all the same and the error
        // is returned afterwards. Dropping the record would drop the only copy of the old content.
        let mut unrepaired_error = None;
        self.commit(target.path, action, || {
            if old.kept.is_some() {
                // After a power cut, recovery needs this record to find the backup.
                self.log().sync()?;
            }
            old.check_unchanged(target)?;
            if let Err(error) = overwrite(&file, &new_content, properties) {
                let is_repaired = self.try_repair(&file, old.kept.as_ref());
                if is_repaired {
                    return Err(error);
                }
                unrepaired_error = Some(error);
            }
            Ok(Metadata::from_file(&file).or_warn("cannot examine an overwritten file"))
        })?;

        if let Some(error) = unrepaired_error {
            return Err(error);
        }
        self.overwritten
            .borrow_mut()
            .insert(FileId::of(&old.metadata), sha256);
        Ok(())
    }

    /// Repairs a file after a failed overwrite, and says whether that could be done.
    fn try_repair(&self, file: &File, kept: Option<&KeptFile>) -> bool {
        let Some(kept) = kept else { return false };
        self.repair(file, kept)
            .or_warn("cannot repair a half-overwritten file")
            .is_some()
    }

    /// Gives a file that was left half overwritten its old content, attributes, mode and time.
    pub(super) fn repair(&self, file: &File, kept: &KeptFile) -> Result<()> {
        copy_over(&self.store.open(kept)?, file)?;

        // The content is what matters, and only the file's owner may set the rest.
        let current_extras =
            OwnerAndAttributes::of(file).or_debug("cannot read a repaired file's attributes");
        if let Some(current_extras) = current_extras
            && let Some(old_extras) = &kept.extras
        {
            let extras = current_extras.restoring(old_extras);
            extras
                .apply(file, kept.attributes.mode)
                .or_debug("cannot restore a file's attributes");
        }
        kept.attributes
            .apply(file)
            .or_debug("cannot restore a file's mode and time");
        Ok(())
    }
}

fn overwrite(file: &File, new_content: &File, properties: &NewProperties) -> Result<()> {
    copy_over(new_content, file)?;
    properties.apply_in_place(file)?;
    Ok(())
}
