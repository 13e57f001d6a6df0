//! The steps of writing a file: checking where it goes, staging its content beside that, and
//! creating it if it is new.
//!
//! To *stage* content is to write it to a temporary file, which is then a [`Draft`]. The *store* is
//! the folder in which old files are kept for an undo.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::rc::Rc;

use adom_os::OwnerAndAttributes;
use adom_protocol::{Code, Error, Result};
use adom_transfer::{Attributes, Checksum, Staged, disk};
use cap_std::fs::{Dir, File, Metadata};

use super::commit::{Editor, Phase};
use crate::properties::apply_best_effort;
use crate::{Action, paths};

/// What a file is to have besides its content. What is not given comes from the file it replaces.
#[derive(Clone, Copy, Default)]
pub(crate) struct WriteOptions<'a> {
    pub attributes: Attributes,
    /// The owner and extended attributes that the file had before the change that is being undone.
    pub restored_extras: Option<&'a OwnerAndAttributes>,
    /// Whether the file's other hard links must keep the old content.
    pub breaks_hard_link: bool,
}

/// Where a file is to go.
pub(super) struct Target<'a> {
    pub path: &'a Path,
    pub folder: Rc<Dir>,
    pub name: &'a OsStr,
    /// The size of the file that was there when the target was prepared.
    pub initial_size: Option<u64>,
}

impl Target<'_> {
    /// Returns the metadata of what is at the target at this moment.
    pub fn metadata(&self) -> io::Result<Option<Metadata>> {
        disk::metadata(&self.folder, self.name)
    }
}

/// New content that is whole, but is not yet at its target.
pub(super) struct Draft<'a> {
    pub staged: Staged<'a>,
    pub checksum: Checksum,
    /// Whether it is in the target's own folder, and so can be renamed into place.
    pub is_beside_target: bool,
}

impl Editor<'_> {
    /// Checks that a file may go at `path`, and opens or makes its folder.
    pub(super) fn prepare_target<'p>(&self, path: &'p Path) -> Result<Target<'p>> {
        let (parent, name) =
            disk::split_name(path).map_err(|_| Error::invalid("It is not a file's path"))?;
        let existing_folder = self.open_and_cache_folder(parent);
        let existing_file = match &existing_folder {
            // If the file cannot be examined, a later step reports that, after the guard's check.
            Some(folder) => disk::metadata(folder, name).unwrap_or(None),
            None => None,
        };
        self.check_replaceable(path, existing_file.as_ref())?;

        let folder = match existing_folder {
            Some(folder) => folder,
            None => Rc::new(self.open_or_make_folders(parent)?),
        };
        let initial_size = existing_file.map(|metadata| metadata.len());
        Ok(Target { path, folder, name, initial_size })
    }

    /// Returns what is at `path`. This is faster than [`paths::metadata`] for a run of files that
    /// are in one folder.
    pub(crate) fn metadata_via_cached_folder(&self, path: &Path) -> Result<Option<Metadata>> {
        let (parent, name) = disk::split_name(path)?;
        let Some(folder) = self.open_and_cache_folder(parent) else { return Ok(None) };
        Ok(disk::metadata(&folder, name)?)
    }

    /// Opens a folder if it can, and keeps it open for the next file.
    fn open_and_cache_folder(&self, path: &Path) -> Option<Rc<Dir>> {
        let folder = match self.cached_folder.take() {
            Some((cached_path, folder)) if cached_path == path => folder,
            _ => Rc::new(paths::open_folder(path).ok()?),
        };
        self.cached_folder.set(Some((path.to_owned(), folder.clone())));
        Some(folder)
    }

    /// Opens a file that is about to be edited, for reading. A read-only one is refused.
    pub(super) fn open_to_edit(&self, target: &Target<'_>, metadata: &Metadata) -> Result<File> {
        if metadata.permissions().readonly() {
            return Err(Error::new(Code::PERMISSION_DENIED, "It is read-only"));
        }
        let (file, opened) = disk::open_file(&target.folder, target.name)?;
        // The guard judges the file that was really opened, which may have been swapped in since.
        self.check_write(target.path, Some(&opened))?;
        Ok(file)
    }

    /// Refuses a path that this call may not write, or that holds anything but a regular file.
    pub(super) fn check_replaceable(&self, path: &Path, existing: Option<&Metadata>) -> Result<()> {
        self.check_write(path, existing)?;
        match existing {
            Some(metadata) if !metadata.is_file() => Err(disk::not_a_file(metadata)),
            _ => Ok(()),
        }
    }

    /// Stages the content that `fill` writes.
    ///
    /// A file may be writable in a folder that is not. The draft then goes in the store's folder,
    /// which `fallback_folder` holds open for as long as the draft lives.
    pub(super) fn stage<'d>(
        &self,
        target: &'d Target<'_>,
        fallback_folder: &'d mut Option<Dir>,
        fill: impl FnOnce(&mut File) -> Result<Checksum>,
    ) -> Result<Draft<'d>> {
        let beside_target = Staged::with_name_hook(&target.folder, |name| {
            self.record_temporary(target.path.with_file_name(name))
        });
        let is_beside_target = beside_target.is_ok();
        let mut staged = match beside_target {
            Ok(staged) => staged,
            Err(error) => {
                let is_folder_read_only = error.code == Code::PERMISSION_DENIED;
                // A read-only folder takes no new file, but a file in it can be overwritten.
                let can_overwrite = is_folder_read_only && target.folder.is_file(target.name);
                if !can_overwrite {
                    return Err(error);
                }
                let store_folder = fallback_folder.insert(self.store.open_folder()?);
                Staged::new(store_folder)?
            }
        };

        let checksum = fill(staged.file())?;
        // An undo or a rollback only puts back content that was there before.
        if self.phase.get() == Phase::Changing {
            self.guard.check_content(target.path, staged.file())?;
        }
        Ok(Draft { staged, checksum, is_beside_target })
    }

    /// Gives a draft its properties and its name, at a target where nothing is.
    pub(super) fn create(
        &self,
        target: &Target<'_>,
        mut draft: Draft<'_>,
        options: WriteOptions<'_>,
    ) -> Result<()> {
        let file = draft.staged.std_file()?;
        options.attributes.apply(&file)?;
        if let Some(extras) = options.restored_extras {
            apply_best_effort(extras, &file, options.attributes.mode)?;
        }

        let metadata = draft.staged.file().metadata()?;
        let action = Action::Created { sha256: draft.checksum.sha256 };
        self.commit(target.path, action, || {
            draft.staged.publish(target.name)?;
            Ok(Some(metadata))
        })
    }
}
