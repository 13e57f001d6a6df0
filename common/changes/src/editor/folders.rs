//! Making folders and links, and changing modes.
//!
//! A folder's *extras* are its owner and its extended attributes.

use std::fmt::Display;
use std::path::Path;

use adom_os::OwnerAndAttributes;
use adom_protocol::{Code, Error, Result};
use adom_transfer::disk;
use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use super::commit::{Editor, Phase};
use crate::properties::{folder_as_file, set_folder_properties};
use crate::{Action, paths};

/// The read, write and execute bits, without the set-user-id, set-group-id and sticky bits.
const PERMISSION_BITS: u32 = 0o777;

impl Editor<'_> {
    /// Makes a folder and those above it, and says whether it is new. Only a new one gets `mode`.
    pub fn make_folder(&self, path: &Path, mode: Option<u32>) -> Result<bool> {
        let extras = None;
        self.make_folder_with_extras(path, mode, extras)
    }

    /// Does what [`Self::make_folder`] does, and gives a new folder `extras` too.
    pub(super) fn make_folder_with_extras(
        &self,
        path: &Path,
        mode: Option<u32>,
        extras: Option<&OwnerAndAttributes>,
    ) -> Result<bool> {
        // If the path cannot be examined, making the folder reports the cause.
        let existing = paths::metadata(path).unwrap_or(None);
        self.check_write(path, existing.as_ref())?;
        match existing {
            Some(metadata) if metadata.is_dir() => return Ok(false),
            Some(_) => return Err(not_a_folder("It")),
            None => {}
        }

        self.atomically(|| {
            let (parent_path, _) = disk::split_name(path)?;
            let parent = self.open_or_make_folders(parent_path)?;
            self.make_one_folder(&parent, path, mode, extras)?;
            Ok(true)
        })
    }

    /// Opens a folder, and first makes each part of its path that is missing.
    pub(super) fn open_or_make_folders(&self, path: &Path) -> Result<Dir> {
        let (mut current_path, relative) = disk::split_root(path);
        let mut folder = disk::open_ambient(&current_path)?;
        for name in &relative {
            current_path.push(name);
            folder = match disk::metadata(&folder, name)? {
                None => {
                    let mode = None;
                    let extras = None;
                    self.make_one_folder(&folder, &current_path, mode, extras)?
                }
                Some(metadata) if metadata.is_dir() => folder.open_dir_nofollow(name)?,
                Some(_) => return Err(not_a_folder(name.display())),
            };
        }
        Ok(folder)
    }

    /// Makes and opens the folder at `path`, which is in `parent`.
    fn make_one_folder(
        &self,
        parent: &Dir,
        path: &Path,
        mode: Option<u32>,
        extras: Option<&OwnerAndAttributes>,
    ) -> Result<Dir> {
        let (_, name) = disk::split_name(path)?;
        adom_os::names::check_new_name(name)?;
        let result = self.commit(path, Action::MadeFolder, || {
            parent.create_dir(name)?;
            let folder = parent.open_dir_nofollow(name)?;
            if let Err(cause) = set_folder_properties(&folder, mode, extras) {
                parent.remove_dir(name)?;
                return Err(cause.into());
            }
            Ok(Some(folder.dir_metadata()?))
        });

        match result {
            Ok(()) => {
                self.made_folders.borrow_mut().insert(path.to_owned());
            }
            // Another call has just made it.
            Err(_) if parent.is_dir(name) => {}
            Err(error) => return Err(error),
        }
        Ok(parent.open_dir_nofollow(name)?)
    }

    /// Makes a symbolic link at a path where nothing is.
    pub fn make_link(&self, path: &Path, target: &Path) -> Result<()> {
        self.check_writable(path)?;
        // An undo or a rollback only puts a link back where it was, so the guard is not asked.
        if self.phase.get() == Phase::Changing {
            self.guard.check_link(path)?;
        }

        self.atomically(|| {
            let (parent, name) = disk::split_name(path)?;
            adom_os::names::check_new_name(name)?;
            let folder = self.open_or_make_folders(parent)?;
            self.commit(path, Action::MadeLink { target: target.to_owned() }, || {
                adom_os::make_link(&folder, path, target)?;
                Ok(disk::metadata(&folder, name)?)
            })
        })
    }

    /// Sets the permission bits of a file or a folder. On a disk that has none this does nothing.
    pub fn set_mode(&self, path: &Path, mode: u32) -> Result<()> {
        let before = self.writable_metadata(path)?;
        let Some(old_mode) = adom_os::mode_of(&before) else { return Ok(()) };
        let new_mode = mode & PERMISSION_BITS;
        if old_mode == new_mode {
            return Ok(());
        }

        let file = if before.is_dir() {
            folder_as_file(&paths::open_folder(path)?)?
        } else {
            paths::open_file(path)?.into_std()
        };
        let savepoint = self.savepoint();
        self.commit(path, Action::ChangedMode { from: old_mode, to: new_mode }, || {
            adom_os::set_mode(&file, new_mode)?;
            Ok(Some(Metadata::from_file(&file)?))
        })?;

        // Some disks accept a mode and ignore it, which leaves nothing to undo.
        let after = Metadata::from_file(&file)?;
        if adom_os::mode_of(&after) == Some(old_mode) {
            self.forget_since(savepoint)?;
        }
        Ok(())
    }
}

fn not_a_folder(subject: impl Display) -> Error {
    Error::new(Code::IO, format!("{subject} is a file or a link, not a folder"))
}
