//! The baseline, which is how two synchronized folders stood when they last agreed. By it, a sync
//! tells a file that was edited at the destination from one that is merely out of date.
//!
//! A *name* is a path relative to the folders. A name is *spared* if a sync leaves it at the
//! destination although the source lacks it.

use std::collections::BTreeMap;
use std::mem::swap;

use serde::{Deserialize, Serialize};

use crate::{EntryState, Subtrees};

/// How many of the destination's states are remembered for each name. They let a sync recognize a
/// file that an undo has brought back, rather than mistake it for an edit.
const MAX_REMEMBERED_STATES: usize = 4;

/// What earlier syncs of a source and a destination have left. The default is for a first sync.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Baseline {
    pub(super) entries: BTreeMap<String, Agreement>,
    /// The counterpart of `spared_at_destination`, for a sync in the other direction.
    spared_at_source: Subtrees,
    /// The names that an earlier sync spared because the destination's ignore rules named them.
    /// They are remembered once those rules have changed, so that a later sync spares them too.
    pub(super) spared_at_destination: Subtrees,
}

impl Baseline {
    /// Returns the same baseline for a sync in the other direction.
    #[must_use]
    pub fn reversed(mut self) -> Self {
        for agreement in self.entries.values_mut() {
            swap(&mut agreement.source, &mut agreement.destination);
        }
        swap(&mut self.spared_at_source, &mut self.spared_at_destination);
        self
    }

    /// Says whether an earlier sync has left this name the same at both ends.
    pub(super) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }
}

/// The states of one name that can be replaced without losing anybody's work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Agreement {
    /// The state that the source had, and then any earlier ones that an undo would bring back.
    pub source: Vec<EntryState>,
    /// The state that the destination had, and then any earlier ones likewise.
    pub destination: Vec<EntryState>,
    /// The hash of the content that both had, if it was ever read.
    pub sha256: Option<String>,
}

impl Agreement {
    /// Says whether neither end has been touched since they agreed.
    pub fn still_holds(&self, source: &EntryState, destination: &EntryState) -> bool {
        let Some(agreed_source) = self.source.first() else { return false };
        let Some(agreed_destination) = self.destination.first() else { return false };
        source.is_untouched_since(agreed_source)
            && destination.is_untouched_since(agreed_destination)
    }

    /// Records a new agreement. The destination's earlier states stay safe to replace.
    pub fn advance(&mut self, source: EntryState, destination: EntryState, sha256: Option<String>) {
        // Only a file can be recognized again: a folder or link made anew looks like the old one.
        self.destination.retain(|earlier| earlier.as_file().is_some());
        self.destination.retain(|earlier| !earlier.looks_like(&destination));
        self.destination.insert(0, destination);
        self.destination.truncate(MAX_REMEMBERED_STATES);

        self.source = vec![source];
        self.sha256 = sha256;
    }

    /// Says whether `state` is one of the destination's states that are safe to replace.
    pub fn knows_destination(&self, state: &EntryState) -> bool {
        self.destination.iter().any(|known| known.looks_like(state))
    }
}
