//! One change that a command attempts in its folder.

use std::io;
use std::path::{Path, PathBuf};

use adom_changes::paths;

/// The folders into which package managers unpack other people's projects.
///
/// Those come with editors' settings and sample keys of their own, which the owner's tools do not
/// take for this project's. So the rules about such names do not hold inside these folders.
pub const DEPENDENCY_FOLDERS: &[&str] = &[
    ".gradle",
    ".pio",
    ".tox",
    ".venv",
    "_deps",
    "managed_components",
    "node_modules",
    "site-packages",
];

/// A change. Each path is strictly inside the folder, and has no link before its last name.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// Making a file, or opening one to change its content.
    Write(&'a Path),
    /// Making a folder.
    MakeFolder(&'a Path),
    /// Making a symbolic link at `path`, which holds `target`.
    MakeLink { path: &'a Path, target: &'a Path },
    /// Giving the file at `from` the second name `to`.
    HardLink { from: &'a Path, to: &'a Path },
    /// Moving a file, a link or a whole folder.
    Move { from: &'a Path, to: &'a Path },
    /// Removing a file, a link or an empty folder.
    Remove(&'a Path),
    /// Changing the permission bits of a file or a folder.
    ChangeMode(&'a Path),
}

/// Says whether a folder of this name is one into which a package manager unpacks.
pub fn is_dependency_folder(name: &std::ffi::OsStr) -> bool {
    DEPENDENCY_FOLDERS.iter().any(|folder| name == *folder)
}

/// What kind of thing is at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
}

/// One of the things that a [`Step::Move`] moves.
pub struct Moved {
    pub from: PathBuf,
    pub to: PathBuf,
    pub kind: Kind,
}

/// Lists what is at `from` and then all that is in it, each with the path that it will have.
///
/// The list is empty if there is nothing at `from`.
pub fn list_moved(from: &Path, to: &Path) -> io::Result<Vec<Moved>> {
    let Some(metadata) = paths::metadata(from)? else { return Ok(Vec::new()) };
    let kind = kind_of(metadata.file_type());
    let mut all = vec![Moved { from: from.to_owned(), to: to.to_owned(), kind }];

    // The list grows while it is read, since each folder adds its entries to the end.
    let mut next = 0;
    while let Some(moved) = all.get(next) {
        if moved.kind == Kind::Folder {
            let contents = list_contents(moved)?;
            all.extend(contents);
        }
        next += 1;
    }
    Ok(all)
}

fn list_contents(folder: &Moved) -> io::Result<Vec<Moved>> {
    let mut contents = Vec::new();
    for entry in paths::open_folder(&folder.from)?.entries()? {
        let entry = entry?;
        let name = entry.file_name();
        let kind = kind_of(entry.file_type()?);
        contents.push(Moved { from: folder.from.join(&name), to: folder.to.join(&name), kind });
    }
    Ok(contents)
}

fn kind_of(file_type: cap_std::fs::FileType) -> Kind {
    if file_type.is_dir() {
        Kind::Folder
    } else if file_type.is_symlink() {
        Kind::Link
    } else {
        Kind::File
    }
}
