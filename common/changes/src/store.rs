//! The folder in which replaced and deleted files are kept for an undo.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use adom_os::Home;
use adom_protocol::{Code, Error, Result};
use adom_transfer::disk;
use cap_std::fs::{Dir, OpenOptions};

use crate::KeptFile;

/// A folder of displaced files. It is made when something is first put in it.
#[derive(Clone)]
pub struct Store {
    home: Home,
    folder: PathBuf,
}

impl Store {
    /// Names the store at `folder`, which is relative to the state folder.
    pub fn new(home: &Home, folder: impl AsRef<Path>) -> Self {
        Self { home: home.clone(), folder: home.join(folder) }
    }

    /// Removes a kept file. One that cannot be removed only takes up room until the next cleanup.
    pub fn discard(&self, kept: &KeptFile) {
        match std::fs::remove_file(self.path_of(kept)) {
            Ok(()) => {}
            // It was never put here, or has been moved back.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => tracing::warn!(%error, "cannot remove a kept file"),
        }
    }

    /// Opens the store's folder, and first makes it if need be.
    pub(crate) fn open_folder(&self) -> io::Result<Dir> {
        match disk::open_ambient(&self.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                let created = self.home.create_folder(&self.folder)?;
                disk::open_ambient(&created)
            }
            result => result,
        }
    }

    /// Writes a kept file's content, whole or not at all, and returns the open file.
    pub(crate) fn put(&self, kept: &KeptFile, mut content: impl Read) -> io::Result<std::fs::File> {
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        let mut file = self.open_folder()?.open_with(&kept.name, &options)?.into_std();
        if let Err(cause) = io::copy(&mut content, &mut file) {
            self.discard(kept);
            return Err(cause);
        }
        Ok(file)
    }

    pub(crate) fn has(&self, kept: &KeptFile) -> bool {
        self.path_of(kept).symlink_metadata().is_ok()
    }

    pub(crate) fn open(&self, kept: &KeptFile) -> Result<std::fs::File> {
        if !self.has(kept) {
            return Err(not_kept());
        }
        let file = disk::open_ambient_file(&self.path_of(kept))?;
        Ok(file.into_std())
    }

    /// Reads all of a kept file into memory.
    pub(crate) fn read(&self, kept: &KeptFile) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(kept)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn path_of(&self, kept: &KeptFile) -> PathBuf {
        self.folder.join(&kept.name)
    }
}

/// Returns the error for an undo that needs a file which the store does not have.
pub(crate) fn not_kept() -> Error {
    Error::new(Code::NOT_KEPT, "Its old content was not kept, so nothing was undone")
}
