//! The creation of symbolic links.

use std::io;
use std::path::Path;

use cap_std::fs::Dir;

/// Makes a symbolic link to `target` at `path`, which is in `folder`.
#[cfg(unix)]
pub fn make_link(folder: &Dir, path: &Path, target: &Path) -> io::Result<()> {
    let name = path.file_name().unwrap_or_default();
    folder.symlink_contents(target, name)
}

/// Makes a symbolic link to `target` at `path`. Windows allows this only in developer mode.
///
/// Unlike on Unix, the link is not made through the open `_folder`. That is safe because Windows
/// does not let a folder be moved while it is open.
#[cfg(windows)]
pub fn make_link(_folder: &Dir, path: &Path, target: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};

    // Rebuilding the path turns any forward slashes into backslashes.
    let target: std::path::PathBuf = target.components().collect();
    // `is_dir` would contact a network share, so `normalize` first refuses any share that the owner
    // does not already use.
    let destination = crate::names::normalize(path.with_file_name(&target))?;
    if destination.is_dir() {
        symlink_dir(target, path)
    } else {
        symlink_file(target, path)
    }
}
