//! Moving a file, a link or a whole folder.
//!
//! Between disks, everything is first copied under a temporary name. The source is then set aside and the copy takes
//! its real name, so the move is seen either not at all or whole.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use adom_os::{OwnerAndAttributes, path_text};
use adom_protocol::{Code, Error, Result};
use adom_transfer::{Attributes, disk, temporary_name};
use cap_fs_ext::MetadataExt;
use cap_std::fs::{Metadata, OpenOptions};

use crate::folders::{as_file, give_properties};
use crate::locks::PathLock;
use crate::place::{self, about};
use crate::removal::{Inner, contents, remove_unfinished};
use crate::write::apply_what_fits;
use crate::{ALREADY_EXISTS, Action, Editor};

/// A move that has been checked.
struct Move<'a> {
    from: &'a Path,
    to: &'a Path,
    /// The thing itself, with an empty way, and then all that is in it.
    parts: Vec<Inner>,
    /// A file or link at `to` is to be deleted.
    displaces: bool,
}

impl Editor<'_> {
    /// Moves a file, a link or a whole folder. With `overwrite`, a file at `to` is deleted and kept.
    pub fn rename(&self, from: &Path, to: &Path, overwrite: bool) -> Result<()> {
        self.atomically(|| {
            let _lock = PathLock::take(&[from, to]);
            self.last_folder.take();
            let planned = self.check_move(from, to, overwrite)?;
            let (to_parent, _) = place::split(to).map_err(|_| Error::invalid("`to` is a root."))?;
            let destination = self.make_folders(to_parent).map_err(|error| about(to, error))?;
            let (source, _) = place::parent_of(from)?;
            if source.dir_metadata()?.dev() == destination.dir_metadata()?.dev() {
                let is_moved =
                    self.move_on_one_disk(&planned).map_err(|error| about(from, error))?;
                if is_moved {
                    return Ok(());
                }
            }
            self.move_between_disks(&planned)
        })
    }

    fn check_move<'a>(&self, from: &'a Path, to: &'a Path, overwrite: bool) -> Result<Move<'a>> {
        let found = self.present(from).map_err(|error| about(from, error))?;
        if to.starts_with(from) {
            return Err(Error::invalid(format!(
                "{} cannot be moved to or into itself.",
                path_text::to_text(from)
            )));
        }
        self.check_writable(to).map_err(|error| about(to, error))?;
        let displaces = match place::look(to)? {
            None => false,
            Some(there) if is_other_spelling(&found, &there) => false,
            Some(there) if overwrite && !there.is_dir() && !found.is_dir() => true,
            Some(_) => {
                let exists = about(to, Error::new(ALREADY_EXISTS, "It exists"));
                return Err(exists.hint("`overwrite` replaces a file, and keeps it for undo."));
            }
        };

        let inside = if found.is_dir() {
            self.writable_contents(from)?
        } else {
            Vec::new()
        };
        let mut parts = vec![Inner { way: PathBuf::new(), metadata: found }];
        parts.extend(inside);
        // What is harmless where it is may not be where it is going: a folder can become `.vscode`.
        for part in &parts {
            let new_path = joined(to, &part.way);
            self.check_write(&new_path, None)
                .map_err(|error| about(&new_path, error))?;
            if part.metadata.is_symlink() && !self.is_rolling_back() {
                self.guard
                    .check_link(&new_path)
                    .map_err(|error| about(&new_path, error))?;
            }
        }
        Ok(Move { from, to, parts, displaces })
    }

    /// Renames. It answers false, and has not moved anything, where the two places are different mounts of one disk.
    fn move_on_one_disk(&self, planned: &Move<'_>) -> Result<bool> {
        let (source, name) = place::parent_of(planned.from)?;
        let (destination, new_name) = place::parent_of(planned.to)?;
        adom_os::names::check_new_name(new_name)?;
        if planned.displaces {
            self.delete_locked(planned.to)?;
        }
        let found = source.symlink_metadata(name)?;
        let action = Action::Moved {
            from: planned.from.to_owned(),
            file: size_and_time(&found),
            set_aside: None,
        };
        let mut crosses_mounts = false;
        let outcome =
            self.commit(planned.to, action, || match source.rename(name, &destination, new_name) {
                Ok(()) => Ok(Some(found)),
                Err(cause) => {
                    crosses_mounts = cause.kind() == io::ErrorKind::CrossesDevices;
                    Err(cause.into())
                }
            });
        if crosses_mounts {
            Ok(false)
        } else {
            outcome.map(|()| true)
        }
    }

    fn move_between_disks(&self, planned: &Move<'_>) -> Result<()> {
        check_removable(planned)?;
        let copy_name = temporary_name();
        let copy_path = planned.to.with_file_name(&copy_name);
        self.announce_temporary(copy_path.clone())?;
        self.copy_parts(planned, &copy_path)?;
        check_unchanged(planned)?;
        if planned.displaces && place::look(planned.to)?.is_some() {
            self.delete_locked(planned.to)
                .map_err(|error| about(planned.to, error))?;
        }

        let (source, name) = place::parent_of(planned.from)?;
        let (destination, new_name) = place::parent_of(planned.to)?;
        adom_os::names::check_new_name(new_name)?;
        let copy = destination.symlink_metadata(&copy_name)?;
        let aside_name = temporary_name();
        let action = Action::Moved {
            from: planned.from.to_owned(),
            file: size_and_time(&copy),
            set_aside: Some(aside_name.clone()),
        };
        self.commit(planned.to, action, || {
            source.rename(name, &source, &aside_name)?;
            if let Err(cause) = destination.rename(&copy_name, &destination, new_name) {
                source.rename(&aside_name, &source, name)?;
                return Err(cause.into());
            }
            // The move has happened, even if a disk that fails now keeps some of the old copy.
            let _ = remove_unfinished(&planned.from.with_file_name(&aside_name));
            Ok(Some(copy))
        })
    }

    /// Copies the source to `copy_root`, with its modes, times, owners, attributes and the hard links within it.
    fn copy_parts(&self, planned: &Move<'_>, copy_root: &Path) -> Result<()> {
        let mut first_copies = HashMap::new();
        for part in &planned.parts {
            self.check_stopped()?;
            let copy = joined(copy_root, &part.way);
            let twin = first_copies.get(&part.metadata.ino()).map(PathBuf::as_path);
            copy_one(&joined(planned.from, &part.way), &part.metadata, &copy, twin)
                .map_err(|error| about(&joined(planned.to, &part.way), error))?;
            if part.metadata.is_file() && part.metadata.nlink() > 1 {
                first_copies.entry(part.metadata.ino()).or_insert(copy);
            }
        }
        // A folder gets its own mode last, since that may forbid writing in it.
        for part in planned.parts.iter().rev().filter(|part| part.metadata.is_dir()) {
            let extras = OwnerAndAttributes::of(&as_file(&place::folder_at(&joined(
                planned.from,
                &part.way,
            ))?)?)?;
            let copy = place::folder_at(&joined(copy_root, &part.way))?;
            give_properties(&copy, adom_os::mode_of(&part.metadata), Some(&extras))?;
        }
        Ok(())
    }
}

/// Copies one file, link or folder, without what is in a folder. `twin` is the copy of another name of the same file.
fn copy_one(path: &Path, found: &Metadata, copy_path: &Path, twin: Option<&Path>) -> Result<()> {
    let (folder, name) = place::parent_of(copy_path)?;
    adom_os::names::check_new_name(name)?;
    if found.is_dir() {
        folder.create_dir(name)?;
        return Ok(give_properties(&place::folder_at(copy_path)?, Some(0o700), None)?);
    }
    if found.is_symlink() {
        let (source_folder, source_name) = place::parent_of(path)?;
        return Ok(adom_os::make_link(
            &folder,
            copy_path,
            &source_folder.read_link_contents(source_name)?,
        )?);
    }
    if let Some(twin) = twin {
        let (twin_folder, twin_name) = place::parent_of(twin)?;
        let linked = twin_folder.hard_link(twin_name, &folder, name);
        // A disk that has no hard links gets a second copy.
        if linked.is_ok() {
            return Ok(());
        }
    }
    let mut source = place::open_file(path)?.into_std();
    let mut copy = folder
        .open_with(name, OpenOptions::new().write(true).create_new(true))?
        .into_std();
    adom_os::set_mode(&copy, 0o600)?;
    io::copy(&mut source, &mut copy)?;
    let attributes = Attributes::of(found);
    Attributes { mode: None, ..attributes }.apply(&copy)?;
    apply_what_fits(&OwnerAndAttributes::of(&source)?, &copy, attributes.mode)?;
    // As with the rest, a disk that has no access lists goes without.
    let _ = adom_os::copy_access_list(&source, &copy);
    Ok(copy.sync_all()?)
}

/// Fails, before anything is copied, for a source that could not be copied or could not be removed afterwards.
fn check_removable(planned: &Move<'_>) -> Result<()> {
    let (parent, _) = place::parent_of(planned.from)?;
    adom_os::check_folder_writable(&parent).map_err(|cause| about(planned.from, cause.into()))?;
    for part in &planned.parts {
        let path = joined(planned.from, &part.way);
        if part.metadata.is_dir() {
            adom_os::check_folder_writable(&place::folder_at(&path)?)
                .map_err(|cause| about(&path, cause.into()))?;
        } else if !part.metadata.is_file() && !part.metadata.is_symlink() {
            return Err(about(&path, disk::not_a_file(&part.metadata))
                .hint("It cannot go to another disk."));
        }
    }
    Ok(())
}

/// Fails if the source is no longer what was copied, since removing it would lose the difference.
fn check_unchanged(planned: &Move<'_>) -> Result<()> {
    let mut now = Vec::from_iter(
        place::look(planned.from)?.map(|metadata| Inner { way: PathBuf::new(), metadata }),
    );
    if now.first().is_some_and(|top| top.metadata.is_dir()) {
        now.extend(contents(planned.from)?);
    }
    let describe = |part: &Inner| (part.way.clone(), place::identity(&part.metadata));
    if now.iter().map(describe).eq(planned.parts.iter().map(describe)) {
        return Ok(());
    }
    Err(about(
        planned.from,
        Error::new(Code::FILE_CHANGED, "It changed while it was being copied; try again"),
    ))
}

/// On a disk that ignores case, two paths may be one name of one file.
pub(crate) fn is_other_spelling(one: &Metadata, other: &Metadata) -> bool {
    place::is_same_file(one, other) && (one.is_dir() || one.nlink() == 1)
}

pub(crate) fn size_and_time(found: &Metadata) -> Option<(u64, Option<i64>)> {
    if found.is_file() {
        Some((found.len(), Attributes::of(found).modified))
    } else {
        None
    }
}

/// Joins as [`Path::join`] does, but adds no separator for an empty `way`.
fn joined(root: &Path, way: &Path) -> PathBuf {
    if way.as_os_str().is_empty() {
        root.to_owned()
    } else {
        root.join(way)
    }
}
