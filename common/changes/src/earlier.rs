//! What was at a path before another program ran, for when nobody can say what it will change.
//!
//! An [`Earlier`] is taken of everything that the program could change. Only those that it did
//! change are then given to [`Editor::watch_earlier`](crate::Editor::watch_earlier).

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use adom_log::LogError;
use adom_os::OwnerAndAttributes;
use adom_protocol::Result;
use cap_std::fs::Metadata;

use crate::log::NotAFile;
use crate::properties::folder_extras;
use crate::{KeptFile, paths};

/// A file, a folder or a link as it once was.
pub struct Earlier(pub(crate) State);

/// Whether a path's folder still lists it, under exactly that name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// It does.
    Listed,
    /// It does not. On a disk that ignores case, the path may still lead to a renamed file.
    Gone,
}

pub(crate) enum State {
    File(FileCopy),
    NotAFile(NotAFile),
}

/// A copy of a file, which is removed when this is dropped.
pub(crate) struct FileCopy {
    pub path: PathBuf,
    /// The [`paths::identity`] of the original.
    pub identity: String,
    /// The original's size and properties.
    pub original: KeptFile,
}

impl Earlier {
    /// Notes what `metadata` says is at `path`. A file is copied into the folder `copies`.
    ///
    /// No link is followed, so a program that is already running cannot have a secret copied.
    pub fn take(path: &Path, metadata: &Metadata, copies: &Path) -> Result<Self> {
        if let Some(not_a_file) = describe_if_not_a_file(path, metadata)? {
            return Ok(Self(State::NotAFile(not_a_file)));
        }
        let file = paths::open_file(path)?.into_std();
        let opened = Metadata::from_file(&file)?;
        let original = KeptFile::with_extras(&opened, OwnerAndAttributes::of(&file)?);
        let identity = paths::identity(&opened);
        let copy = FileCopy { path: copies.join(&original.name), identity, original };
        copy_file(&file, &copy.path)?;
        Ok(Self(State::File(copy)))
    }
}

impl Drop for FileCopy {
    fn drop(&mut self) {
        std::fs::remove_file(&self.path).or_debug("cannot remove the copy of a file");
    }
}

/// Describes a folder or a link. Anything else gives `None`.
pub(crate) fn describe_if_not_a_file(path: &Path, metadata: &Metadata) -> Result<Option<NotAFile>> {
    if metadata.is_symlink() {
        return Ok(Some(NotAFile::Link { target: paths::read_link(path)? }));
    }
    if !metadata.is_dir() {
        return Ok(None);
    }
    let extras = folder_extras(&paths::open_folder(path)?);
    let extras = extras.or_debug("cannot read a watched folder's attributes");
    Ok(Some(NotAFile::Folder { mode: adom_os::mode_of(metadata), extras }))
}

fn copy_file(mut source: &File, destination: &Path) -> io::Result<()> {
    // A clone takes no room, and no time that depends on the file's size. It needs APFS.
    #[cfg(target_os = "macos")]
    {
        use rustix::fs::{CWD, CloneFlags, fclonefileat};

        let cloned = fclonefileat(source, CWD, destination, CloneFlags::empty());
        if cloned.is_ok() {
            return Ok(());
        }
    }
    io::copy(&mut source, &mut File::create_new(destination)?)?;
    Ok(())
}
