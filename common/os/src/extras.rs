//! What a file has besides its content, its permission bits and its time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use serde::{Deserialize, Serialize};

use crate::native;

/// Linux keeps a program's privileges in this attribute, and drops it when the program is written to.
const CAPABILITIES: &str = "security.capability";

/// A file's owner, group and extended attributes. On Linux the last include its access control list.
/// On Windows this is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Extras {
    pub(crate) user: Option<u32>,
    pub(crate) group: Option<u32>,
    /// The set-user-id, set-group-id and sticky bits.
    pub(crate) special_bits: u32,
    /// Each attribute's value, in hexadecimal, by its name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) attributes: BTreeMap<String, String>,
}

impl Extras {
    /// Reads those of an open file or folder.
    pub fn of(file: &File) -> io::Result<Self> {
        native::read_extras(file)
    }

    /// Leaves out the privileges that were given to the old content, which new content must not inherit.
    #[must_use]
    pub fn without_privileges(mut self) -> Self {
        self.special_bits = 0;
        self.attributes.remove(CAPABILITIES);
        self
    }

    /// Puts back all that `earlier` had, and keeps the attributes that have been added since.
    #[must_use]
    pub fn restoring(mut self, earlier: &Self) -> Self {
        self.user = earlier.user.or(self.user);
        self.group = earlier.group.or(self.group);
        self.special_bits = earlier.special_bits;
        self.attributes.extend(earlier.attributes.clone());
        self
    }

    /// Gives a file or folder exactly these, and the permission bits `mode`.
    /// It sets all that it can, and then reports the first thing that it could not.
    pub fn apply(&self, file: &File, mode: Option<u32>) -> io::Result<()> {
        native::apply_extras(self, file, mode)
    }
}
