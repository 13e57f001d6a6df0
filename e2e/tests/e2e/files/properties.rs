//! A record of a file's metadata, for tests that check that a change preserves the metadata.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// All that a file or folder has besides its content and its times.
#[derive(Debug, PartialEq)]
pub struct Properties {
    /// The file's type and its permission bits.
    pub mode: u32,
    user: u32,
    group: u32,
    link_count: u64,
    /// The extended attributes by name. An access control list is stored as one of them.
    pub attributes: BTreeMap<OsString, Option<Vec<u8>>>,
}

impl Properties {
    /// Reads the properties of a file or folder.
    pub fn of(path: &Path) -> Self {
        let mut attributes = BTreeMap::new();
        for name in xattr::list(path).unwrap() {
            let value = xattr::get(path, &name).unwrap();
            attributes.insert(name, value);
        }

        let metadata = path.metadata().unwrap();
        Self {
            mode: metadata.mode(),
            user: metadata.uid(),
            group: metadata.gid(),
            link_count: metadata.nlink(),
            attributes,
        }
    }
}

/// Returns the inode number of a file, which all of its hard links share.
pub fn inode_of(path: &Path) -> u64 {
    path.metadata().unwrap().ino()
}
