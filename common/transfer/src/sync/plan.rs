//! What has been decided for a sync.
//!
//! A *name* is a path relative to the two folders.

use std::collections::{BTreeMap, HashSet};

use adom_protocol::conversation::SyncOrders;

use crate::Subtrees;
use crate::manifest::Manifest;

/// What a sync will do, and what it will leave undone.
#[derive(Debug, Default)]
pub struct Plan {
    /// The copies, removals and changes of mode that the destination is to carry out.
    pub orders: SyncOrders,
    /// The names that were edited at the destination, and are left as they are.
    pub conflicts: Vec<String>,
    /// The names that only the destination has, and that stay only because this sync may not delete
    /// them.
    pub extra: Vec<String>,
    /// The names whose content is the same at both ends, each with its hash if that was read.
    pub(super) alike: BTreeMap<String, Option<String>>,
    /// The names that would be conflicts if the caller had not asked to overwrite them.
    pub(super) overwritten: HashSet<String>,
    /// What later syncs must go on leaving at the destination, although the source lacks it.
    pub(super) spared: Subtrees,
}

impl Plan {
    /// Counts the files and links that need no copying.
    pub fn count_unchanged(&self, source: &Manifest) -> usize {
        let states = self.alike.keys().filter_map(|name| source.entries.get(name));
        states.filter(|state| !state.is_folder()).count()
    }
}
