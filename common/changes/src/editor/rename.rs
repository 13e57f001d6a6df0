//! Moving a file, a link or a whole folder.

use std::io;
use std::path::Path;

use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use adom_transfer::disk;
use cap_fs_ext::MetadataExt;

use super::commit::Editor;
use crate::locks::PathLock;
use crate::paths::{self, about};
use crate::tree::TreeEntry;
use crate::{Action, SizeAndTime};

/// A move that has been checked.
pub(super) struct Move<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
    /// The source itself, and then all that is in it.
    pub tree: Vec<TreeEntry>,
    /// Whether a file or link at `to` is to be deleted.
    pub replaces_file: bool,
}

/// What came of trying to move by a plain rename.
#[derive(PartialEq)]
enum RenameOutcome {
    Moved,
    /// The paths are on different mounts of one disk, and nothing has been moved.
    CrossesMounts,
}

impl Editor<'_> {
    /// Moves a file, a link or a folder. With `overwrite`, a file at `to` is deleted, and kept for
    /// an undo.
    pub fn rename(&self, from: &Path, to: &Path, overwrite: bool) -> Result<()> {
        self.atomically(|| {
            let _lock = PathLock::acquire(&[from, to]);
            self.forget_cached_folder();
            let planned = self.check_move(from, to, overwrite)?;

            let (to_parent, _) =
                disk::split_name(to).map_err(|_| Error::invalid("`to` is a root."))?;
            let to_folder = self
                .open_or_make_folders(to_parent)
                .map_err(|error| about(to, error))?;
            let (from_folder, _) = paths::open_parent(from)?;
            let from_disk = from_folder.dir_metadata()?.dev();
            let to_disk = to_folder.dir_metadata()?.dev();

            if from_disk == to_disk {
                let outcome = self
                    .rename_on_one_disk(&planned)
                    .map_err(|error| about(from, error))?;
                if outcome == RenameOutcome::Moved {
                    return Ok(());
                }
            }
            self.rename_across_disks(&planned)
        })
    }

    fn check_move<'a>(&self, from: &'a Path, to: &'a Path, overwrite: bool) -> Result<Move<'a>> {
        let source = self.writable_metadata(from).map_err(|error| about(from, error))?;
        if to.starts_with(from) {
            let from = path_text::to_text(from);
            return Err(Error::invalid(format!("{from} cannot be moved to or into itself.")));
        }

        self.check_writable(to).map_err(|error| about(to, error))?;
        let may_replace_file = overwrite && !source.is_dir();
        let replaces_file = match paths::metadata(to)? {
            None => false,
            // Only the name's case changes, on a disk that ignores case.
            Some(existing) if paths::is_same_entry(&source, &existing) => false,
            Some(existing) if may_replace_file && !existing.is_dir() => true,
            Some(_) => {
                let error = about(to, Error::new(Code::ALREADY_EXISTS, "It exists"));
                return Err(error.hint("`overwrite` replaces a file, and keeps it for undo."));
            }
        };

        // A file can be writable at its old path but protected at its new one, as when its folder
        // is renamed to `.vscode`. So each new path is checked too.
        let tree = self.list_writable_tree(from, source)?;
        for entry in &tree {
            let new_path = entry.path_in(to);
            let existing = None;
            self.check_write(&new_path, existing)
                .map_err(|error| about(&new_path, error))?;
            if entry.metadata.is_symlink() && !self.is_rolling_back() {
                self.guard
                    .check_link(&new_path)
                    .map_err(|error| about(&new_path, error))?;
            }
        }
        Ok(Move { from, to, tree, replaces_file })
    }

    fn rename_on_one_disk(&self, planned: &Move<'_>) -> Result<RenameOutcome> {
        let (from_folder, from_name) = paths::open_parent(planned.from)?;
        let (to_folder, to_name) = paths::open_parent(planned.to)?;
        adom_os::names::check_new_name(to_name)?;
        if planned.replaces_file {
            self.delete_locked(planned.to)?;
        }

        let metadata = from_folder.symlink_metadata(from_name)?;
        let action = Action::Moved {
            from: planned.from.to_owned(),
            file: SizeAndTime::of(&metadata),
            set_aside: None,
        };
        let mut crosses_mounts = false;
        let result = self.commit(planned.to, action, || {
            if let Err(cause) = from_folder.rename(from_name, &to_folder, to_name) {
                crosses_mounts = cause.kind() == io::ErrorKind::CrossesDevices;
                return Err(cause.into());
            }
            Ok(Some(metadata))
        });

        match result {
            Ok(()) => Ok(RenameOutcome::Moved),
            Err(_) if crosses_mounts => Ok(RenameOutcome::CrossesMounts),
            Err(error) => Err(error),
        }
    }
}
