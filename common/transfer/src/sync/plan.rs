//! Deciding what a sync copies, removes and leaves.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use adom_os::names::fold;
use adom_protocol::conversation::SyncOrders;

use super::Baseline;
use crate::folders_above;
use crate::ignores::Ignores;
use crate::manifest::{Manifest, Stamp, Subtrees};

/// What the caller allows a sync to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    /// What the source lacks is removed.
    pub delete: bool,
    /// An edit at the destination is displaced rather than kept.
    pub overwrite: bool,
    /// Files are compared by content even where their size and time agree.
    pub checksum: bool,
    /// Only what an earlier sync brought may be removed.
    pub is_mirror: bool,
}

/// The SHA-256 of some of one end's files, by name. A file that could not be read has none.
pub type Hashes = BTreeMap<String, String>;

/// What a sync will do, and what it will leave undone.
#[derive(Debug, Default)]
pub struct Plan {
    pub orders: SyncOrders,
    /// The names that were edited at the destination, and are left as they are.
    pub conflicts: Vec<String>,
    /// The names that only the destination has, and that stay although nothing protects them.
    pub extra: Vec<String>,
    /// The names whose content is the same at both ends, with its hash where that was read.
    pub(super) alike: BTreeMap<String, Option<String>>,
    /// The names that would be conflicts but for [`Policy::overwrite`].
    pub(super) overwritten: HashSet<String>,
    /// What later syncs must go on sparing at the destination.
    pub(super) spared: Subtrees,
}

impl Plan {
    /// Counts the files and links that need no copying.
    pub fn count_unchanged(&self, source: &Manifest) -> usize {
        let stamps = self.alike.keys().filter_map(|name| source.entries.get(name));
        stamps.filter(|stamp| !stamp.is_folder()).count()
    }
}

/// Two folders, and how they stood when they last agreed.
pub struct Comparison<'a> {
    pub source: &'a Manifest,
    pub destination: &'a Manifest,
    pub baseline: &'a Baseline,
    pub policy: Policy,
}

impl Comparison<'_> {
    /// Gives the names that git tracks at the destination and that the source, which may be a copy with no index,
    /// ignores. What is there must be added to its manifest, by [`Manifest::reveal`], before anything else is asked.
    pub fn hidden_at_source(&self) -> Vec<String> {
        let tracked = self.destination.tracked.iter();
        let hidden: BTreeSet<_> = tracked
            .filter(|name| self.source.ignored.covers(name))
            .cloned()
            .collect();
        hidden.into_iter().collect()
    }

    /// Gives the names that matter to this sync though the destination's own rules ignore them. They must be revealed
    /// next, in the same way.
    pub fn hidden_at_destination(&self) -> Vec<String> {
        if self.destination.ignored.0.is_empty() {
            return Vec::new();
        }
        let synced_earlier = self
            .baseline
            .entries
            .keys()
            .filter(|name| !self.source.ignored.covers(name));
        let names = self.source.entries.keys().chain(synced_earlier);
        let hidden: BTreeSet<_> = names
            .filter(|name| self.destination.ignored.covers(name))
            .cloned()
            .collect();
        hidden.into_iter().collect()
    }

    /// Gives the files at the source whose hashes [`Self::plan`] needs.
    pub fn to_hash_at_source(&self) -> Vec<String> {
        self.source
            .entries
            .keys()
            .filter(|name| self.only_content_can_tell(name))
            .cloned()
            .collect()
    }

    /// Gives the files at the destination whose hashes [`Self::plan`] needs.
    pub fn to_hash_at_destination(&self) -> Vec<String> {
        let names = self.destination.entries.keys();
        names
            .filter(|name| self.only_content_can_tell(name) || self.may_be_only_touched(name))
            .cloned()
            .collect()
    }

    pub fn plan(&self, source_hashes: &Hashes, destination_hashes: &Hashes) -> Plan {
        let mut planner = Planner {
            comparison: self,
            source_hashes,
            destination_hashes,
            source_rules: self.source.ignore_rules.as_ref().map(Ignores::from_texts),
            namesakes: self.namesakes(),
            occupied: self.folders_with_unlisted_content(),
            settled: Subtrees::default(),
            plan: Plan::default(),
        };
        planner.plan.orders.root_mode = self.source.root.as_ref().and_then(Stamp::mode);
        planner.plan_copies();
        planner.plan_removals();
        planner.note_spared();
        planner.plan.conflicts.sort();
        planner.plan
    }

    /// Says whether both ends have a file of one size here, and nothing shows that they are the same.
    fn only_content_can_tell(&self, name: &str) -> bool {
        let Some(source @ Stamp::File(source_file)) = self.source.entries.get(name) else {
            return false;
        };
        let Some(destination @ Stamp::File(destination_file)) = self.destination.entries.get(name)
        else {
            return false;
        };
        let agreement = self.baseline.entries.get(name);
        let are_as_agreed =
            agreement.is_some_and(|agreement| agreement.still_holds(source, destination));
        source_file.size == destination_file.size && (self.policy.checksum || !are_as_agreed)
    }

    /// Says whether the destination's file has been touched since the last sync, and may or may not have new content.
    fn may_be_only_touched(&self, name: &str) -> bool {
        let Some(present @ Stamp::File(file)) = self.destination.entries.get(name) else {
            return false;
        };
        let Some(agreement) = self.baseline.entries.get(name) else { return false };
        let Some(synced @ Stamp::File(synced_file)) = agreement.destination.first() else {
            return false;
        };
        synced_file.size == file.size
            && agreement.sha256.is_some()
            && !present.is_untouched_since(synced)
    }

    /// Gives the destination's folders that hold something which its manifest does not list.
    fn folders_with_unlisted_content(&self) -> HashSet<&str> {
        let unlisted = self.destination.ignored.0.iter().chain(&self.destination.withheld.0);
        unlisted.flat_map(|name| folders_above(name)).collect()
    }

    /// On a disk that ignores case, gives the names that only the destination has, by their folded spelling.
    fn namesakes(&self) -> HashMap<String, &str> {
        if !self.destination.folds_names {
            return HashMap::new();
        }
        let extra = self
            .destination
            .entries
            .keys()
            .filter(|name| !self.source.entries.contains_key(*name));
        extra.map(|name| (fold(name), name.as_str())).collect()
    }
}

/// A [`Plan`] in the making.
struct Planner<'a> {
    comparison: &'a Comparison<'a>,
    source_hashes: &'a Hashes,
    destination_hashes: &'a Hashes,
    source_rules: Option<Ignores>,
    namesakes: HashMap<String, &'a str>,
    /// The destination's folders that hold something which is to stay.
    occupied: HashSet<&'a str>,
    /// The parts of the destination that have been cleared away, or found in conflict, as a whole.
    settled: Subtrees,
    plan: Plan,
}

impl Planner<'_> {
    fn plan_copies(&mut self) {
        let Comparison { source, destination, .. } = self.comparison;
        let mut blocked = Subtrees::default();
        for (name, wanted) in &source.entries {
            if blocked.covers(name) {
                continue;
            }
            let can_be_brought = match destination.entries.get(name) {
                Some(present) => self.plan_update(name, wanted, present),
                None => self.plan_addition(name),
            };
            if !can_be_brought {
                self.plan.conflicts.push(name.clone());
                blocked.0.insert(name.clone());
            }
        }
    }

    /// Plans for a name that the destination lacks. It answers false for a conflict.
    fn plan_addition(&mut self, name: &str) -> bool {
        let namesake = if self.namesakes.is_empty() {
            None
        } else {
            self.namesakes.get(&fold(name)).copied()
        };
        if let Some(namesake) = namesake
            && !self.settled.covers(namesake)
        {
            return self.plan_clearing(name, namesake);
        }
        self.plan.orders.copy.push(name.to_owned());
        true
    }

    /// Plans for a name that both ends have. It answers false for a conflict.
    fn plan_update(&mut self, name: &str, wanted: &Stamp, present: &Stamp) -> bool {
        if self.is_alike(name, wanted, present) {
            self.plan
                .alike
                .insert(name.to_owned(), self.source_hashes.get(name).cloned());
            if let (Some(wanted_mode), Some(present_mode)) = (wanted.mode(), present.mode())
                && wanted_mode != present_mode
            {
                self.plan.orders.modes.insert(name.to_owned(), wanted_mode);
            }
            return true;
        }
        if present.is_folder() {
            return self.plan_clearing(name, name);
        }
        if self.is_newer_work(name, wanted, present) {
            if !self.comparison.policy.overwrite {
                return false;
            }
            self.plan.overwritten.insert(name.to_owned());
        }
        if wanted.is_folder() {
            self.plan.orders.clear.insert(name.to_owned(), vec![name.to_owned()]);
        }
        self.plan.orders.copy.push(name.to_owned());
        true
    }

    /// Plans to copy `name` once `obstacle` has been removed with all that is in it. It answers false if any of that
    /// must stay.
    fn plan_clearing(&mut self, name: &str, obstacle: &str) -> bool {
        let Comparison { destination, policy, .. } = self.comparison;
        self.settled.0.insert(obstacle.to_owned());
        let mut doomed = vec![obstacle.to_owned()];
        doomed.extend(destination.inside(obstacle).map(|(inner, _)| inner.clone()));

        let is_empty_folder =
            doomed.len() == 1 && destination.entries.get(obstacle).is_some_and(Stamp::is_folder);
        // A folder whose name only differs in case holds what the source never had, which only `delete` may remove.
        let is_replacement = obstacle == name || doomed.len() == 1;
        let may_remove = policy.delete || policy.overwrite && is_replacement || is_empty_folder;
        let holds_unlisted = self.occupied.contains(obstacle);
        let is_protected = |inner: &String| {
            let is_spared = inner != name && self.is_spared(inner);
            is_spared
                || self.is_foreign_to_mirror(inner)
                || !policy.overwrite && self.was_edited(inner)
        };
        if !may_remove || holds_unlisted || doomed.iter().any(is_protected) {
            return false;
        }
        self.plan.orders.clear.insert(name.to_owned(), doomed);
        self.plan.orders.copy.push(name.to_owned());
        true
    }

    fn plan_removals(&mut self) {
        let Comparison { source, destination, policy, .. } = self.comparison;
        // In reverse order, what is in a folder is decided before the folder is.
        for name in destination.entries.keys().rev() {
            if source.entries.contains_key(name) || self.settled.covers(name) {
                continue;
            }
            if self.is_spared(name) {
                // It is no part of the sync, and goes unmentioned.
            } else if !policy.delete || self.is_foreign_to_mirror(name) {
                self.plan.extra.push(name.clone());
            } else if !policy.overwrite && self.was_edited(name) {
                self.plan.conflicts.push(name.clone());
            } else if !self.occupied.contains(name.as_str()) {
                self.plan.orders.remove.push(name.clone());
                continue;
            }
            self.occupied.extend(folders_above(name));
        }
        self.plan.orders.remove.reverse();
        self.plan.extra.reverse();
    }

    /// Remembers what the destination ignores, if this sync is about to change the rules by which it does.
    fn note_spared(&mut self) {
        let Comparison { source, destination, baseline, .. } = self.comparison;
        let mut spared = baseline.spared_at_destination.0.clone();
        let mut changed = self.plan.orders.copy.iter().chain(&self.plan.orders.remove);
        if changed.any(|name| destination.ignore_files_in_use.contains(name)) {
            spared.extend(destination.ignored.0.iter().cloned());
        }
        spared.retain(|name| {
            let is_there =
                destination.entries.contains_key(name) || destination.ignored.covers(name);
            is_there && source.entries.get(name).is_none_or(Stamp::is_folder)
        });
        self.plan.spared = Subtrees(spared);
    }

    fn is_alike(&self, name: &str, wanted: &Stamp, present: &Stamp) -> bool {
        if self.comparison.only_content_can_tell(name) {
            let source_hash = self.source_hashes.get(name);
            return source_hash.is_some() && source_hash == self.destination_hashes.get(name);
        }
        match (wanted, present) {
            (Stamp::File(wanted), Stamp::File(present)) => wanted.size == present.size,
            _ => wanted.looks_like(present),
        }
    }

    /// Says whether replacing the destination's file or link would displace work that the source does not have.
    fn is_newer_work(&self, name: &str, wanted: &Stamp, present: &Stamp) -> bool {
        let Comparison { baseline, policy, .. } = self.comparison;
        if baseline.entries.contains_key(name) {
            return self.was_edited(name);
        }
        if !baseline.entries.is_empty() {
            // Each end has made its own since they last agreed.
            return true;
        }
        if policy.delete && !policy.is_mirror {
            // A first sync that deletes the destination's own files, however new, also replaces them.
            return false;
        }
        match (wanted, present) {
            (Stamp::File(wanted), Stamp::File(present)) => present.modified > wanted.modified,
            _ => true,
        }
    }

    /// Says whether the destination has changed this name since a sync last left it there.
    fn was_edited(&self, name: &str) -> bool {
        let Some(agreement) = self.comparison.baseline.entries.get(name) else { return false };
        let Some(present) = self.comparison.destination.entries.get(name) else { return false };
        if let (Some(hash), Some(synced_hash)) =
            (self.destination_hashes.get(name), &agreement.sha256)
        {
            let is_latest = agreement
                .destination
                .first()
                .is_some_and(|latest| latest.looks_like(present));
            if hash == synced_hash || is_latest {
                return hash != synced_hash;
            }
        }
        !agreement.knows_destination(present)
    }

    fn is_foreign_to_mirror(&self, name: &str) -> bool {
        self.comparison.policy.is_mirror && !self.comparison.baseline.entries.contains_key(name)
    }

    /// Says whether the source's lack of this name is no reason to remove it.
    fn is_spared(&self, name: &str) -> bool {
        let Comparison { source, destination, baseline, .. } = self.comparison;
        if source.withheld.covers(name) || source.ignored.covers(name) {
            return true;
        }
        if baseline.entries.contains_key(name) {
            // The source had it, so no rule about ignoring explains its absence.
            return false;
        }
        let Some(rules) = &self.source_rules else { return false };
        let is_folder = destination.entries.get(name).is_some_and(Stamp::is_folder);
        let source_would_ignore = rules.ignoring_folder(name, is_folder).is_some()
            || folders_above(name).any(|folder| rules.ignoring_folder(folder, true).is_some());
        let guards_other_files = destination.ignore_files_in_use.contains(name);
        source_would_ignore || guards_other_files || baseline.spared_at_destination.covers(name)
    }
}
