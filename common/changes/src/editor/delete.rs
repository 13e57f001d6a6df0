//! Deleting files, links and folders. A link is deleted itself, and never what it leads to.
//!
//! A deleted file is *kept* if there is room: it goes to the [`crate::Store`], from which an undo
//! can bring it back.

use std::io;
use std::path::Path;

use adom_os::OwnerAndAttributes;
use adom_protocol::{Code, Error, Result};
use cap_fs_ext::DirExt;
use cap_std::fs::Metadata;

use super::commit::Editor;
use crate::locks::PathLock;
use crate::paths::{self, about};
use crate::properties::folder_extras;
use crate::tree::{TreeEntry, list_contents};
use crate::{Action, KeptFile};

/// What a deletion reports to [`Editor::commit`] as the metadata of what is now at its path.
const NOTHING_LEFT: Option<Metadata> = None;

impl Editor<'_> {
    /// Deletes a file, a link or an empty folder.
    pub fn delete(&self, path: &Path) -> Result<()> {
        let _lock = PathLock::acquire(&[path]);
        self.delete_locked(path)
    }

    /// Deletes a file, a link, or a folder with all that is in it. Returns how many files, links
    /// and folders were deleted.
    pub fn delete_all(&self, path: &Path) -> Result<usize> {
        let metadata = self.writable_metadata(path).map_err(|error| about(path, error))?;
        let tree = self.list_writable_tree(path, metadata)?;
        self.atomically(|| {
            // In reverse order, a folder is emptied before it is deleted.
            for entry in tree.iter().rev() {
                let entry_path = entry.path_in(path);
                self.delete(&entry_path).map_err(|error| about(&entry_path, error))?;
            }
            Ok(tree.len())
        })
    }

    /// Does what [`Self::delete`] does, at a path that the caller has locked.
    pub(super) fn delete_locked(&self, path: &Path) -> Result<()> {
        self.check_stopped()?;
        let metadata = self.writable_metadata(path)?;
        if metadata.is_dir() {
            self.delete_folder(path, &metadata)
        } else if metadata.is_symlink() {
            self.delete_link(path)
        } else {
            self.delete_file(path, &metadata)
        }
    }

    fn delete_folder(&self, path: &Path, metadata: &Metadata) -> Result<()> {
        self.forget_cached_folder();
        let (parent, name) = paths::open_parent(path)?;
        let extras = folder_extras(&parent.open_dir_nofollow(name)?)?;
        let mode = adom_os::mode_of(metadata);

        let action = Action::DeletedFolder { mode, extras: Some(extras) };
        self.commit(path, action, || match parent.remove_dir(name) {
            Ok(()) => Ok(NOTHING_LEFT),
            Err(cause) if cause.kind() == io::ErrorKind::DirectoryNotEmpty => {
                Err(Error::new(Code::NOT_EMPTY, "The folder is not empty"))
            }
            Err(cause) => Err(cause.into()),
        })
    }

    fn delete_link(&self, path: &Path) -> Result<()> {
        let (folder, name) = paths::open_parent(path)?;
        let target = folder.read_link_contents(name)?;
        self.commit(path, Action::DeletedLink { target }, || {
            folder.remove_file_or_symlink(name)?;
            Ok(NOTHING_LEFT)
        })
    }

    fn delete_file(&self, path: &Path, metadata: &Metadata) -> Result<()> {
        let (folder, name) = paths::open_parent(path)?;
        let unlink = || {
            folder.remove_file(name)?;
            Ok(NOTHING_LEFT)
        };
        let should_keep = self.should_keep(path, metadata.len())?;
        if !should_keep {
            return self.commit(path, Action::Deleted { kept: None }, unlink);
        }

        // Moving the file to the store is instant, needs no room, and preserves its owner,
        // attributes and hard links.
        let original = KeptFile { is_original: true, ..KeptFile::new(metadata) };
        let moved = self.commit(path, Action::Deleted { kept: Some(original.clone()) }, || {
            let store_folder = self.store.open_folder()?;
            folder.rename(name, &store_folder, &original.name)?;
            Ok(NOTHING_LEFT)
        });
        if moved.is_ok() {
            return Ok(());
        }

        // A file can be moved only within one disk, so a store on another disk gets a copy.
        let copy = self.copy_to_store(path)?;
        self.commit(path, Action::Deleted { kept: Some(copy) }, unlink)
    }

    pub(super) fn copy_to_store(&self, path: &Path) -> Result<KeptFile> {
        let file = paths::open_file(path)?.into_std();
        let metadata = Metadata::from_file(&file)?;
        let kept = KeptFile::with_extras(&metadata, OwnerAndAttributes::of(&file)?);
        self.store.put(&kept, &file)?;
        Ok(kept)
    }

    /// Lists `root` and then all that is in it. It fails unless this call may change all of the
    /// contents.
    pub(super) fn list_writable_tree(
        &self,
        root: &Path,
        metadata: Metadata,
    ) -> Result<Vec<TreeEntry>> {
        let mut tree = if metadata.is_dir() {
            list_contents(root)?
        } else {
            Vec::new()
        };
        for entry in &tree {
            let path = entry.path_in(root);
            self.check_write(&path, Some(&entry.metadata))
                .map_err(|error| about(&path, error))?;
        }
        tree.insert(0, TreeEntry::root(metadata));
        Ok(tree)
    }
}
