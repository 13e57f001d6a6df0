//! Giving a file or a folder its mode, owner and extended attributes, without recording that.
//!
//! A file's *extras* are its owner and its extended attributes.

use std::fs::File;
use std::io;

use adom_os::OwnerAndAttributes;
use cap_std::fs::Dir;

/// The permission bits that the owner of a folder needs in order to change what is in it.
pub const OWNER_ACCESS: u32 = 0o700;

/// Says whether a folder with this mode keeps its owner from changing what is in it.
pub fn is_read_only_folder(mode: u32) -> bool {
    (mode & OWNER_ACCESS) != OWNER_ACCESS
}

/// Gives a file as much of `extras` and `mode` as its disk and this user allow. Only a lack of room
/// is a failure.
pub fn apply_best_effort(
    extras: &OwnerAndAttributes,
    file: &File,
    mode: Option<u32>,
) -> io::Result<()> {
    match extras.apply(file, mode) {
        Ok(()) => Ok(()),
        Err(cause) if cause.kind() == io::ErrorKind::StorageFull => Err(cause),
        Err(cause) => {
            tracing::debug!(kind = %cause.kind(), "cannot set a file's owner or attributes");
            Ok(())
        }
    }
}

/// Returns a handle through which a folder's mode and attributes can be reached.
pub fn folder_as_file(folder: &Dir) -> io::Result<File> {
    if cfg!(windows) {
        return Ok(folder.try_clone()?.into_std_file());
    }
    // On Linux a `Dir` is an `O_PATH` handle, which cannot set a mode, so it is opened anew.
    Ok(folder.open(".")?.into_std())
}

/// Reads a folder's owner and extended attributes.
pub fn folder_extras(folder: &Dir) -> io::Result<OwnerAndAttributes> {
    OwnerAndAttributes::of(&folder_as_file(folder)?)
}

/// Gives a folder whichever of `mode` and `extras` are known.
pub fn set_folder_properties(
    folder: &Dir,
    mode: Option<u32>,
    extras: Option<&OwnerAndAttributes>,
) -> io::Result<()> {
    if let Some(extras) = extras {
        return apply_best_effort(extras, &folder_as_file(folder)?, mode);
    }
    if let Some(mode) = mode {
        return adom_os::set_mode(&folder_as_file(folder)?, mode);
    }
    Ok(())
}

/// Sets a folder's mode to [`OWNER_ACCESS`], so that its owner can change what is in it.
pub fn give_owner_access(folder: &Dir) -> io::Result<()> {
    adom_os::set_mode(&folder_as_file(folder)?, OWNER_ACCESS)
}
