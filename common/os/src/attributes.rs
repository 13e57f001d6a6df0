//! The metadata of a file other than its permission bits and its times.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The attribute in which Linux keeps a program's privileges. Writing to the program removes it.
const CAPABILITIES: &str = "security.capability";

/// A file's owner, group, special mode bits and extended attributes.
///
/// On Linux the attributes include the access control list. On Windows all of this is empty.
/// The `unix` and `windows` modules each implement [`OwnerAndAttributes::of`] and
/// [`OwnerAndAttributes::apply`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerAndAttributes {
    pub(crate) user: Option<u32>,
    pub(crate) group: Option<u32>,
    /// The set-user-id, set-group-id and sticky bits.
    pub(crate) special_bits: u32,
    /// Each attribute's value, in hexadecimal, by its name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) attributes: BTreeMap<String, String>,
}

impl OwnerAndAttributes {
    /// Removes the privileges that were given to a file's old content, so that new content does
    /// not inherit them.
    #[must_use]
    pub fn without_privileges(mut self) -> Self {
        self.special_bits = 0;
        self.attributes.remove(CAPABILITIES);
        self
    }

    /// Puts back the owner, group, special bits and attributes that the same file had `earlier`.
    /// Attributes that have been added since then are kept.
    #[must_use]
    pub fn restoring(mut self, earlier: &Self) -> Self {
        self.user = earlier.user.or(self.user);
        self.group = earlier.group.or(self.group);
        self.special_bits = earlier.special_bits;
        self.attributes.extend(earlier.attributes.clone());
        self
    }
}
