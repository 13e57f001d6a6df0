//! The mode bits of files and folders.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

/// Read, write and execute, for the user, the group and others.
pub const PERMISSION_BITS: u32 = 0o777;
/// Set-user-id, set-group-id and sticky.
pub const SPECIAL_BITS: u32 = 0o7000;

/// Returns a file's permission bits. Only Windows returns `None`.
pub fn mode_of(metadata: &cap_std::fs::Metadata) -> Option<u32> {
    let mode = cap_std::fs::MetadataExt::mode(metadata);
    Some(mode & PERMISSION_BITS)
}

/// Sets permission bits. A file loses its set-id and sticky bits, while a folder keeps them.
pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let metadata = file.metadata()?;
    let special_bits = if metadata.is_dir() {
        metadata.mode() & SPECIAL_BITS
    } else {
        0
    };
    set_all_bits(file, (mode & PERMISSION_BITS) | special_bits)
}

/// Sets a file's whole mode. A disk that has no modes, such as a FAT disk, may refuse. That does
/// not count as an error.
pub fn set_all_bits(file: &File, mode: u32) -> io::Result<()> {
    match file.set_permissions(Permissions::from_mode(mode)) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(()),
        outcome => outcome,
    }
}
