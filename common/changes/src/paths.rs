//! Reaching files safely. A path is *resolved* once, which follows all its links. From then on it
//! is opened one folder handle at a time, so a link that someone swaps into it is never followed.

use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use adom_os::{names, path_text};
use adom_protocol::{Error, Result};
use adom_transfer::{Attributes, disk};
use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, File, Metadata};

/// The most links that are followed in one path.
const MAX_LINKS: usize = 40;

/// Follows every link in a path, dangling ones too. What does not exist yet is kept as written.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let mut link_count = 0;
    follow_links(path, &mut link_count).map_err(|cause| Error::io(path.display(), cause))
}

/// Resolves a path as [`resolve`] does, but does not follow a link at its end.
pub fn resolve_entry(path: &Path) -> Result<PathBuf> {
    match disk::split_name(path) {
        Ok((parent, name)) if path.is_symlink() => Ok(resolve(parent)?.join(name)),
        _ => resolve(path),
    }
}

fn follow_links(path: &Path, link_count: &mut usize) -> io::Result<PathBuf> {
    if let Ok(canonical) = std::fs::canonicalize(path) {
        return names::normalize(canonical);
    }

    // Some part is missing, so the parent is resolved first and the last part by hand.
    let parent = path.parent().ok_or(io::ErrorKind::NotFound)?;
    let last_part = path.components().next_back().ok_or(io::ErrorKind::NotFound)?;
    let parent = follow_links(parent, link_count)?;
    if last_part == Component::ParentDir {
        // A root has no parent, so there `..` leads to the root itself.
        let above_parent = parent.parent().unwrap_or(&parent);
        return Ok(above_parent.to_owned());
    }

    let path = parent.join(last_part);
    let Ok(target) = path.read_link() else {
        // It is not a link. It may exist after all, if a `..` cancelled the missing part.
        return names::normalize(std::fs::canonicalize(&path).unwrap_or(path));
    };
    *link_count += 1;
    if *link_count > MAX_LINKS {
        return Err(io::Error::other("its links go round in a loop"));
    }
    let target = names::normalize(parent.join(target))?;
    follow_links(&target, link_count)
}

/// Returns the metadata of what is at a resolved path, or `None` if nothing is. That includes a
/// path that goes through a file or a link as if it were a folder.
pub fn metadata(path: &Path) -> io::Result<Option<Metadata>> {
    let Ok((parent, name)) = disk::split_name(path) else {
        // Only a root, such as `/`, has no parent and no name.
        let root = disk::open_ambient(path)?;
        return Ok(Some(root.dir_metadata()?));
    };
    match open_folder(parent) {
        Ok(folder) => disk::metadata(&folder, name),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        // Failing to open the parent is an error only if the parent really is a folder.
        Err(cause) => match metadata(parent)? {
            Some(parent_metadata) if parent_metadata.is_dir() => Err(cause),
            _ => Ok(None),
        },
    }
}

/// Opens the folder that a resolved path is in, and returns it with the path's last part.
pub fn open_parent(path: &Path) -> io::Result<(Dir, &OsStr)> {
    let (parent, name) = disk::split_name(path)?;
    Ok((open_folder(parent)?, name))
}

/// Opens the folder at a resolved path.
pub fn open_folder(path: &Path) -> io::Result<Dir> {
    let (root, relative) = disk::split_root(path);
    disk::descend(&disk::open_ambient(&root)?, &relative)
}

/// Opens the regular file at a resolved path, for reading.
pub fn open_file(path: &Path) -> Result<File> {
    let (folder, name) = open_parent(path)?;
    let (file, _) = disk::open_file(&folder, name)?;
    Ok(file)
}

/// Reads where the link at a resolved path points.
pub(crate) fn read_link(path: &Path) -> io::Result<PathBuf> {
    let (folder, name) = open_parent(path)?;
    folder.read_link_contents(name)
}

/// Says whether there is a link at `path` that holds exactly `target`.
pub(crate) fn is_link_to(path: &Path, target: &Path) -> bool {
    let Ok(actual) = read_link(path) else { return false };
    // As paths, `lib` and `lib/` are equal, so the exact text is compared. But Windows respells the
    // target that it stores, so there the paths are compared.
    if cfg!(windows) {
        actual == target
    } else {
        actual.as_os_str() == target.as_os_str()
    }
}

/// Returns a text that tells a file from any other, and from any later version of itself. A folder
/// keeps its identity when its contents change.
pub fn identity(metadata: &Metadata) -> String {
    let inode = metadata.ino();
    if metadata.is_dir() {
        let created = creation_time(metadata).unwrap_or_default();
        return format!("{inode}:{}", created.as_nanos());
    }
    let modified = Attributes::of(metadata).modified.unwrap_or_default();
    format!("{inode}:{modified}:{}", metadata.len())
}

/// Returns the time from 1970 to the creation, on a disk that records it.
fn creation_time(metadata: &Metadata) -> Option<Duration> {
    let created = metadata.created().ok()?.into_std();
    created.duration_since(UNIX_EPOCH).ok()
}

/// What all the hard links of one file have in common.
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

/// Says whether two paths lead to one entry of one folder, as they can on a disk that ignores case.
pub(crate) fn is_same_entry(first: &Metadata, second: &Metadata) -> bool {
    // Two hard links share a `FileId` too, but are different entries.
    let has_one_name = first.is_dir() || first.nlink() == 1;
    FileId::of(first) == FileId::of(second) && has_one_name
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
        symlink("real", root.join("link")).unwrap();
        symlink("real/new", root.join("dangling")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        let resolved = |name: &str| resolve(&root.join(name));

        assert_eq!(resolved("link/a/b").unwrap(), root.join("real/a/b"));
        assert_eq!(resolved("dangling").unwrap(), root.join("real/new"));
        assert_eq!(resolved("missing/../link/a").unwrap(), root.join("real/a"));
        assert!(resolved("loop").is_err());
    }
}
