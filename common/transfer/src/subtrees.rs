//! A set of whole parts of a folder tree.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::folders_above;

/// A set of names in which a folder stands for all that is in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Subtrees {
    roots: BTreeSet<String>,
}

impl Subtrees {
    /// Adds a name, with all that is under it.
    pub fn insert(&mut self, name: String) {
        self.roots.insert(name);
    }

    /// Removes a name that was added. It stays covered if a folder above it was added too.
    pub fn remove(&mut self, name: &str) {
        self.roots.remove(name);
    }

    /// Says whether `name`, or a folder above it, has been added.
    pub fn covers(&self, name: &str) -> bool {
        self.roots.contains(name) || folders_above(name).any(|folder| self.roots.contains(folder))
    }

    /// Says whether the set covers nothing.
    pub fn is_empty(&self) -> bool {
        self.roots.is_empty()
    }

    /// Yields the names that were added, in order.
    pub fn roots(&self) -> impl Iterator<Item = &String> {
        self.roots.iter()
    }
}

impl FromIterator<String> for Subtrees {
    fn from_iter<I: IntoIterator<Item = String>>(names: I) -> Self {
        Self { roots: names.into_iter().collect() }
    }
}
