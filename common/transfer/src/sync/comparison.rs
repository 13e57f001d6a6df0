//! The two folders of a sync side by side, and what must be read before a plan can be made.
//!
//! A *name* is a path relative to the folders. An *agreement* is the [`Baseline`]'s record of how
//! one name stood at both ends when they last agreed.

use std::collections::BTreeSet;

use super::Baseline;
use crate::EntryState;
use crate::manifest::Manifest;

/// What the caller allows a sync to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    /// Whether to remove what the source lacks.
    pub delete: bool,
    /// Whether to displace an edit at the destination, rather than report a conflict.
    pub overwrite: bool,
    /// Whether to compare files by content even where their size and time agree.
    pub checksum: bool,
    /// Whether the destination is a mirror, which follows the source as it changes. Only what an
    /// earlier sync brought may be removed from a mirror.
    pub is_mirror: bool,
}

/// Two folders, and how they stood when they last agreed.
///
/// Its methods are meant to be used in order:
///
/// 1. [`Self::hidden_at_source`], and then [`Self::hidden_at_destination`], name entries that must
///    be added to the manifests with [`Manifest::reveal`].
/// 2. [`Self::to_hash_at_source`] and [`Self::to_hash_at_destination`] name the files to hash.
/// 3. [`Self::plan`] decides what to do.
/// 4. [`Self::next_baseline`] says what to remember afterwards.
pub struct Comparison<'a> {
    /// The folder that is copied from.
    pub source: &'a Manifest,
    /// The folder that is changed.
    pub destination: &'a Manifest,
    /// What earlier syncs of these two folders have left.
    pub baseline: &'a Baseline,
    /// What this sync may do.
    pub policy: Policy,
}

impl Comparison<'_> {
    /// Returns, in order, the names that git tracks at the destination but that the source ignores.
    /// The source may be a copy with no git index, and then cannot know that they are tracked.
    pub fn hidden_at_source(&self) -> Vec<String> {
        let tracked = self.destination.tracked.iter();
        sorted_and_unique(tracked.filter(|name| self.source.ignored.covers(name)))
    }

    /// Returns, in order, the names that the destination ignores but that this sync must see.
    ///
    /// It must see every name that the source has. It must also see every name that was synced
    /// earlier, unless the source now ignores that name.
    pub fn hidden_at_destination(&self) -> Vec<String> {
        if self.destination.ignored.is_empty() {
            return Vec::new();
        }
        let synced_earlier = self.baseline.entries.keys();
        let still_synced = synced_earlier.filter(|name| !self.source.ignored.covers(name));
        let relevant = self.source.entries.keys().chain(still_synced);
        sorted_and_unique(relevant.filter(|name| self.destination.ignored.covers(name)))
    }

    /// Returns the files at the source whose hashes [`Self::plan`] needs.
    pub fn to_hash_at_source(&self) -> Vec<String> {
        let names = self.source.entries.keys();
        names
            .filter(|name| self.must_compare_content(name))
            .cloned()
            .collect()
    }

    /// Returns the files at the destination whose hashes [`Self::plan`] needs.
    pub fn to_hash_at_destination(&self) -> Vec<String> {
        let names = self.destination.entries.keys();
        names
            .filter(|name| self.must_compare_content(name) || self.may_be_only_touched(name))
            .cloned()
            .collect()
    }

    /// Says whether both ends have a file of the same size at `name`, and only their hashes can
    /// show whether the two are alike.
    pub(super) fn must_compare_content(&self, name: &str) -> bool {
        let Some(source) = self.source.entries.get(name) else { return false };
        let Some(destination) = self.destination.entries.get(name) else { return false };
        if !are_files_of_one_size(source, destination) {
            return false;
        }
        if self.policy.checksum {
            return true;
        }
        let Some(agreement) = self.baseline.entries.get(name) else { return true };
        !agreement.still_holds(source, destination)
    }

    /// Says whether the destination's file has been touched since the last sync, and only its hash
    /// can show whether its content has changed.
    fn may_be_only_touched(&self, name: &str) -> bool {
        let Some(current) = self.destination.entries.get(name) else { return false };
        let Some(agreement) = self.baseline.entries.get(name) else { return false };
        let Some(last_synced) = agreement.destination.first() else { return false };

        let was_touched = !current.is_untouched_since(last_synced);
        let has_hash_to_compare = agreement.sha256.is_some();
        was_touched && has_hash_to_compare && are_files_of_one_size(current, last_synced)
    }
}

fn are_files_of_one_size(first: &EntryState, second: &EntryState) -> bool {
    match (first, second) {
        (EntryState::File(first), EntryState::File(second)) => first.size == second.size,
        _ => false,
    }
}

fn sorted_and_unique<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let names: BTreeSet<_> = names.collect();
    names.into_iter().cloned().collect()
}
