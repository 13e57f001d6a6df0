//! The operations on files. Windows lacks several that Unix has, and its files have no modes.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use adom_log::LogError;
use cap_std::fs::Dir;
use windows::Win32::Foundation::{ERROR_CONNECTION_UNAVAIL, ERROR_SHARING_VIOLATION, NO_ERROR};
use windows::Win32::NetworkManagement::WNet::WNetGetConnectionW;
use windows::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};
use windows::core::{HSTRING, PWSTR};

use super::win32::text_before_nul;
use crate::attributes::OwnerAndAttributes;

/// The longest path of a share that is read, in UTF-16 units.
const MAX_SHARE_UNITS: usize = 1024;

impl OwnerAndAttributes {
    /// Returns no owner and no attributes, since none are kept on Windows.
    pub fn of(_file: &File) -> io::Result<Self> {
        Ok(Self::default())
    }

    /// Does nothing, since no owner and no attributes are kept on Windows.
    pub fn apply(&self, _file: &File, _mode: Option<u32>) -> io::Result<()> {
        Ok(())
    }
}

/// Always fails, since Windows cannot make a file that has no name.
pub fn create_unnamed_file(_folder: &Dir) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Always fails, like [`create_unnamed_file`].
pub fn name_open_file(_file: &cap_std::fs::File, _folder: &Dir, _name: &OsStr) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Always fails, since Windows cannot make two files change places in one step.
pub fn exchange(
    _folder: &Dir,
    _name: &OsStr,
    _other_folder: &Dir,
    _other_name: &OsStr,
) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Always fails, so that the caller overwrites the old file where it is.
///
/// On Windows, a new file cannot be given everything that the old file has: its access list, owner,
/// streams and time of creation.
pub fn copy_access_list(_old: &File, _new: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Always returns `false`. On Windows a file is overwritten in place whether or not it has a
/// writer.
pub fn has_writer(_file: &File) -> bool {
    false
}

/// Always succeeds, because Windows reveals whether a folder is writable only when a name is really
/// added or removed.
pub fn check_folder_writable(_folder: &Dir) -> io::Result<()> {
    Ok(())
}

/// Returns `None`, since a file has no permission bits on Windows.
pub fn mode_of(_metadata: &cap_std::fs::Metadata) -> Option<u32> {
    None
}

/// Does nothing, since a file has no permission bits on Windows.
pub fn set_mode(_file: &File, _mode: u32) -> io::Result<()> {
    Ok(())
}

/// Returns `None`, since Windows gives the time of a file's last change only for an open file.
pub fn status_changed(_metadata: &cap_std::fs::Metadata) -> Option<i64> {
    None
}

/// Moves `new` to `path`. What was at `path` ends up at `backup`.
///
/// It takes two steps because a running executable can be moved, but not overwritten.
pub fn replace(path: &Path, new: &Path, backup: &Path) -> io::Result<()> {
    fs::rename(path, backup)?;
    if let Err(error) = fs::rename(new, path) {
        fs::rename(backup, path).or_warn("cannot put back a file that was to be replaced");
        return Err(error);
    }
    Ok(())
}

/// Returns those of `paths` that some program has open for writing.
pub fn open_for_writing<'a>(paths: impl IntoIterator<Item = &'a Path>) -> HashSet<&'a Path> {
    let mut written = HashSet::new();
    for path in paths {
        if is_being_written(path) {
            written.insert(path);
        }
    }
    written
}

/// Tries to open the file while denying writers, which Windows refuses if the file already has a
/// writer.
fn is_being_written(path: &Path) -> bool {
    let all_but_writers = FILE_SHARE_READ | FILE_SHARE_DELETE;
    let opened = File::options().read(true).share_mode(all_but_writers.0).open(path);
    let Err(error) = opened else { return false };
    error.raw_os_error() == Some(ERROR_SHARING_VIOLATION.0.cast_signed())
}

/// Lists the network shares that have a drive letter, without contacting their servers.
pub(crate) fn mapped_shares() -> Vec<String> {
    ('A'..='Z').filter_map(share_of_drive).collect()
}

fn share_of_drive(letter: char) -> Option<String> {
    let drive = HSTRING::from(format!("{letter}:"));
    let mut share = [0; MAX_SHARE_UNITS];
    let mut length = share.len() as u32;
    // SAFETY: the buffer comes with its length.
    let status =
        unsafe { WNetGetConnectionW(&drive, Some(PWSTR(share.as_mut_ptr())), &raw mut length) };

    match status {
        // A drive that is not connected at the moment is still mapped.
        NO_ERROR | ERROR_CONNECTION_UNAVAIL => Some(text_before_nul(&share)),
        _ => None,
    }
}
