//! The desktop's side of `sync_dir`. It compares the two folders and gives the orders, in either direction.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adom_daemon::files::{self, Files, StoredBaseline};
use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::conversation::{Purpose, SyncOrders, SyncStep};
use adom_protocol::{Code, Error, Result, Transfer};
use adom_transfer::manifest::{Manifest, Stamp, Subtrees};
use adom_transfer::sync::{
    self, Baseline, Comparison, Direction, Hashes, Listing, Outcome, Policy, SyncArgs,
};
use adom_transfer::sync::{FolderReader, ReadFiles};
use adom_transfer::walk::LeftOut;
use adom_transfer::{Problems, Report, Sent, check_relative, path_under};
use schemars::JsonSchema;
use serde::Serialize;

const MAX_NAMED: usize = 20;

pub fn verb() -> Verb {
    let spec = crate::spec("sync_dir", "Make a folder on the desktop like one on this machine, or the reverse, copying only what differs.")
        .notes("It carries links, modes and what git tracks. What was edited at the destination is kept and listed in `conflicts`. The call fails unless everything arrived, and file_undo takes back what it did.")
        .example(r#"{"direction":"push","localPath":"./firmware","path":"~/Downloads/firmware"}"#)
        .changes()
        .transfer(Transfer::Required)
        .timeout(crate::STALL_SECONDS);
    Verb::planned(spec, plan, run)
}

struct Job {
    root: PathBuf,
    args: SyncArgs,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Synced {
    /// How many files and links were copied.
    copied: usize,
    /// Their size.
    bytes: u64,
    /// How many files and links needed no copying.
    unchanged: usize,
    /// How many files, links and folders were removed.
    deleted: usize,
    /// How many are only in the destination, and stay since `delete` was not set.
    extra: usize,
    /// The first 20 that were to be copied, or given a new mode.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed: Vec<String>,
    /// The first 20 that are, or were, only in the destination.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    extra_names: Vec<String>,
    /// The first 20 that were edited at the destination, and were left as they are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<String>,
    /// For file_undo.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
    /// What did not travel, because it is private or is no file.
    #[serde(skip_serializing_if = "Problems::is_empty")]
    skipped: Problems,
    /// What was tried and failed.
    #[serde(skip_serializing_if = "Problems::is_empty")]
    errors: Problems,
}

fn plan(args: SyncArgs, plan: &mut Plan<'_>) -> Result<Job> {
    args.excluding.compile()?;
    let written = files::expand(&args.path)?;
    if args.direction == Direction::Pull || args.dry_run {
        return Ok(Job { root: plan.read(&written)?, args });
    }
    let root = plan.write(&written)?;
    if args.delete {
        plan.show("and delete there whatever the agent's folder lacks");
    }
    if args.overwrite {
        plan.show("and replace even what has been edited there");
    }
    Ok(Job { root, args })
}

async fn run(cx: Cx, Job { root, args }: Job) -> Result<Synced> {
    cx.blocking(move |cx| {
        let files = cx.files()?;
        let sync = Sync { cx, files: &files, root: &root, args: &args };
        let mut synced = Synced::default();
        let outcome = sync.run(&mut synced);
        // A sync that broke off may have done some of its work, which can be undone.
        if !files.log().is_empty() {
            synced.id = Some(cx.number());
        }
        if let Err(error) = outcome {
            return Err(if let Some(id) = synced.id {
                error.with("id", id)
            } else {
                error
            });
        }
        match synced.failure(args.dry_run) {
            Some(error) => Err(error.with_all(&synced)),
            None => Ok(synced),
        }
    })
    .await
}

impl Synced {
    /// Says what `plan` would do, from the folder `source`.
    fn describe(&mut self, plan: &sync::Plan, source: &Manifest) {
        let SyncOrders { copy, clear, remove, modes, .. } = &plan.orders;
        self.count_copies(copy.iter().filter_map(|name| source.entries.get(name)));
        self.unchanged = plan.count_unchanged(source);
        self.deleted = remove.len() + clear.values().map(Vec::len).sum::<usize>();
        self.extra = plan.extra.len();
        let is_folder = |name: &&String| source.entries.get(*name).is_some_and(Stamp::is_folder);
        let copied_files = copy.iter().filter(|name| !is_folder(name));
        self.changed = copied_files.chain(modes.keys()).take(MAX_NAMED).cloned().collect();
        self.extra_names = remove.iter().chain(&plan.extra).take(MAX_NAMED).cloned().collect();
        self.conflicts = plan.conflicts.iter().take(MAX_NAMED).cloned().collect();
    }

    fn count_copies<'a>(&mut self, stamps: impl Iterator<Item = &'a Stamp>) {
        self.copied = 0;
        self.bytes = 0;
        for stamp in stamps.filter(|stamp| !stamp.is_folder()) {
            self.copied += 1;
            self.bytes = self.bytes.saturating_add(stamp.as_file().map_or(0, |file| file.size));
        }
    }

    /// Gives the error that stands for the whole call. A dry run is meant to find conflicts, and does not fail by them.
    fn failure(&self, is_dry_run: bool) -> Option<Error> {
        if is_dry_run || !self.errors.is_empty() {
            return self.errors.first();
        }
        if let Some(first) = self.conflicts.first() {
            let message = format!(
                "{first}: The destination has work there that the source lacks, so it was left as it is."
            );
            let hint = r#"Merge or move what `conflicts` lists, or add "overwrite":true, which keeps it for file_undo."#;
            return Some(Error::new(Code::CONFLICT, message).hint(hint));
        }
        Report { skipped: self.skipped.clone(), ..Report::default() }
            .outcome()
            .err()
    }
}

/// One sync, between the desktop's folder `root` and the caller's.
struct Sync<'a> {
    cx: &'a Cx,
    files: &'a Files<'a>,
    root: &'a Path,
    args: &'a SyncArgs,
}

/// What travelled, and how the destination fared with it.
#[derive(Default)]
struct Carried {
    sent: BTreeMap<String, Sent>,
    outcome: Outcome,
}

impl Sync<'_> {
    fn is_push(&self) -> bool {
        self.args.direction == Direction::Push
    }

    fn run(&self, synced: &mut Synced) -> Result<()> {
        // The caller sends its listing while this end makes its own.
        let answer = self.cx.sync_step(SyncStep::SendListing);
        let (ours, left_out) = self.scan().map_err(|error| files::about(self.root, error))?;
        let listing: Result<Listing> = answer.document()?;
        let Listing { folder, is_mirror, manifest: theirs } = listing?;
        theirs.entries.keys().try_for_each(|name| check_relative(name))?;
        synced.errors = left_out.errors;
        if !self.is_push() {
            synced.skipped = left_out.skipped;
        }

        let (mut source, mut destination) =
            if self.is_push() { (theirs, ours) } else { (ours, theirs) };
        let stored = StoredBaseline::of(self.cx, self.root, &folder, self.args.direction)?;
        let baseline = if destination.root.is_some() {
            stored.load()
        } else {
            Baseline::default()
        };
        let SyncArgs { delete, overwrite, checksum, .. } = *self.args;
        let policy = Policy { delete, overwrite, checksum, is_mirror };
        let hidden = Comparison {
            source: &source,
            destination: &destination,
            baseline: &baseline,
            policy,
        }
        .hidden_at_source();
        source.reveal(self.stamps(hidden, !self.is_push())?);
        let hidden = Comparison {
            source: &source,
            destination: &destination,
            baseline: &baseline,
            policy,
        }
        .hidden_at_destination();
        destination.reveal(self.stamps(hidden, self.is_push())?);

        let comparison = Comparison {
            source: &source,
            destination: &destination,
            baseline: &baseline,
            policy,
        };
        let mut plan = self.compare(&comparison)?;
        if self.is_push() {
            self.withdraw_refused(&mut plan.orders, &mut synced.skipped);
        }
        synced.describe(&plan, &source);
        if self.args.dry_run {
            return Ok(());
        }

        if let Some(provisional) = baseline.before(&plan) {
            stored.save(provisional)?;
        }
        let Carried { sent, outcome } = self.carry_out(&plan.orders, &comparison, synced.bytes)?;
        let next_baseline = comparison.next_baseline(&plan, &sent, &outcome);
        if next_baseline != baseline {
            // With the old baseline, the next sync takes more for a conflict than it need, and loses nothing.
            let _ = stored.save(next_baseline);
        }
        let arrived = sent.iter().filter(|(name, _)| !outcome.missing.contains(*name));
        synced.count_copies(arrived.map(|(_, sent)| &sent.stamp));
        synced.deleted = outcome.deleted;
        synced.errors.extend(outcome.errors);
        synced.skipped.extend(outcome.skipped);
        Ok(())
    }

    /// Lists the desktop's folder. A destination that is not there yet is empty, while a missing source is an error.
    fn scan(&self) -> Result<(Manifest, LeftOut)> {
        if self.is_push() && self.files.metadata(self.root)?.is_none() {
            return Ok(Default::default());
        }
        let (folder, walk) = self.files.walk(self.root)?;
        Manifest::scan(&folder, self.args.narrow(walk, self.root)?, |_| self.cx.check_stopped())
    }

    fn reader(&self) -> FolderReader<'_> {
        FolderReader { root: self.root, files: self }
    }

    /// Gives what is at `names`, in the desktop's folder or in the caller's.
    fn stamps(&self, names: Vec<String>, is_on_desktop: bool) -> Result<BTreeMap<String, Stamp>> {
        if is_on_desktop || names.is_empty() {
            return Ok(self.reader().stamps(&names));
        }
        let mut stamps: BTreeMap<String, Stamp> =
            self.cx.sync_step(SyncStep::SendStamps(names.clone())).document()?;
        stamps.retain(|name, _| names.binary_search(name).is_ok());
        Ok(stamps)
    }

    /// Makes the plan, after reading at each end the files that only their content can tell apart.
    fn compare(&self, comparison: &Comparison<'_>) -> Result<sync::Plan> {
        let at_source = comparison.to_hash_at_source();
        let at_destination = comparison.to_hash_at_destination();
        let (their_names, our_names) = if self.is_push() {
            (at_source, at_destination)
        } else {
            (at_destination, at_source)
        };
        // The caller reads its files while this end reads its own.
        let answer = if their_names.is_empty() {
            None
        } else {
            Some(self.cx.sync_step(SyncStep::SendHashes(their_names)))
        };
        let ours = self.reader().hashes(&our_names);
        let theirs = match answer {
            Some(answer) => answer.document()?,
            None => Hashes::new(),
        };
        Ok(if self.is_push() {
            comparison.plan(&theirs, &ours)
        } else {
            comparison.plan(&ours, &theirs)
        })
    }

    /// Spares the link what would only be refused at this end. A refused folder is listed once.
    fn withdraw_refused(&self, orders: &mut SyncOrders, skipped: &mut Problems) {
        let mut refused = Subtrees::default();
        for name in &orders.copy {
            if refused.covers(name) {
                continue;
            }
            if let Err(why) = self.files.check_writable(&path_under(self.root, name)) {
                skipped.add(name, why);
                refused.0.insert(name.clone());
            }
        }
        orders.copy.retain(|name| !refused.covers(name));
        orders.clear.retain(|name, _| !refused.covers(name));
    }

    fn carry_out(
        &self,
        orders: &SyncOrders,
        comparison: &Comparison<'_>,
        bytes: u64,
    ) -> Result<Carried> {
        let has_nothing_to_do =
            orders.copy.is_empty() && orders.remove.is_empty() && orders.modes.is_empty();
        if has_nothing_to_do && comparison.destination.root.is_some() {
            return Ok(Carried::default());
        }
        if self.is_push() {
            let mut receiver = self.cx.sync_step(SyncStep::SendThese(orders.copy.clone()));
            let (outcome, sent) = adom_changes::carry_out(
                self.files,
                self.root,
                comparison.destination,
                orders,
                &mut receiver,
            )?;
            return Ok(Carried { sent, outcome });
        }

        self.cx.sync_step(SyncStep::Apply(orders.clone()));
        let mut sender = self.cx.send_files(Purpose::Download, bytes);
        let sent = self.reader().send(&mut sender, comparison.source, &orders.copy)?;
        let report = sender.finish()?;
        let mut outcome: Outcome = self.cx.sync_step(SyncStep::SendOutcome).document()?;
        outcome.errors.extend(report.errors);
        Ok(Carried { sent, outcome })
    }
}

impl ReadFiles for Sync<'_> {
    fn look(&self, path: &Path) -> Result<Option<cap_std::fs::Metadata>> {
        self.files.metadata(path)
    }

    fn open(&self, path: &Path) -> Result<cap_std::fs::File> {
        self.cx.check_stopped()?;
        self.files.open(path)
    }

    fn link_target(&self, path: &Path) -> Result<String> {
        self.files.link_target(path)
    }
}
