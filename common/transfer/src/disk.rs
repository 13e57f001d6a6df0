//! Opening files and folders through folder handles, so that a symbolic link which someone swaps
//! into a path is never followed.

use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};

use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

/// Opens a folder by an ordinary path, following any links in it. *Ambient* is `cap_std`'s word for
/// access that does not start from a folder handle.
pub fn open_ambient(path: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(path, cap_std::ambient_authority())
}

/// Opens a regular file by an ordinary path. Its folders may be links, but the file may not.
pub fn open_ambient_file(path: &Path) -> Result<File> {
    let (parent, name) = split_name(path)?;
    let folder = open_ambient(parent)?;
    let (file, _) = open_file(&folder, name)?;
    Ok(file)
}

/// Splits a path into its folder and its last part. It fails for a root, which has neither.
pub fn split_name(path: &Path) -> io::Result<(&Path, &OsStr)> {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok((parent, name)),
        _ => Err(io::ErrorKind::IsADirectory.into()),
    }
}

/// Splits an absolute path into its root, such as `/` or `C:\`, and the relative path below that.
pub fn split_root(path: &Path) -> (PathBuf, PathBuf) {
    let is_root = |part: &Component| matches!(part, Component::Prefix(_) | Component::RootDir);
    let root = path.components().take_while(is_root).collect();
    let relative = path.components().skip_while(is_root).collect();
    (root, relative)
}

/// Opens the folder at a path below `base`. It fails if any part of that path is a link.
pub fn descend(base: &Dir, relative: &Path) -> io::Result<Dir> {
    let mut folder = base.try_clone()?;
    for name in relative {
        folder = folder.open_dir_nofollow(name)?;
    }
    Ok(folder)
}

/// Opens a folder as [`descend`] does, and makes the folders that are missing.
pub fn descend_making(base: &Dir, relative: &Path) -> Result<Dir> {
    let mut folder = base.try_clone()?;
    for name in relative {
        adom_os::names::check_new_name(name)?;
        match folder.create_dir(name) {
            Ok(()) => {}
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            Err(cause) => return Err(cause.into()),
        }
        folder = folder.open_dir_nofollow(name)?;
    }
    Ok(folder)
}

/// Reads where a link points, as text with `/` between folders.
pub fn link_text(folder: &Dir, name: &OsStr) -> io::Result<String> {
    let target = path_text::to_text(folder.read_link_contents(name)?);
    if cfg!(windows) {
        return Ok(target.replace('\\', "/"));
    }
    Ok(target)
}

/// Opens a regular file for reading. A pipe or a device is refused rather than waited on.
pub fn open_file(folder: &Dir, name: &OsStr) -> Result<(File, Metadata)> {
    let mut options = OpenOptions::new();
    options.read(true).follow(FollowSymlinks::No).nonblock(true);
    let file = folder.open_with(name, &options)?;

    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(not_a_file(&metadata));
    }
    Ok((file, metadata))
}

/// Returns the metadata of a folder's entry, or `None` if there is none. A link is not followed.
pub fn metadata(folder: &Dir, name: &OsStr) -> io::Result<Option<Metadata>> {
    match folder.symlink_metadata(name) {
        Ok(metadata) => Ok(Some(metadata)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause),
    }
}

/// Returns the error for finding something else where a regular file is needed.
pub fn not_a_file(metadata: &Metadata) -> Error {
    let kind = if metadata.is_dir() {
        "a folder"
    } else if metadata.is_symlink() {
        "a link"
    } else {
        "a device, pipe or socket"
    };
    Error::new(Code::NOT_A_FILE, format!("It is {kind}, not a file"))
}
