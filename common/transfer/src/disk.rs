//! Opening and writing through directory handles, so that a link swapped in on the way is never followed.

use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};

use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

/// Opens a folder by a path that may hold links.
pub fn open_ambient(path: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(path, cap_std::ambient_authority())
}

/// Opens an ordinary file whose own name is not a link.
pub fn open_ambient_file(path: &Path) -> Result<File> {
    let (folder, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or(io::Error::from(io::ErrorKind::IsADirectory))?;
    Ok(open_file(&open_ambient(folder)?, name)?.0)
}

/// The root of an absolute path's disk, opened, and the way from there.
pub fn split_root(path: &Path) -> io::Result<(Dir, PathBuf, PathBuf)> {
    let is_root = |part: &Component| matches!(part, Component::Prefix(_) | Component::RootDir);
    let root: PathBuf = path.components().take_while(is_root).collect();
    Ok((open_ambient(&root)?, root, path.components().skip_while(is_root).collect()))
}

/// Opens a folder below `base`, through no link.
pub fn descend(base: &Dir, way: &Path) -> io::Result<Dir> {
    way.iter()
        .try_fold(base.try_clone()?, |folder, step| folder.open_dir_nofollow(step))
}

/// Does what [`descend`] does, and makes the folders that are missing.
pub fn descend_making(base: &Dir, way: &Path) -> Result<Dir> {
    let mut folder = base.try_clone()?;
    for step in way {
        adom_os::names::check_new_name(step)?;
        match folder.create_dir(step) {
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause.into()),
            _ => folder = folder.open_dir_nofollow(step)?,
        }
    }
    Ok(folder)
}

/// Reads where a link points, as text with `/` between folders.
pub fn link_text(folder: &Dir, name: &OsStr) -> io::Result<String> {
    let text = path_text::to_text(folder.read_link_contents(name)?);
    Ok(if cfg!(windows) { text.replace('\\', "/") } else { text })
}

/// Opens an ordinary file. A pipe or a device is refused rather than waited on.
pub fn open_file(folder: &Dir, name: &OsStr) -> Result<(File, Metadata)> {
    let file = folder.open_with(
        name,
        OpenOptions::new()
            .read(true)
            .follow(FollowSymlinks::No)
            .nonblock(true),
    )?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        Ok((file, metadata))
    } else {
        Err(not_a_file(&metadata))
    }
}

/// What is there, without following a link. `None` when nothing is.
pub fn look(folder: &Dir, name: &OsStr) -> io::Result<Option<Metadata>> {
    match folder.symlink_metadata(name) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn not_a_file(metadata: &Metadata) -> Error {
    let kind = match metadata {
        _ if metadata.is_dir() => "a folder",
        _ if metadata.is_symlink() => "a link",
        _ => "a device, pipe or socket",
    };
    Error::new(Code::NOT_A_FILE, format!("It is {kind}, not a file"))
}
