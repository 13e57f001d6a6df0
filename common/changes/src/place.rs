//! Reaching a path through directory handles, so that a link swapped in on the way is never followed.

use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};

use adom_os::{names, path_text};
use adom_protocol::{Error, Result};
use adom_transfer::{Attributes, disk};
use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, Metadata};

const MAX_LINKS: usize = 40;

/// Follows every link in a path, dangling ones too. What does not exist yet is kept as written.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    follow(path, &mut 0).map_err(|cause| Error::io(path.display(), cause))
}

/// Does what [`resolve`] does, but takes a link at the end of the path for the thing meant.
pub fn resolve_entry(path: &Path) -> Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) if path.is_symlink() => Ok(resolve(parent)?.join(name)),
        _ => resolve(path),
    }
}

fn follow(path: &Path, links: &mut usize) -> io::Result<PathBuf> {
    if let Ok(real) = std::fs::canonicalize(path) {
        return names::normalize(real);
    }
    let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
        return Err(io::ErrorKind::NotFound.into());
    };
    let parent = follow(parent, links)?;
    if last == Component::ParentDir {
        return Ok(parent.parent().unwrap_or(&parent).to_owned());
    }
    let path = parent.join(last);
    let Ok(target) = path.read_link() else {
        return names::normalize(std::fs::canonicalize(&path).unwrap_or(path));
    };
    *links += 1;
    if *links > MAX_LINKS {
        return Err(io::Error::other("its links go round in a loop"));
    }
    follow(&names::normalize(parent.join(target))?, links)
}

/// Gives what is at a resolved path. There is nothing below a file or a link.
pub fn look(path: &Path) -> io::Result<Option<Metadata>> {
    let Some((parent, name)) = path.parent().zip(path.file_name()) else {
        return disk::open_ambient(path)?.dir_metadata().map(Some);
    };
    match folder_at(parent) {
        Ok(folder) => disk::look(&folder, name),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => match look(parent)? {
            Some(found) if found.is_dir() => Err(cause),
            _ => Ok(None),
        },
    }
}

/// Opens the folder that a resolved path is in, and gives its last part.
pub fn parent_of(path: &Path) -> io::Result<(Dir, &OsStr)> {
    let (parent, name) = split(path)?;
    Ok((folder_at(parent)?, name))
}

pub(crate) fn split(path: &Path) -> io::Result<(&Path, &OsStr)> {
    Ok(path
        .parent()
        .zip(path.file_name())
        .ok_or(io::ErrorKind::IsADirectory)?)
}

/// Opens the folder at a resolved path.
pub fn folder_at(path: &Path) -> io::Result<Dir> {
    let (root, _, way) = disk::split_root(path)?;
    disk::descend(&root, &way)
}

/// Opens the ordinary file at a resolved path, for reading.
pub fn open_file(path: &Path) -> Result<cap_std::fs::File> {
    let (folder, name) = parent_of(path)?;
    let (file, _) = disk::open_file(&folder, name)?;
    Ok(file)
}

/// Tells one file, as it now is, from any other or any later state of it.
pub fn identity(metadata: &Metadata) -> String {
    if metadata.is_dir() {
        let born = metadata.created().ok().map(|born| born.into_std());
        let since_1970 = born.and_then(|born| born.duration_since(std::time::UNIX_EPOCH).ok());
        return format!("{}:{}", metadata.ino(), since_1970.unwrap_or_default().as_nanos());
    }
    let modified = Attributes::of(metadata).modified.unwrap_or_default();
    format!("{}:{modified}:{}", metadata.ino(), metadata.len())
}

pub(crate) fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    FileId::of(one) == FileId::of(other)
}

/// What all the names of one file have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }
}

/// Puts the path in front of an error's message.
pub fn about(path: &Path, error: Error) -> Error {
    let message = format!("{}: {}.", path_text::to_text(path), error.message.trim_end_matches('.'));
    Error { message, ..error }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_even_when_they_dangle_or_come_after_a_missing_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let root = resolve(scratch.path()).unwrap();
        std::fs::create_dir(root.join("real")).unwrap();
        for (link, target) in [("link", "real"), ("dangling", "real/new"), ("loop", "loop")] {
            symlink(target, root.join(link)).unwrap();
        }
        for (written, meant) in
            [("link/a/b", "real/a/b"), ("dangling", "real/new"), ("missing/../link/a", "real/a")]
        {
            assert_eq!(resolve(&root.join(written)).unwrap(), root.join(meant));
        }
        assert!(resolve(&root.join("loop")).is_err());
    }
}
