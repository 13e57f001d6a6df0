//! How two folders stood when they last agreed, by which an edit is told from a copy that is merely out of date.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Comparison, Outcome, Plan};
use crate::Sent;
use crate::manifest::{Stamp, Subtrees};

/// This many syncs in a row can be undone without the next one taking the result for an edit.
const STATES_REMEMBERED: usize = 4;

/// What earlier syncs have settled between a source and a destination. The default is that of a first sync.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Baseline {
    pub(super) entries: BTreeMap<String, Agreement>,
    /// What the source's own ignore rules protected until a sync changed those rules.
    spared_at_source: Subtrees,
    /// The same for the destination. A later sync must not delete what an earlier one spared.
    pub(super) spared_at_destination: Subtrees,
}

/// The states of one name that can be replaced without losing anybody's work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Agreement {
    /// The state that the source had, and then any before it that an undo would bring back.
    pub source: Vec<Stamp>,
    /// The same for the destination.
    pub destination: Vec<Stamp>,
    /// The hash of the content that both had, if it was ever read.
    pub sha256: Option<String>,
}

impl Agreement {
    /// Says whether both ends still look as they did when they agreed.
    pub fn still_holds(&self, source: &Stamp, destination: &Stamp) -> bool {
        let is_latest = |known: &[Stamp], stamp: &Stamp| {
            known.first().is_some_and(|latest| stamp.is_untouched_since(latest))
        };
        is_latest(&self.source, source) && is_latest(&self.destination, destination)
    }

    /// Notes the states that the two ends now agree on. The destination's earlier ones stay safe to replace.
    fn advance(&mut self, source: Stamp, destination: Stamp) {
        self.source = vec![source];
        // Only a file can be known again: a folder or a link that is made anew looks like the old one.
        self.destination
            .retain(|earlier| earlier.as_file().is_some() && !earlier.looks_like(&destination));
        self.destination.insert(0, destination);
        self.destination.truncate(STATES_REMEMBERED);
    }

    pub fn knows_destination(&self, stamp: &Stamp) -> bool {
        self.destination.iter().any(|known| known.looks_like(stamp))
    }
}

impl Baseline {
    /// Gives the same baseline for a sync in the other direction.
    #[must_use]
    pub fn reversed(mut self) -> Self {
        for agreement in self.entries.values_mut() {
            std::mem::swap(&mut agreement.source, &mut agreement.destination);
        }
        std::mem::swap(&mut self.spared_at_source, &mut self.spared_at_destination);
        self
    }

    /// Gives the baseline to store before `plan` is carried out, if a crash in the middle would otherwise lose track of
    /// what is spared.
    pub fn before(&self, plan: &Plan) -> Option<Self> {
        if plan.spared == self.spared_at_destination {
            return None;
        }
        Some(Self { spared_at_destination: plan.spared.clone(), ..self.clone() })
    }
}

impl Comparison<'_> {
    /// Gives the baseline for the next sync, now that `plan` has been carried out and `sent` has travelled.
    pub fn next_baseline(
        &self,
        plan: &Plan,
        sent: &BTreeMap<String, Sent>,
        outcome: &Outcome,
    ) -> Baseline {
        let mut next = self.baseline.clone();
        next.spared_at_destination = plan.spared.clone();
        next.entries.retain(|name, _| self.is_still_of_interest(name));

        for (name, sha256) in &plan.alike {
            let Some(source) = self.source.entries.get(name) else { continue };
            let Some(destination) = self.destination.entries.get(name) else { continue };
            let agreement = next.entries.entry(name.clone()).or_default();
            if !agreement.still_holds(source, destination) {
                agreement.advance(source.clone(), destination.clone());
                agreement.sha256.clone_from(sha256);
            }
        }
        for name in &plan.orders.copy {
            // Work that `overwrite` displaced is an edit again if an undo brings it back.
            if let Some(outdated @ Stamp::File(_)) = self.destination.entries.get(name)
                && !plan.overwritten.contains(name)
            {
                let agreement = next.entries.entry(name.clone()).or_default();
                if !agreement.knows_destination(outdated) {
                    agreement.destination.push(outdated.clone());
                }
            }
            let Some(Sent { stamp, sha256 }) = sent.get(name) else { continue };
            if !outcome.missing.contains(name) {
                let listed_change = self.source.entries.get(name).and_then(Stamp::changed);
                let agreement = next.entries.entry(name.clone()).or_default();
                agreement.advance(
                    stamp.clone().changed_by(listed_change),
                    stamp.clone().changed_by(outcome.finished_at),
                );
                agreement.sha256.clone_from(sha256);
            }
        }
        next
    }

    /// A name is forgotten once the source has come to ignore it, or a sync finds that the destination has lost it.
    /// So one that this sync removes is still known if an undo brings it back.
    fn is_still_of_interest(&self, name: &str) -> bool {
        let is_at_destination =
            self.destination.entries.contains_key(name) || self.destination.withheld.covers(name);
        let is_ignored_at_source =
            self.source.ignored.covers(name) && !self.source.entries.contains_key(name);
        is_at_destination && !is_ignored_at_source
    }
}
