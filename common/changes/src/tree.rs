//! Listing and removing a whole folder, without recording that.

use std::path::{Path, PathBuf};

use adom_protocol::Result;
use adom_transfer::walk::{Next, Walk};
use adom_transfer::{disk, path_under};
use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use crate::paths;
use crate::properties::give_owner_access;

/// A file, link or folder in a tree.
pub struct TreeEntry {
    /// Its path from the tree's root. The root's own is empty.
    pub relative_path: PathBuf,
    pub metadata: Metadata,
}

impl TreeEntry {
    pub fn root(metadata: Metadata) -> Self {
        Self { relative_path: PathBuf::new(), metadata }
    }

    /// Returns the path that this entry has in a tree at `root`.
    pub fn path_in(&self, root: &Path) -> PathBuf {
        // Joining an empty path would add a separator.
        if self.relative_path.as_os_str().is_empty() {
            return root.to_owned();
        }
        root.join(&self.relative_path)
    }
}

/// Lists all that is in a folder, with each subfolder before what is in it.
pub fn list_contents(path: &Path) -> Result<Vec<TreeEntry>> {
    let folder = paths::open_folder(path)?;
    let mut entries = Vec::new();
    let left_out = Walk::everything().with_every_kind().run(&folder, &mut |entry| {
        let no_root = Path::new("");
        let relative_path = path_under(no_root, entry.name);
        entries.push(TreeEntry { relative_path, metadata: entry.metadata.clone() });
        Ok(Next::Continue)
    })?;
    match left_out.errors.first() {
        Some(error) => Err(paths::about(path, error)),
        None => Ok(entries),
    }
}

/// Removes one of an editor's own temporary files or folders, if it is there, without keeping it.
pub fn remove_temporary(path: &Path) -> Result<()> {
    let Some(metadata) = paths::metadata(path)? else { return Ok(()) };
    let (parent, name) = paths::open_parent(path)?;
    if !metadata.is_dir() {
        return Ok(parent.remove_file_or_symlink(name)?);
    }

    // A read-only folder cannot be emptied, so every folder is first made writable.
    let root = Path::new(name);
    for entry in list_contents(path)? {
        if entry.metadata.is_dir() {
            make_writable(&parent, &entry.path_in(root))?;
        }
    }
    make_writable(&parent, root)?;
    Ok(parent.remove_dir_all(name)?)
}

fn make_writable(base: &Dir, relative_path: &Path) -> Result<()> {
    let folder = disk::descend(base, relative_path)?;
    Ok(give_owner_access(&folder)?)
}
