//! Moving to another disk, so that the move is seen either whole or not at all.
//!
//! Everything is first copied under a temporary name. The source is then *set aside*, which gives
//! it a temporary name too. Then the copy takes its real name, and the source is removed.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use adom_log::LogError;
use adom_os::OwnerAndAttributes;
use adom_protocol::{Code, Error, Result};
use adom_transfer::{Attributes, disk, temporary_name};
use cap_fs_ext::MetadataExt;
use cap_std::fs::{Metadata, OpenOptions};

use super::commit::Editor;
use super::rename::Move;
use crate::paths::{self, about};
use crate::properties::{
    apply_best_effort, folder_extras, give_owner_access, set_folder_properties,
};
use crate::tree::{TreeEntry, list_contents, remove_temporary};
use crate::{Action, SizeAndTime};

/// The mode of a copy while it is being written.
const PRIVATE_FILE_MODE: u32 = 0o600;

impl Editor<'_> {
    pub(super) fn rename_across_disks(&self, planned: &Move<'_>) -> Result<()> {
        let Move { from, to, .. } = *planned;
        check_source_movable(planned)?;
        let copy_name = temporary_name();
        let copy_path = to.with_file_name(&copy_name);
        self.record_temporary(copy_path.clone())?;
        self.copy_tree(planned, &copy_path)?;
        check_source_unchanged(planned)?;

        // The file at `to` is gone already if a plain rename was tried first, and failed because
        // the paths are on different mounts.
        if planned.replaces_file && paths::metadata(to)?.is_some() {
            self.delete_locked(to).map_err(|error| about(to, error))?;
        }

        let (from_folder, from_name) = paths::open_parent(from)?;
        let (to_folder, to_name) = paths::open_parent(to)?;
        adom_os::names::check_new_name(to_name)?;
        let copy_metadata = to_folder.symlink_metadata(&copy_name)?;
        let aside_name = temporary_name();
        let action = Action::Moved {
            from: from.to_owned(),
            file: SizeAndTime::of(&copy_metadata),
            set_aside: Some(aside_name.clone()),
        };
        self.commit(to, action, || {
            from_folder.rename(from_name, &from_folder, &aside_name)?;
            if let Err(cause) = to_folder.rename(&copy_name, &to_folder, to_name) {
                from_folder.rename(&aside_name, &from_folder, from_name)?;
                return Err(cause.into());
            }
            // The move has happened, even if a disk error leaves some of the source behind.
            let aside_path = from.with_file_name(&aside_name);
            remove_temporary(&aside_path).or_warn("cannot remove the source of a move");
            Ok(Some(copy_metadata))
        })
    }

    /// Copies the source with its modes, times, owners, attributes and the hard links within it.
    fn copy_tree(&self, planned: &Move<'_>, copy_root: &Path) -> Result<()> {
        // The first copy of each file that has several names, by the source's inode.
        let mut first_copies: HashMap<u64, PathBuf> = HashMap::new();
        for entry in &planned.tree {
            self.check_stopped()?;
            let metadata = &entry.metadata;
            let source = entry.path_in(planned.from);
            let copy = entry.path_in(copy_root);
            let first_copy = first_copies.get(&metadata.ino());
            copy_entry(&source, metadata, &copy, first_copy)
                .map_err(|error| about(&entry.path_in(planned.to), error))?;
            if metadata.is_file() && metadata.nlink() > 1 {
                first_copies.entry(metadata.ino()).or_insert(copy);
            }
        }

        // The folders get their modes last, innermost first, since a mode may forbid writing.
        for entry in planned.tree.iter().rev().filter(|entry| entry.metadata.is_dir()) {
            let source = paths::open_folder(&entry.path_in(planned.from))?;
            let extras = folder_extras(&source)?;
            let copy = paths::open_folder(&entry.path_in(copy_root))?;
            set_folder_properties(&copy, adom_os::mode_of(&entry.metadata), Some(&extras))?;
        }
        Ok(())
    }
}

/// Copies one file or link, or a folder without its contents. `first_copy` is where the same file
/// has already been copied under another of its names.
fn copy_entry(
    source: &Path,
    metadata: &Metadata,
    copy: &Path,
    first_copy: Option<&PathBuf>,
) -> Result<()> {
    let (folder, name) = paths::open_parent(copy)?;
    adom_os::names::check_new_name(name)?;
    if metadata.is_dir() {
        folder.create_dir(name)?;
        let new_folder = paths::open_folder(copy)?;
        // `copy_tree` gives the folder its real mode, owner and attributes once it is full.
        return Ok(give_owner_access(&new_folder)?);
    }
    if metadata.is_symlink() {
        let target = paths::read_link(source)?;
        return Ok(adom_os::make_link(&folder, copy, &target)?);
    }
    if let Some(first_copy) = first_copy {
        let (first_folder, first_name) = paths::open_parent(first_copy)?;
        let linked = first_folder.hard_link(first_name, &folder, name);
        // A disk that has no hard links gets a second copy.
        if linked.is_ok() {
            return Ok(());
        }
    }

    let source_file = paths::open_file(source)?.into_std();
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    let copy_file = folder.open_with(name, &options)?.into_std();
    fill_copy(source_file, metadata, copy_file)
}

/// Gives a new file the content and the properties of `source`, and flushes it to the disk.
fn fill_copy(
    mut source: std::fs::File,
    metadata: &Metadata,
    mut copy: std::fs::File,
) -> Result<()> {
    adom_os::set_mode(&copy, PRIVATE_FILE_MODE)?;
    io::copy(&mut source, &mut copy)?;

    let Attributes { mode, modified } = Attributes::of(metadata);
    let time_only = Attributes { mode: None, modified };
    time_only.apply(&copy)?;
    apply_best_effort(&OwnerAndAttributes::of(&source)?, &copy, mode)?;
    // As with the other properties, a failure is ignored, because some disks have no access lists.
    adom_os::copy_access_list(&source, &copy).or_debug("cannot copy a file's access list");
    Ok(copy.sync_all()?)
}

/// Fails for a source that could not be copied, or could not be removed afterwards.
fn check_source_movable(planned: &Move<'_>) -> Result<()> {
    let (parent, _) = paths::open_parent(planned.from)?;
    adom_os::check_folder_writable(&parent).map_err(|cause| about(planned.from, cause.into()))?;

    for entry in &planned.tree {
        let path = entry.path_in(planned.from);
        if entry.metadata.is_dir() {
            let folder = paths::open_folder(&path)?;
            adom_os::check_folder_writable(&folder).map_err(|cause| about(&path, cause.into()))?;
        } else if !entry.metadata.is_file() && !entry.metadata.is_symlink() {
            let error = about(&path, disk::not_a_file(&entry.metadata));
            return Err(error.hint("It cannot go to another disk."));
        }
    }
    Ok(())
}

/// Fails if the source differs from what was copied, since removing it would lose the difference.
fn check_source_unchanged(planned: &Move<'_>) -> Result<()> {
    let mut current_tree = Vec::new();
    if let Some(metadata) = paths::metadata(planned.from)? {
        let is_folder = metadata.is_dir();
        current_tree.push(TreeEntry::root(metadata));
        if is_folder {
            current_tree.extend(list_contents(planned.from)?);
        }
    }

    let current = current_tree.iter().map(path_and_identity);
    let copied = planned.tree.iter().map(path_and_identity);
    if current.eq(copied) {
        return Ok(());
    }
    let error = Error::new(Code::FILE_CHANGED, "It changed while it was being copied; try again");
    Err(about(planned.from, error))
}

fn path_and_identity(entry: &TreeEntry) -> (&Path, String) {
    (&entry.relative_path, paths::identity(&entry.metadata))
}
