//! Bringing the baseline up to date with what a sync does.
//!
//! The [`Baseline`] records how each name stood when the two folders last agreed, and so which of
//! the destination's files can be replaced without losing work. It also lists the names that are
//! *spared*: those that stay at the destination although the source lacks them.

use std::collections::BTreeMap;

use super::{Baseline, Comparison, Outcome, Plan};
use crate::{EntryState, Sent};

impl Comparison<'_> {
    /// Returns the baseline to store before `plan` is carried out, if a crash in the middle would
    /// otherwise lose track of what is spared.
    pub fn provisional_baseline(&self, plan: &Plan) -> Option<Baseline> {
        if plan.spared == self.baseline.spared_at_destination {
            return None;
        }
        Some(self.baseline_sparing(plan))
    }

    /// Returns the baseline for the next sync, once `plan` has been carried out.
    pub fn next_baseline(
        &self,
        plan: &Plan,
        sent: &BTreeMap<String, Sent>,
        outcome: &Outcome,
    ) -> Baseline {
        let mut next = self.baseline_sparing(plan);
        next.entries.retain(|name, _| self.is_worth_remembering(name));

        for (name, sha256) in &plan.alike {
            self.record_alike(&mut next, name, sha256.as_ref());
        }
        for name in &plan.orders.copy {
            // A file that the `overwrite` option displaced held somebody's edit. It is not recorded
            // as outdated, so that it counts as an edit again if an undo brings it back.
            let displaced_an_edit = plan.overwritten.contains(name);
            if !displaced_an_edit {
                self.record_outdated(&mut next, name);
            }
            if let Some(sent) = sent.get(name)
                && !outcome.missing.contains(name)
            {
                self.record_copied(&mut next, name, sent, outcome);
            }
        }
        next
    }

    /// Returns a copy of the baseline whose spared names are those of `plan`.
    fn baseline_sparing(&self, plan: &Plan) -> Baseline {
        let mut baseline = self.baseline.clone();
        baseline.spared_at_destination = plan.spared.clone();
        baseline
    }

    /// Says whether a name stays in the baseline.
    fn is_worth_remembering(&self, name: &str) -> bool {
        // The source can have a name in spite of an ignore rule, as when git tracks it.
        let is_ignored_at_source = self.source.ignored.covers(name) && !self.source.has(name);
        if is_ignored_at_source {
            return false;
        }
        // The destination was listed before this sync changed it. So a name that this sync removes
        // stays in the baseline, and is still known if an undo brings it back.
        self.destination.has(name) || self.destination.withheld.covers(name)
    }

    /// Records a name that was found to be the same at both ends.
    fn record_alike(&self, next: &mut Baseline, name: &str, sha256: Option<&String>) {
        let Some(source) = self.source.entries.get(name) else { return };
        let Some(destination) = self.destination.entries.get(name) else { return };
        let agreement = next.entries.entry(name.to_owned()).or_default();
        if !agreement.still_holds(source, destination) {
            agreement.advance(source.clone(), destination.clone(), sha256.cloned());
        }
    }

    /// Records that the destination's old file is safe to replace again, should it come back.
    fn record_outdated(&self, next: &mut Baseline, name: &str) {
        let Some(outdated @ EntryState::File(_)) = self.destination.entries.get(name) else {
            return;
        };
        let agreement = next.entries.entry(name.to_owned()).or_default();
        if !agreement.knows_destination(outdated) {
            agreement.destination.push(outdated.clone());
        }
    }

    /// Records a name that has arrived at the destination.
    fn record_copied(&self, next: &mut Baseline, name: &str, sent: &Sent, outcome: &Outcome) {
        // Each end's change time (its ctime) is by its own clock. The new copy's change time was
        // not read, but it is no later than the end of the sync.
        let listed_change_time = self.source.entries.get(name).and_then(EntryState::change_time);
        let source = sent.state.clone().with_change_time(listed_change_time);
        let destination = sent.state.clone().with_change_time(outcome.finished_at);

        let agreement = next.entries.entry(name.to_owned()).or_default();
        agreement.advance(source, destination, sent.sha256.clone());
    }
}
