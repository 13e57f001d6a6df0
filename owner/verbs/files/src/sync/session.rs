//! One sync, from listing the two folders to storing how they ended up.
//!
//! The desktop leads in either direction. It asks the caller for what it needs to know, makes the
//! plan, and has the destination carry out the plan's orders.
//!
//! The *caller* is the CLI on the agent's machine. A *manifest* is the listing of one folder, and
//! the *baseline* records how the two folders stood when they last agreed. The *orders* say what to
//! copy, what to remove and which modes to set.

use std::collections::BTreeMap;
use std::path::Path;

use adom_changes::{AppliedSync, apply_sync};
use adom_daemon::Cx;
use adom_daemon::files::{self, Files, StoredBaseline};
use adom_log::LogError;
use adom_protocol::Result;
use adom_protocol::conversation::{Purpose, SyncOrders, SyncStep};
use adom_transfer::manifest::Manifest;
use adom_transfer::sync::{
    Baseline, Comparison, Direction, FolderReader, Hashes, Listing, Outcome, Plan, Policy,
    ReadFiles, SyncArgs,
};
use adom_transfer::walk::LeftOut;
use adom_transfer::{EntryState, Problems, Subtrees, check_relative, path_under};
use cap_std::fs::{File, Metadata};

use super::summary::Summary;

/// A sync between the desktop's folder `root` and a folder of the caller's.
pub struct Session<'a> {
    pub cx: &'a Cx,
    pub files: &'a Files<'a>,
    pub root: &'a Path,
    pub args: &'a SyncArgs,
}

/// One of the two machines.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Desktop,
    Caller,
}

/// What a [`Comparison`] is made from.
struct Inputs {
    source: Manifest,
    destination: Manifest,
    baseline: Baseline,
    policy: Policy,
}

impl Inputs {
    fn comparison(&self) -> Comparison<'_> {
        Comparison {
            source: &self.source,
            destination: &self.destination,
            baseline: &self.baseline,
            policy: self.policy,
        }
    }
}

impl Session<'_> {
    /// Runs the sync. It fails only if it broke off: trouble with a file is listed in the summary.
    pub fn run(&self) -> Result<Summary> {
        let mut summary = Summary::default();
        let (desktop_manifest, caller_listing) = self.list_both_folders(&mut summary)?;
        let stored_baseline =
            self.cx
                .baseline(self.root, &caller_listing.folder, self.args.direction)?;
        let mut inputs = self.gather_inputs(desktop_manifest, caller_listing, &stored_baseline);
        self.reveal_ignored_entries(&mut inputs)?;

        let comparison = inputs.comparison();
        let mut plan = self.make_plan(&comparison)?;
        if self.is_push() {
            self.drop_forbidden_orders(&mut plan.orders, &mut summary.skipped);
        }
        summary.describe_plan(&plan, &inputs.source);
        if self.args.dry_run {
            return Ok(summary);
        }

        // The baseline also records which entries are spared from deletion. That record is saved
        // before the orders run, so that a crash in the middle cannot lose it.
        if let Some(provisional) = comparison.provisional_baseline(&plan) {
            stored_baseline.save(provisional)?;
        }
        let AppliedSync { sent, outcome } = self.apply(&plan.orders, &inputs, summary.bytes)?;
        let next_baseline = comparison.next_baseline(&plan, &sent, &outcome);
        if next_baseline != inputs.baseline {
            // A failure to save is only logged. With the old baseline the next sync may see false
            // conflicts, but it loses nothing.
            stored_baseline
                .save(next_baseline)
                .or_warn("cannot save the baseline of a sync");
        }

        let arrived = sent.iter().filter(|(name, _)| !outcome.missing.contains(*name));
        summary.set_copied(arrived.map(|(_, entry)| &entry.state));
        summary.deleted = outcome.deleted;
        summary.errors.extend(outcome.errors);
        summary.skipped.extend(outcome.skipped);
        Ok(summary)
    }

    fn is_push(&self) -> bool {
        self.args.direction == Direction::Push
    }

    fn source_side(&self) -> Side {
        if self.is_push() { Side::Caller } else { Side::Desktop }
    }

    fn destination_side(&self) -> Side {
        if self.is_push() { Side::Desktop } else { Side::Caller }
    }

    fn reader(&self) -> FolderReader<'_> {
        FolderReader { root: self.root, files: self }
    }

    /// Lists the folders of the desktop and the caller, and notes what the desktop left out.
    fn list_both_folders(&self, summary: &mut Summary) -> Result<(Manifest, Listing)> {
        // The request goes first, so that both machines scan at the same time.
        let answer = self.cx.sync_step(SyncStep::SendListing);
        let (manifest, left_out) = self.scan().map_err(|error| files::about(self.root, error))?;

        // The caller answers with an error if it could not scan its folder.
        let caller_result: Result<Listing> = answer.document()?;
        let listing = caller_result?;
        for name in listing.manifest.entries.keys() {
            check_relative(name)?;
        }

        summary.errors = left_out.errors;
        // What was skipped matters only at the source, where it means that a file is not copied.
        if self.source_side() == Side::Desktop {
            summary.skipped = left_out.skipped;
        }
        Ok((manifest, listing))
    }

    /// Lists the desktop's folder. A missing destination is empty, but a missing source fails.
    fn scan(&self) -> Result<(Manifest, LeftOut)> {
        if self.is_push() {
            let metadata = self.files.metadata(self.root)?;
            if metadata.is_none() {
                return Ok((Manifest::default(), LeftOut::default()));
            }
        }
        let (folder, walk) = self.files.walk(self.root)?;
        let walk = self.args.narrow(walk, self.root)?;
        Manifest::scan(&folder, walk, |_subfolder| self.cx.check_stopped())
    }

    fn gather_inputs(
        &self,
        desktop: Manifest,
        caller: Listing,
        stored_baseline: &StoredBaseline,
    ) -> Inputs {
        let (source, destination) = match self.source_side() {
            Side::Caller => (caller.manifest, desktop),
            Side::Desktop => (desktop, caller.manifest),
        };
        // If the destination has been removed, what earlier syncs left there no longer applies.
        let destination_exists = destination.root.is_some();
        let baseline = if destination_exists {
            stored_baseline.load()
        } else {
            Baseline::default()
        };
        let policy = Policy {
            delete: self.args.delete,
            overwrite: self.args.overwrite,
            checksum: self.args.checksum,
            is_mirror: caller.is_mirror,
        };
        Inputs { source, destination, baseline, policy }
    }

    /// Adds to each manifest the entries that its scan ignored but that matter to this sync. An
    /// example is a file that the source ignores but that git tracks at the destination.
    fn reveal_ignored_entries(&self, inputs: &mut Inputs) -> Result<()> {
        let names = inputs.comparison().hidden_at_source();
        let entries = self.read_entries(self.source_side(), names)?;
        inputs.source.reveal(entries);

        let names = inputs.comparison().hidden_at_destination();
        let entries = self.read_entries(self.destination_side(), names)?;
        inputs.destination.reveal(entries);
        Ok(())
    }

    /// Returns what one side has at each of `names`, which are sorted.
    fn read_entries(&self, side: Side, names: Vec<String>) -> Result<BTreeMap<String, EntryState>> {
        if names.is_empty() {
            return Ok(BTreeMap::new());
        }
        if side == Side::Desktop {
            return Ok(self.reader().states(&names));
        }

        let answer = self.cx.sync_step(SyncStep::SendStamps(names.clone()));
        let mut entries: BTreeMap<String, EntryState> = answer.document()?;
        // The caller may not slip in names that it was not asked about.
        entries.retain(|name, _| names.binary_search(name).is_ok());
        Ok(entries)
    }

    /// Hashes the files that can be compared only by their content, and then makes the plan.
    fn make_plan(&self, comparison: &Comparison<'_>) -> Result<Plan> {
        let source_names = comparison.to_hash_at_source();
        let destination_names = comparison.to_hash_at_destination();
        if self.is_push() {
            let hashes = self.hash_on_both_sides(&destination_names, source_names)?;
            Ok(comparison.plan(&hashes.caller, &hashes.desktop))
        } else {
            let hashes = self.hash_on_both_sides(&source_names, destination_names)?;
            Ok(comparison.plan(&hashes.desktop, &hashes.caller))
        }
    }

    fn hash_on_both_sides(
        &self,
        desktop_names: &[String],
        caller_names: Vec<String>,
    ) -> Result<BothHashes> {
        if caller_names.is_empty() {
            let desktop = self.reader().hashes(desktop_names);
            return Ok(BothHashes { desktop, caller: Hashes::new() });
        }

        // The request goes first, so that both machines read at the same time.
        let answer = self.cx.sync_step(SyncStep::SendHashes(caller_names));
        let desktop = self.reader().hashes(desktop_names);
        let caller = answer.document()?;
        Ok(BothHashes { desktop, caller })
    }

    /// Drops the orders that the desktop would refuse, so that their files are not sent in vain.
    /// A refused folder is listed in `skipped` once, for all that is in it.
    fn drop_forbidden_orders(&self, orders: &mut SyncOrders, skipped: &mut Problems) {
        let mut forbidden = Subtrees::default();
        for name in &orders.copy {
            if forbidden.covers(name) {
                continue;
            }
            let path = path_under(self.root, name);
            if let Err(error) = self.files.check_writable(&path) {
                skipped.add(name, error);
                forbidden.insert(name.clone());
            }
        }
        orders.copy.retain(|name| !forbidden.covers(name));
        // `clear` lists, for each name to copy, what is in its way and must be removed first.
        orders.clear.retain(|name, _| !forbidden.covers(name));
    }

    /// Has the destination carry out `orders`.
    fn apply(&self, orders: &SyncOrders, inputs: &Inputs, total_bytes: u64) -> Result<AppliedSync> {
        let has_no_orders =
            orders.copy.is_empty() && orders.remove.is_empty() && orders.modes.is_empty();
        let destination_exists = inputs.destination.root.is_some();
        // A missing destination folder still has to be made, even if nothing goes into it.
        if has_no_orders && destination_exists {
            return Ok(AppliedSync::default());
        }
        match self.destination_side() {
            Side::Desktop => self.apply_on_desktop(orders, &inputs.destination),
            Side::Caller => self.apply_at_caller(orders, &inputs.source, total_bytes),
        }
    }

    fn apply_on_desktop(&self, orders: &SyncOrders, destination: &Manifest) -> Result<AppliedSync> {
        let mut receiver = self.cx.sync_step(SyncStep::SendThese(orders.copy.clone()));
        apply_sync(self.files, self.root, destination, orders, &mut receiver)
    }

    fn apply_at_caller(
        &self,
        orders: &SyncOrders,
        source: &Manifest,
        total_bytes: u64,
    ) -> Result<AppliedSync> {
        // The caller does not answer this step. It waits for the files that follow.
        self.cx.sync_step(SyncStep::Apply(orders.clone()));
        let mut sender = self.cx.send_files(Purpose::Download, total_bytes);
        let sent = self.reader().send(&mut sender, source, &orders.copy)?;
        let report = sender.finish()?;

        let answer = self.cx.sync_step(SyncStep::SendOutcome);
        let mut outcome: Outcome = answer.document()?;
        outcome.errors.extend(report.errors);
        Ok(AppliedSync { sent, outcome })
    }
}

/// The hashes that each machine has read.
struct BothHashes {
    desktop: Hashes,
    caller: Hashes,
}

impl ReadFiles for Session<'_> {
    fn metadata(&self, path: &Path) -> Result<Option<Metadata>> {
        self.files.metadata(path)
    }

    fn open(&self, path: &Path) -> Result<File> {
        self.cx.check_stopped()?;
        self.files.open(path)
    }

    fn link_target(&self, path: &Path) -> Result<String> {
        self.files.link_target(path)
    }
}
