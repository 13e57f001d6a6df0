//! The folder in which displaced files are kept.

use std::io::{self, Read};
use std::path::PathBuf;

use adom_os::{Home, OwnerAndAttributes};
use adom_protocol::{Code, Error, Result, secret};
use adom_transfer::{Attributes, disk};
use cap_std::fs::{Dir, Metadata};

use crate::Kept;

/// A folder inside the state folder. It is made when something is first put in it.
#[derive(Clone)]
pub struct Store {
    home: Home,
    folder: PathBuf,
}

impl Store {
    pub fn new(home: &Home, folder: impl AsRef<std::path::Path>) -> Self {
        Self { home: home.clone(), folder: home.join(folder) }
    }

    /// Removes a kept file. One that cannot be removed only takes up room, until the store is next tidied.
    pub fn discard(&self, kept: &Kept) {
        let _ = std::fs::remove_file(self.path_of(kept));
    }

    pub(crate) fn folder(&self) -> io::Result<Dir> {
        match disk::open_ambient(&self.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                disk::open_ambient(&self.home.create_folder(&self.folder)?)
            }
            outcome => outcome,
        }
    }

    /// Describes a file that is about to be kept, under a new name.
    pub(crate) fn describe(found: &Metadata, extras: Option<OwnerAndAttributes>) -> Kept {
        Kept {
            name: secret::random_hex::<12>(),
            bytes: found.len(),
            attributes: Attributes::of(found),
            extras,
            is_original: false,
        }
    }

    /// Writes a kept file's content, whole or not at all.
    pub(crate) fn put(&self, kept: &Kept, mut content: impl Read) -> io::Result<std::fs::File> {
        let options = cap_std::fs::OpenOptions::new().write(true).create_new(true).clone();
        let mut file = self.folder()?.open_with(&kept.name, &options)?.into_std();
        if let Err(cause) = io::copy(&mut content, &mut file) {
            self.discard(kept);
            return Err(cause);
        }
        Ok(file)
    }

    pub(crate) fn has(&self, kept: &Kept) -> bool {
        self.path_of(kept).symlink_metadata().is_ok()
    }

    pub(crate) fn open(&self, kept: &Kept) -> Result<std::fs::File> {
        if !self.has(kept) {
            return Err(not_kept());
        }
        Ok(disk::open_ambient_file(&self.path_of(kept))?.into_std())
    }

    fn path_of(&self, kept: &Kept) -> PathBuf {
        self.folder.join(&kept.name)
    }
}

pub(crate) fn not_kept() -> Error {
    Error::new(Code::NOT_KEPT, "Its old content was not kept, so nothing was undone")
}
