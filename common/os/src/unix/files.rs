//! The operations on files and folders that Linux and macOS do alike.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Command;

use cap_std::fs::Dir;
use rustix::fs::{Access, AtFlags, CWD, RenameFlags};

const ONLY_USER: u32 = 0o700;
const GROUP_AND_OTHERS: u32 = 0o077;
const MICROSECONDS_PER_SECOND: i64 = 1_000_000;
const NANOSECONDS_PER_MICROSECOND: i64 = 1000;

/// Returns when anything about a file last changed, in microseconds since 1970.
///
/// No program can set this time, unlike the time of modification.
pub fn status_changed(metadata: &cap_std::fs::Metadata) -> Option<i64> {
    use cap_std::fs::MetadataExt;

    let from_seconds = metadata.ctime().checked_mul(MICROSECONDS_PER_SECOND)?;
    let from_nanoseconds = metadata.ctime_nsec() / NANOSECONDS_PER_MICROSECOND;
    from_seconds.checked_add(from_nanoseconds)
}

/// Gives a name to a file from [`create_unnamed_file`](crate::create_unnamed_file). The name must
/// not be in use.
pub fn name_open_file(file: &cap_std::fs::File, folder: &Dir, name: &OsStr) -> io::Result<()> {
    // Only Linux makes unnamed files, so this never runs on macOS, which has no `/proc`.
    let descriptor_path = format!("/proc/self/fd/{}", file.as_raw_fd());
    rustix::fs::linkat(CWD, descriptor_path, folder, name, AtFlags::SYMLINK_FOLLOW)?;
    Ok(())
}

/// Makes two files of one disk change places, in one step.
pub fn exchange(
    folder: &Dir,
    name: &OsStr,
    other_folder: &Dir,
    other_name: &OsStr,
) -> io::Result<()> {
    rustix::fs::renameat_with(folder, name, other_folder, other_name, RenameFlags::EXCHANGE)?;
    Ok(())
}

/// Moves the file or folder `new` to `path` in one step. What was at `path` ends up at `backup`.
pub fn replace(path: &Path, new: &Path, backup: &Path) -> io::Result<()> {
    // A folder cannot be renamed over another that has content, so the two change places first.
    if path.is_dir() {
        rustix::fs::renameat_with(CWD, new, CWD, path, RenameFlags::EXCHANGE)?;
        let displaced = new;
        return fs::rename(displaced, backup);
    }
    File::open(new)?.sync_all()?;
    // A second name keeps the old file, without a moment in which `path` is missing.
    fs::hard_link(path, backup)?;
    fs::rename(new, path)
}

/// Fails unless this user may add and remove names in the folder.
pub fn check_folder_writable(folder: &Dir) -> io::Result<()> {
    rustix::fs::accessat(folder, ".", Access::WRITE_OK | Access::EXEC_OK, AtFlags::empty())?;
    Ok(())
}

/// Creates a folder if it is missing, and closes it to other users.
pub(crate) fn make_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(ONLY_USER).create(folder)?;

    let mode = folder.metadata()?.mode();
    if mode & GROUP_AND_OTHERS != 0 {
        fs::set_permissions(folder, Permissions::from_mode(ONLY_USER))?;
    }
    Ok(())
}

/// Has macOS's Finder show a file or folder selected in its folder, without opening it.
pub fn reveal(path: &Path) -> io::Result<()> {
    let output = Command::new("/usr/bin/open").arg("-R").arg(path).output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
    }
    Ok(())
}

/// Lists no shares, since a network folder is mounted here and has an ordinary path.
pub(crate) fn mapped_shares() -> Vec<String> {
    Vec::new()
}
