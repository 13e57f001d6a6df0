//! Files, which have neither modes nor plain links here.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use windows::Win32::Foundation::{ERROR_CONNECTION_UNAVAIL, ERROR_SHARING_VIOLATION, NO_ERROR};
use windows::Win32::NetworkManagement::WNet::WNetGetConnectionW;
use windows::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};
use windows::core::{HSTRING, PWSTR};

use crate::Extras;

pub(crate) fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

pub fn create_unnamed_file(_folder: &Dir) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn name_open_file(_file: &cap_std::fs::File, _folder: &Dir, _name: &OsStr) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn exchange(
    _folder: &Dir,
    _name: &OsStr,
    _other_folder: &Dir,
    _other_name: &OsStr,
) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn read_extras(_file: &File) -> io::Result<Extras> {
    Ok(Extras::default())
}

pub(crate) fn apply_extras(_wanted: &Extras, _file: &File, _mode: Option<u32>) -> io::Result<()> {
    Ok(())
}

/// A new file cannot be given all that an old one has here: its access list, owner, streams and time of creation.
/// So this always fails, and the old file is overwritten where it is.
pub fn copy_access_list(_old: &File, _new: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The answer decides nothing here, since every file is overwritten where it is.
pub fn has_writer(_file: &File) -> bool {
    false
}

/// Windows tells this only when a name is really added or removed.
pub fn check_folder_writable(_folder: &Dir) -> io::Result<()> {
    Ok(())
}

pub fn mode_of(_metadata: &cap_std::fs::Metadata) -> Option<u32> {
    None
}

/// Windows gives this time only for an open file.
pub fn status_changed(_metadata: &cap_std::fs::Metadata) -> Option<i64> {
    None
}

pub fn set_mode(_file: &File, _mode: u32) -> io::Result<()> {
    Ok(())
}

/// `folder`, the link's own, cannot be moved while it is open. Windows allows links only in developer mode.
pub fn make_link(_folder: &Dir, path: &Path, target: &Path) -> io::Result<()> {
    let target: PathBuf = target.components().collect();
    // This refuses a network share that the owner has not mapped, before it is looked at.
    let destination = crate::names::plain(path.with_file_name(&target))?;
    if destination.is_dir() {
        symlink_dir(target, path)
    } else {
        symlink_file(target, path)
    }
}

/// Those of `paths` that some program has open for writing.
pub fn open_for_writing<'a>(paths: impl IntoIterator<Item = &'a Path>) -> HashSet<&'a Path> {
    let without_writers = |path: &Path| {
        File::options()
            .read(true)
            .share_mode((FILE_SHARE_READ | FILE_SHARE_DELETE).0)
            .open(path)
    };
    let is_busy =
        |cause: io::Error| cause.raw_os_error() == Some(ERROR_SHARING_VIOLATION.0.cast_signed());
    paths
        .into_iter()
        .filter(|path| without_writers(path).is_err_and(is_busy))
        .collect()
}

/// The network folders that have a drive letter. Their servers are not contacted.
pub(crate) fn mapped_shares() -> Vec<String> {
    let share = |letter| {
        let mut name = [0; 1024];
        let mut length = name.len() as u32;
        // SAFETY: the buffer comes with its length.
        let outcome = unsafe {
            WNetGetConnectionW(
                &HSTRING::from(format!("{letter}:")),
                Some(PWSTR(name.as_mut_ptr())),
                &mut length,
            )
        };
        [NO_ERROR, ERROR_CONNECTION_UNAVAIL]
            .contains(&outcome)
            .then(|| super::text_in(&name))
    };
    ('A'..='Z').filter_map(share).collect()
}
