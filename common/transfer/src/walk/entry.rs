//! One file, folder or link that a walk visits.

use std::ffi::OsStr;
use std::io;

use adom_protocol::{Code, Error, Result};
use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, File, Metadata};

use crate::disk;

/// A file, folder or link that a walk has reached.
pub struct Entry<'a> {
    /// Its path from the top of the walk, with `/` between folders. [`crate::path_under`] turns
    /// that into a real path.
    pub name: &'a str,
    /// Its own metadata, and never that of a link's target.
    pub metadata: &'a Metadata,
    pub(super) parent: &'a Dir,
    pub(super) file_name: &'a OsStr,
}

impl Entry<'_> {
    /// Opens the file. It fails if another file has taken the place of the one that the walk
    /// examined.
    pub fn open(&self) -> Result<File> {
        let (file, opened) = disk::open_file(self.parent, self.file_name)?;
        let is_same_file =
            opened.dev() == self.metadata.dev() && opened.ino() == self.metadata.ino();
        if !is_same_file {
            let message = "It was replaced while its folder was being read";
            return Err(Error::new(Code::FILE_CHANGED, message));
        }
        Ok(file)
    }

    /// Reads where a link points, without going there.
    pub fn link_target(&self) -> io::Result<String> {
        disk::link_text(self.parent, self.file_name)
    }
}
