//! Deleting. It acts on a link itself, never on what the link leads to.

use std::io;
use std::path::{Path, PathBuf};

use adom_os::OwnerAndAttributes;
use adom_protocol::{Error, Result};
use adom_transfer::walk::{Next, Walk};
use adom_transfer::{disk, path_under};
use cap_fs_ext::DirExt;
use cap_std::fs::Metadata;

use crate::folders::as_file;
use crate::locks::PathLock;
use crate::{Action, Editor, Kept, NOT_EMPTY, Store, place};

/// Something inside a folder.
pub(crate) struct Inner {
    /// Its path from that folder.
    pub way: PathBuf,
    pub metadata: Metadata,
}

impl Editor<'_> {
    /// Deletes a file, a link or an empty folder.
    pub fn delete(&self, path: &Path) -> Result<()> {
        let _lock = PathLock::take(&[path]);
        self.delete_locked(path)
    }

    /// Deletes a file, a link, or a folder with all that is in it, and says how many things that was.
    pub fn delete_all(&self, path: &Path) -> Result<usize> {
        let found = self.present(path).map_err(|error| place::about(path, error))?;
        let inside = if found.is_dir() {
            self.writable_contents(path)?
        } else {
            Vec::new()
        };
        self.atomically(|| {
            let inner_paths = inside.iter().rev().map(|inner| path.join(&inner.way));
            for doomed in inner_paths.chain([path.to_owned()]) {
                self.delete(&doomed).map_err(|error| place::about(&doomed, error))?;
            }
            Ok(inside.len() + 1)
        })
    }

    pub(crate) fn delete_locked(&self, path: &Path) -> Result<()> {
        self.check_stopped()?;
        let found = self.present(path)?;
        if found.is_dir() {
            return self.delete_folder(path, &found);
        }
        let (folder, name) = place::parent_of(path)?;
        if found.is_symlink() {
            let target = folder.read_link_contents(name)?;
            return self.commit(path, Action::DeletedLink { target }, || {
                folder.remove_file_or_symlink(name)?;
                Ok(None)
            });
        }
        let unlink = || {
            folder.remove_file(name)?;
            Ok(None)
        };
        if !self.should_keep(path, found.len())? {
            return self.commit(path, Action::Deleted { kept: None }, unlink);
        }

        // Moving it to the store is instant, needs no room, and keeps all that it is. That works only on one disk.
        let original = Kept { is_original: true, ..Store::describe(&found, None) };
        let moved = self.commit(path, Action::Deleted { kept: Some(original.clone()) }, || {
            folder.rename(name, &self.store.folder()?, &original.name)?;
            Ok(None)
        });
        if moved.is_ok() {
            return Ok(());
        }
        let copy = self.keep_copy(path)?;
        self.commit(path, Action::Deleted { kept: Some(copy) }, unlink)
    }

    /// Copies a file to the store.
    pub(crate) fn keep_copy(&self, path: &Path) -> Result<Kept> {
        let file = place::open_file(path)?.into_std();
        let kept =
            Store::describe(&Metadata::from_file(&file)?, Some(OwnerAndAttributes::of(&file)?));
        self.store.put(&kept, &file)?;
        Ok(kept)
    }

    fn delete_folder(&self, path: &Path, found: &Metadata) -> Result<()> {
        self.last_folder.take();
        let (parent, name) = place::parent_of(path)?;
        let extras = OwnerAndAttributes::of(&as_file(&parent.open_dir_nofollow(name)?)?)?;
        let action = Action::DeletedFolder { mode: adom_os::mode_of(found), extras: Some(extras) };
        self.commit(path, action, || match parent.remove_dir(name) {
            Ok(()) => Ok(None),
            Err(cause) if cause.kind() == io::ErrorKind::DirectoryNotEmpty => {
                Err(Error::new(NOT_EMPTY, "The folder is not empty"))
            }
            Err(cause) => Err(cause.into()),
        })
    }

    /// Lists all that is in a folder, provided that this call may change every bit of it.
    pub(crate) fn writable_contents(&self, path: &Path) -> Result<Vec<Inner>> {
        let inside = contents(path)?;
        for inner in &inside {
            let inner_path = path.join(&inner.way);
            self.check_write(&inner_path, Some(&inner.metadata))
                .map_err(|error| place::about(&inner_path, error))?;
        }
        Ok(inside)
    }
}

/// Lists all that is in a folder, with each folder before what is in it.
pub(crate) fn contents(path: &Path) -> Result<Vec<Inner>> {
    let mut inside = Vec::new();
    let left_out =
        Walk::everything()
            .with_every_kind()
            .run(&place::folder_at(path)?, &mut |entry| {
                inside.push(Inner {
                    way: path_under(Path::new(""), entry.name),
                    metadata: entry.metadata.clone(),
                });
                Ok(Next::Continue)
            })?;
    match left_out.errors.first() {
        Some(error) => Err(place::about(path, error)),
        None => Ok(inside),
    }
}

/// Removes a temporary file or folder of an editor's own, if it is there, without keeping it.
pub(crate) fn remove_unfinished(path: &Path) -> Result<()> {
    let Some(found) = place::look(path)? else { return Ok(()) };
    let (parent, name) = place::parent_of(path)?;
    if !found.is_dir() {
        return Ok(parent.remove_file_or_symlink(name)?);
    }
    // The copy of a read-only folder is read-only too.
    let inner_folders = contents(path)?.into_iter().filter(|inner| inner.metadata.is_dir());
    for way in inner_folders.map(|inner| inner.way).chain([PathBuf::new()]) {
        let folder = disk::descend(&parent, &Path::new(name).join(way))?;
        adom_os::set_mode(&as_file(&folder)?, 0o700)?;
    }
    Ok(parent.remove_dir_all(name)?)
}
