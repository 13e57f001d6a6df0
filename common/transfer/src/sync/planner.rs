//! Deciding what a sync copies, removes and leaves. `docs/files.md` has the rules as a table.
//!
//! A *name* is a path relative to the two folders. At each name, the source's entry is the *wanted*
//! one and the destination's is the *current* one. The *baseline* records how the folders stood
//! when they last agreed.
//!
//! A name that only the destination has is *extra*. It is *spared* if a rule protects it from
//! removal, as for an ignored file. To *clear* a name is to remove it so that a copy can take its
//! place. The plan's *orders* are what the destination is told to copy, clear and remove.
//!
//! A *mirror* is a folder that `set_project_watch` keeps up to date. A sync into a mirror may
//! remove only what an earlier sync put there.

use std::collections::{HashMap, HashSet};

use adom_os::names::fold;

use super::{Comparison, Hashes, Plan};
use crate::manifest::Manifest;
use crate::{EntryState, Ignores, Subtrees, folders_above};

impl Comparison<'_> {
    /// Decides what to do, given the hashes of the files that this comparison has asked for.
    pub fn plan(&self, source_hashes: &Hashes, destination_hashes: &Hashes) -> Plan {
        let mut planner = Planner {
            comparison: self,
            source_hashes,
            destination_hashes,
            source_rules: self.source.ignore_rules.as_ref().map(Ignores::from_texts),
            extra_by_folded_name: extra_by_folded_name(self),
            occupied_folders: folders_with_unlisted_content(self.destination),
            decided: Subtrees::default(),
            plan: Plan::default(),
        };
        planner.plan_copies();
        planner.plan_removals();
        planner.plan_sparing();

        let mut plan = planner.plan;
        plan.orders.root_mode = self.source.root.as_ref().and_then(EntryState::mode);
        plan.conflicts.sort();
        plan
    }
}

/// Returns the folders that hold something which the manifest does not list.
fn folders_with_unlisted_content(manifest: &Manifest) -> HashSet<&str> {
    let unlisted = manifest.ignored.roots().chain(manifest.withheld.roots());
    unlisted.flat_map(|name| folders_above(name)).collect()
}

/// Says whether `rules` would ignore the entry that `manifest` has at `name`.
fn would_ignore(rules: &Ignores, name: &str, manifest: &Manifest) -> bool {
    if rules.find_ignoring_prefix(name, manifest.has_folder(name)).is_some() {
        return true;
    }
    // That tested only the name itself. Ignoring a folder also ignores everything in it.
    let is_folder = true;
    folders_above(name).any(|folder| rules.find_ignoring_prefix(folder, is_folder).is_some())
}

/// Returns the names that only the destination has, by their folded forms. To fold a name is to
/// drop its differences of case and accents. The map is empty unless the disk ignores case.
fn extra_by_folded_name<'a>(comparison: &Comparison<'a>) -> HashMap<String, &'a str> {
    let Comparison { source, destination, .. } = comparison;
    if !destination.folds_names {
        return HashMap::new();
    }
    let extra = destination.entries.keys().filter(|name| !source.has(name));
    extra.map(|name| (fold(name), name.as_str())).collect()
}

/// Whether one of the source's entries can be brought to the destination.
#[derive(PartialEq)]
enum Decision {
    Planned,
    Conflict,
}

/// What becomes of a name that only the destination has.
#[derive(PartialEq)]
enum Fate {
    /// It stays, and the reply does not mention it.
    Unmentioned,
    /// It stays, and the reply lists it as extra.
    Extra,
    /// It stays, and the reply lists it as a conflict.
    Conflict,
    Removed,
}

/// A [`Plan`] that is being made.
struct Planner<'a> {
    comparison: &'a Comparison<'a>,
    source_hashes: &'a Hashes,
    destination_hashes: &'a Hashes,
    source_rules: Option<Ignores>,
    /// The destination's names with which a new name could collide on a disk that ignores case.
    extra_by_folded_name: HashMap<String, &'a str>,
    /// The destination's folders that hold something which is to stay.
    occupied_folders: HashSet<&'a str>,
    /// The parts of the destination that, as a whole, are to be cleared away or are in conflict.
    decided: Subtrees,
    plan: Plan,
}

impl<'a> Planner<'a> {
    fn plan_copies(&mut self) {
        let Comparison { source, destination, .. } = self.comparison;
        let mut conflicting = Subtrees::default();
        for (name, wanted) in &source.entries {
            if conflicting.covers(name) {
                continue;
            }
            let decision = match destination.entries.get(name) {
                Some(current) => self.plan_update(name, wanted, current),
                None => self.plan_addition(name),
            };
            if decision == Decision::Conflict {
                self.plan.conflicts.push(name.clone());
                conflicting.insert(name.clone());
            }
        }
    }

    /// Plans for a name that the destination lacks.
    fn plan_addition(&mut self, name: &str) -> Decision {
        if let Some(other_spelling) = self.colliding_spelling(name) {
            return self.plan_clearing(name, other_spelling);
        }
        self.plan.orders.copy.push(name.to_owned());
        Decision::Planned
    }

    /// Returns the extra name that is in the way of `name` on a disk that ignores case.
    fn colliding_spelling(&self, name: &str) -> Option<&'a str> {
        // This saves folding every name when none can collide.
        if self.extra_by_folded_name.is_empty() {
            return None;
        }
        let other_spelling = *self.extra_by_folded_name.get(&fold(name))?;
        // Its fate may be decided already, as when its folder is being cleared.
        if self.decided.covers(other_spelling) {
            return None;
        }
        Some(other_spelling)
    }

    /// Plans for a name that both ends have.
    fn plan_update(&mut self, name: &str, wanted: &EntryState, current: &EntryState) -> Decision {
        if self.is_alike(name, wanted, current) {
            let sha256 = self.source_hashes.get(name).cloned();
            self.plan.alike.insert(name.to_owned(), sha256);
            if let Some(wanted_mode) = wanted.mode()
                && let Some(current_mode) = current.mode()
                && wanted_mode != current_mode
            {
                self.plan.orders.modes.insert(name.to_owned(), wanted_mode);
            }
            return Decision::Planned;
        }
        if current.is_folder() {
            return self.plan_clearing(name, name);
        }

        if self.would_lose_work(name, wanted, current) {
            if !self.comparison.policy.overwrite {
                return Decision::Conflict;
            }
            self.plan.overwritten.insert(name.to_owned());
        }
        // A file or a link is where the folder must go.
        if wanted.is_folder() {
            self.plan.orders.clear.insert(name.to_owned(), vec![name.to_owned()]);
        }
        self.plan.orders.copy.push(name.to_owned());
        Decision::Planned
    }

    /// Plans to copy `name` once `obstacle` has been removed with all that is in it. It is a
    /// conflict if any of that must stay.
    fn plan_clearing(&mut self, name: &str, obstacle: &str) -> Decision {
        self.decided.insert(obstacle.to_owned());
        let mut to_remove = vec![obstacle.to_owned()];
        to_remove.extend(self.comparison.destination.names_inside(obstacle).cloned());

        let holds_something_that_stays = self.occupied_folders.contains(obstacle);
        if holds_something_that_stays || !self.policy_allows_clearing(name, obstacle) {
            return Decision::Conflict;
        }
        for candidate in &to_remove {
            // Sparing is for names that the source lacks, and the source has `name` itself.
            let is_spared = candidate != name && self.is_spared(candidate);
            if is_spared
                || self.is_unknown_to_mirror(candidate)
                || self.is_protected_edit(candidate)
            {
                return Decision::Conflict;
            }
        }

        self.plan.orders.clear.insert(name.to_owned(), to_remove);
        self.plan.orders.copy.push(name.to_owned());
        Decision::Planned
    }

    /// Says whether the call's options allow `obstacle` to be removed to make room for `name`.
    fn policy_allows_clearing(&self, name: &str, obstacle: &str) -> bool {
        let Comparison { destination, policy, .. } = self.comparison;
        if policy.delete {
            return true;
        }
        let has_contents = destination.names_inside(obstacle).next().is_some();
        if !has_contents {
            let is_empty_folder = destination.has_folder(obstacle);
            return is_empty_folder || policy.overwrite;
        }
        let differs_in_case = obstacle != name;
        if differs_in_case {
            // The folder holds files that the source never had. Only `delete` may remove those.
            return false;
        }
        policy.overwrite
    }

    /// Plans for the names that only the destination has.
    fn plan_removals(&mut self) {
        let Comparison { source, destination, .. } = self.comparison;
        // In reverse order, what is in a folder is decided before the folder is.
        for name in destination.entries.keys().rev() {
            if source.has(name) || self.decided.covers(name) {
                continue;
            }

            let fate = self.fate_of_extra(name);
            match fate {
                Fate::Unmentioned => {}
                Fate::Extra => self.plan.extra.push(name.clone()),
                Fate::Conflict => self.plan.conflicts.push(name.clone()),
                Fate::Removed => self.plan.orders.remove.push(name.clone()),
            }
            // If the name stays, the folders above it must stay too.
            if fate != Fate::Removed {
                self.occupied_folders.extend(folders_above(name));
            }
        }
        self.plan.orders.remove.reverse();
        self.plan.extra.reverse();
    }

    fn fate_of_extra(&self, name: &str) -> Fate {
        if self.is_spared(name) {
            return Fate::Unmentioned;
        }
        if !self.comparison.policy.delete || self.is_unknown_to_mirror(name) {
            return Fate::Extra;
        }
        if self.is_protected_edit(name) {
            return Fate::Conflict;
        }
        let holds_something_that_stays = self.occupied_folders.contains(name);
        if holds_something_that_stays {
            return Fate::Unmentioned;
        }
        Fate::Removed
    }

    /// Works out what later syncs must spare. That includes what earlier syncs spared. If this sync
    /// is about to change the destination's ignore rules, it also includes all that the destination
    /// ignores now.
    fn plan_sparing(&mut self) {
        let Comparison { destination, baseline, .. } = self.comparison;
        let mut candidates: Vec<_> = baseline.spared_at_destination.roots().collect();
        let mut changed = self.plan.orders.copy.iter().chain(&self.plan.orders.remove);
        let changes_rules = changed.any(|name| destination.ignore_files_in_use.contains(name));
        if changes_rules {
            candidates.extend(destination.ignored.roots());
        }

        candidates.retain(|name| self.still_needs_sparing(name));
        self.plan.spared = candidates.into_iter().cloned().collect();
    }

    fn still_needs_sparing(&self, name: &str) -> bool {
        let Comparison { source, destination, .. } = self.comparison;
        let is_at_destination = destination.has(name) || destination.ignored.covers(name);
        // A file that the source now has is synced like any other. A folder that the source has may
        // still hold spared files at the destination.
        let is_synced_file = source.has(name) && !source.has_folder(name);
        is_at_destination && !is_synced_file
    }

    /// Says whether the two ends have the same content at this name.
    fn is_alike(&self, name: &str, wanted: &EntryState, current: &EntryState) -> bool {
        if self.comparison.must_compare_content(name) {
            // A file that could not be read has no hash, and counts as different.
            let source_hash = self.source_hashes.get(name);
            return source_hash.is_some() && source_hash == self.destination_hashes.get(name);
        }
        match (wanted, current) {
            // Files of one size get here only if neither has been touched since they agreed.
            (EntryState::File(wanted), EntryState::File(current)) => wanted.size == current.size,
            _ => wanted.looks_like(current),
        }
    }

    /// Says whether replacing the destination's file or link would lose work that the source lacks.
    fn would_lose_work(&self, name: &str, wanted: &EntryState, current: &EntryState) -> bool {
        let Comparison { baseline, policy, .. } = self.comparison;
        if baseline.has(name) {
            return self.was_edited(name);
        }
        let is_first_sync = baseline.entries.is_empty();
        if !is_first_sync {
            // Each end has made its own file since they last agreed.
            return true;
        }
        if policy.delete && !policy.is_mirror {
            // This first sync may delete the destination's own files, however new they are. So it
            // may also replace them.
            return false;
        }
        match (wanted, current) {
            (EntryState::File(wanted), EntryState::File(current)) => {
                // With no baseline, only a newer file is taken to hold work.
                current.modified > wanted.modified
            }
            _ => true,
        }
    }

    /// Says whether the name was edited at the destination, and this sync may not displace edits.
    fn is_protected_edit(&self, name: &str) -> bool {
        !self.comparison.policy.overwrite && self.was_edited(name)
    }

    /// Says whether the destination has changed this name since a sync last left it there.
    fn was_edited(&self, name: &str) -> bool {
        let Some(agreement) = self.comparison.baseline.entries.get(name) else { return false };
        let Some(current) = self.comparison.destination.entries.get(name) else { return false };

        if let Some(current_hash) = self.destination_hashes.get(name)
            && let Some(synced_hash) = &agreement.sha256
        {
            if current_hash == synced_hash {
                return false;
            }
            // The baseline lists the state that the last sync left, and after it the older states
            // that an undo would bring back. The hash is only of the first.
            let left_by_sync = agreement.destination.first();
            if left_by_sync.is_some_and(|state| state.looks_like(current)) {
                // The content is new, although the size and the time have not changed.
                return true;
            }
        }
        // Going back to one of the older states, by an undo, does not count as an edit.
        !agreement.knows_destination(current)
    }

    /// Says whether the destination is a mirror, and no earlier sync brought this name.
    fn is_unknown_to_mirror(&self, name: &str) -> bool {
        self.comparison.policy.is_mirror && !self.comparison.baseline.has(name)
    }

    /// Says whether the name is protected, so that the source's lack of it does not remove it.
    fn is_spared(&self, name: &str) -> bool {
        let Comparison { source, destination, baseline, .. } = self.comparison;
        if source.withheld.covers(name) || source.ignored.covers(name) {
            return true;
        }
        if baseline.has(name) {
            // The source had it, so no rule about ignoring explains its absence.
            return false;
        }

        let Some(rules) = &self.source_rules else { return false };
        let source_would_ignore = would_ignore(rules, name, destination);
        // Removing a `.gitignore` would expose what it names to the next sync's deletions.
        let protects_other_files = destination.ignore_files_in_use.contains(name);
        source_would_ignore || protects_other_files || baseline.spared_at_destination.covers(name)
    }
}
