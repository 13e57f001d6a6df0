//! The reading and writing of a file's owner, group and extended attributes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};

use xattr::FileExt;

use super::modes::{self, PERMISSION_BITS, SPECIAL_BITS};
use crate::attributes::OwnerAndAttributes;
use crate::path_text;

/// macOS gives these to a file by itself, and lets no program set or remove them.
const SYSTEM_ATTRIBUTES: [&str; 2] = ["com.apple.provenance", "com.apple.macl"];

impl OwnerAndAttributes {
    /// Reads the owner and attributes of an open file or folder.
    pub fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self {
            user: Some(metadata.uid()),
            group: Some(metadata.gid()),
            special_bits: metadata.mode() & SPECIAL_BITS,
            attributes: read_attributes(file)?,
        })
    }

    /// Gives a file or folder exactly this owner and these attributes, with the permissions `mode`.
    ///
    /// It sets all that it can, and then reports the first thing that it could not set.
    pub fn apply(&self, file: &File, mode: Option<u32>) -> io::Result<()> {
        let current = Self::of(file)?;
        let mut outcomes = Vec::new();

        if self.group != current.group {
            outcomes.push(fchown(file, None, self.group));
        }
        if self.user != current.user {
            outcomes.push(fchown(file, self.user, None));
        }

        // Even a new file may have attributes to remove, since it inherits its folder's default
        // access list.
        for name in current.attributes.keys() {
            if !self.attributes.contains_key(name) {
                outcomes.push(file.remove_xattr(path_text::to_path(name)));
            }
        }
        // The access list can take away the permission to set other attributes, so it must come
        // after them. It is a `system.*` attribute, which reverse order puts after `user.*`.
        for (name, value) in self.attributes.iter().rev() {
            if current.attributes.get(name) != Some(value) {
                let value = hex::decode(value).map_err(io::Error::other)?;
                outcomes.push(file.set_xattr(path_text::to_path(name), &value));
            }
        }

        if let Some(mode) = mode {
            let whole_mode = (mode & PERMISSION_BITS) | self.special_bits;
            outcomes.push(modes::set_all_bits(file, whole_mode));
        }
        let first_failure = outcomes.into_iter().find(Result::is_err);
        first_failure.unwrap_or(Ok(()))
    }
}

fn read_attributes(file: &File) -> io::Result<BTreeMap<String, String>> {
    let mut attributes = BTreeMap::new();
    let names = match file.list_xattr() {
        Ok(names) => names,
        Err(error) if is_unsupported(&error) => return Ok(attributes),
        Err(error) => return Err(error),
    };

    for name in names {
        if SYSTEM_ATTRIBUTES.iter().any(|system| name == *system) {
            continue;
        }
        if let Some(value) = file.get_xattr(&name)? {
            attributes.insert(path_text::to_text(&name), hex::encode(value));
        }
    }
    Ok(attributes)
}

fn is_unsupported(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOTSUP | libc::ENOSYS))
}
