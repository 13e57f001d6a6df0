//! Making folders and links, and changing modes.

use std::io;
use std::path::Path;

use adom_os::OwnerAndAttributes;
use adom_protocol::{Code, Error, Result};
use adom_transfer::disk;
use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use crate::editor::Purpose;
use crate::write::apply_what_fits;
use crate::{Action, Editor, place};

impl Editor<'_> {
    /// Makes a folder and those above it, and says whether it is new. Only a new one is given `mode`.
    pub fn make_folder(&self, path: &Path, mode: Option<u32>) -> Result<bool> {
        self.make_folder_with(path, mode, None)
    }

    /// Does what [`Self::make_folder`] does, and gives a new folder `extras` too.
    pub(crate) fn make_folder_with(
        &self,
        path: &Path,
        mode: Option<u32>,
        extras: Option<&OwnerAndAttributes>,
    ) -> Result<bool> {
        let found = place::look(path).ok().flatten();
        self.check_write(path, found.as_ref())?;
        match found {
            Some(found) if found.is_dir() => return Ok(false),
            Some(_) => return Err(not_a_folder("It")),
            None => {}
        }
        self.atomically(|| {
            let (parent, _) = place::split(path)?;
            let parent = self.make_folders(parent)?;
            self.make_one_folder(&parent, path, mode, extras)?;
            Ok(true)
        })
    }

    /// Opens a folder, and first makes whatever is missing on the way to it.
    pub(crate) fn make_folders(&self, path: &Path) -> Result<Dir> {
        let (mut folder, mut so_far, way) = disk::split_root(path)?;
        for step in &way {
            so_far.push(step);
            folder = match disk::look(&folder, step)? {
                None => self.make_one_folder(&folder, &so_far, None, None)?,
                Some(found) if found.is_dir() => folder.open_dir_nofollow(step)?,
                Some(_) => return Err(not_a_folder(step.display())),
            };
        }
        Ok(folder)
    }

    fn make_one_folder(
        &self,
        parent: &Dir,
        path: &Path,
        mode: Option<u32>,
        extras: Option<&OwnerAndAttributes>,
    ) -> Result<Dir> {
        let (_, name) = place::split(path)?;
        adom_os::names::check_new_name(name)?;
        let made = self.commit(path, Action::MadeFolder, || {
            parent.create_dir(name)?;
            let folder = parent.open_dir_nofollow(name)?;
            if let Err(cause) = give_properties(&folder, mode, extras) {
                parent.remove_dir(name)?;
                return Err(cause.into());
            }
            Ok(Some(folder.dir_metadata()?))
        });
        match made {
            Ok(()) => self.made_folders.borrow_mut().insert(path.to_owned()),
            // Another call has just made it.
            Err(_) if parent.is_dir(name) => false,
            Err(error) => return Err(error),
        };
        Ok(parent.open_dir_nofollow(name)?)
    }

    /// Makes a symbolic link, where nothing is.
    pub fn make_link(&self, path: &Path, target: &Path) -> Result<()> {
        self.check_writable(path)?;
        // An undo only puts a link back where it was.
        if self.purpose.get() == Purpose::Changing {
            self.guard.check_link(path)?;
        }
        self.atomically(|| {
            let (parent, name) = place::split(path)?;
            adom_os::names::check_new_name(name)?;
            let folder = self.make_folders(parent)?;
            self.commit(path, Action::MadeLink { target: target.to_owned() }, || {
                adom_os::make_link(&folder, path, target)?;
                Ok(disk::look(&folder, name)?)
            })
        })
    }

    /// Sets the permission bits of a file or a folder. On a disk that has none this does nothing.
    pub fn set_mode(&self, path: &Path, mode: u32) -> Result<()> {
        let found = self.present(path)?;
        let Some(old_mode) = adom_os::mode_of(&found) else { return Ok(()) };
        let mode = mode & 0o777;
        if old_mode == mode {
            return Ok(());
        }
        let file = if found.is_dir() {
            as_file(&place::folder_at(path)?)?
        } else {
            place::open_file(path)?.into_std()
        };
        let savepoint = self.savepoint();
        self.commit(path, Action::ChangedMode { from: old_mode, to: mode }, || {
            adom_os::set_mode(&file, mode)?;
            Ok(Some(Metadata::from_file(&file)?))
        })?;
        if adom_os::mode_of(&Metadata::from_file(&file)?) == Some(old_mode) {
            self.forget_since(savepoint)?;
        }
        Ok(())
    }
}

/// Gives a handle through which a folder's mode and attributes can be reached.
pub(crate) fn as_file(folder: &Dir) -> io::Result<std::fs::File> {
    if cfg!(windows) {
        return Ok(folder.try_clone()?.into_std_file());
    }
    Ok(folder.open(".")?.into_std())
}

pub(crate) fn give_properties(
    folder: &Dir,
    mode: Option<u32>,
    extras: Option<&OwnerAndAttributes>,
) -> io::Result<()> {
    match (extras, mode) {
        (Some(extras), mode) => apply_what_fits(extras, &as_file(folder)?, mode),
        (None, Some(mode)) => adom_os::set_mode(&as_file(folder)?, mode),
        (None, None) => Ok(()),
    }
}

fn not_a_folder(subject: impl std::fmt::Display) -> Error {
    Error::new(Code::IO, format!("{subject} is a file or a link, not a folder"))
}
