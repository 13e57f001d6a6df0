//! This machine's side of `sync_dir`. The desktop gives the orders, and only what this call allows is obeyed.

use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};

use adom_changes::{Editor, place};
use adom_os::{Home, path_text};
use adom_protocol::conversation::{SyncOrders, SyncStep, broken};
use adom_protocol::{Error, Reply, Result};
use adom_transfer::manifest::Manifest;
use adom_transfer::sync::{Direction, FolderReader, Listing, Outcome, ReadFiles, SyncArgs};
use adom_transfer::walk::Walk;
use adom_transfer::{Receiver, Report, Sender, check_relative, disk};
use cap_std::fs::{File, Metadata};

use super::amend_problems;
use super::history::settle_crashed;
use crate::invocation::Request;

pub struct Sync {
    /// The folder on this machine. Scanning it resolves its links.
    root: PathBuf,
    home: Home,
    args: SyncArgs,
    listing: Listing,
    is_scanned: bool,
    /// What went wrong at this end that the desktop does not hear of.
    report: Report,
    /// The orders of a pull, from when they are given until its files have come.
    orders: Option<SyncOrders>,
    outcome: Option<Outcome>,
}

impl Sync {
    /// Prepares a sync of `folder`, which is not read until [`Self::scan`] or until the desktop asks.
    pub fn new(args: SyncArgs, folder: PathBuf, request: &Request) -> Self {
        let listing = Listing {
            folder: String::new(),
            is_mirror: request.is_mirror,
            manifest: Manifest::default(),
        };
        let home = request.home.clone();
        Self {
            root: folder,
            home,
            args,
            listing,
            is_scanned: false,
            report: Report::default(),
            orders: None,
            outcome: None,
        }
    }

    /// Reads the folder, unless that has been done. A destination that is not there yet is empty.
    pub fn scan(&mut self) -> Result<()> {
        if self.is_scanned {
            return Ok(());
        }
        settle_crashed(&self.home);
        self.root = place::resolve(&self.root)?;
        self.listing.folder = path_text::to_text(&self.root);
        if self.args.direction == Direction::Push || self.root.exists() {
            let top = disk::open_ambient(&self.root)
                .map_err(|cause| Error::io(self.root.display(), cause))?;
            let (manifest, left_out) = Manifest::scan(&top, self.walk()?, |_| Ok(()))?;
            self.listing.manifest = manifest;
            self.report.errors = left_out.errors;
            if self.args.direction == Direction::Push {
                self.report.skipped = left_out.skipped;
            }
        }
        self.is_scanned = true;
        Ok(())
    }

    /// The state folder holds this machine's keys and the record of this very sync, so it is never part of one.
    fn walk(&self) -> Result<Walk<'static>> {
        let walk = self.args.narrow(Walk::everything(), &self.root)?;
        let state_folder = place::resolve(self.home.root())?;
        let Ok(way) = state_folder.strip_prefix(&self.root) else { return Ok(walk) };
        let parts: Vec<_> = way.iter().map(path_text::to_text).collect();
        Ok(walk.excluding_name(parts.join("/")))
    }

    pub fn answer(&mut self, step: SyncStep, out: impl Write) -> Result<()> {
        let mut sender = Sender::new(out);
        if step == SyncStep::SendListing {
            let scanned = self.scan();
            return Ok(sender.document(&scanned.map(|()| &self.listing))?);
        }
        let reader = FolderReader { root: &self.root, files: &OwnFiles };
        let manifest = &mut self.listing.manifest;
        let may_send = self.args.direction == Direction::Push && !self.args.dry_run;
        match step {
            SyncStep::SendStamps(names) => {
                names.iter().try_for_each(|name| check_relative(name))?;
                require(names.iter().all(|name| manifest.ignored.covers(name)))?;
                let stamps = reader.stamps(&names);
                sender.document(&stamps)?;
                manifest.reveal(stamps);
            }
            SyncStep::SendHashes(names) => {
                require(names.iter().all(|name| manifest.entries.contains_key(name)))?;
                sender.document(&reader.hashes(&names))?;
            }
            SyncStep::SendThese(names) if may_send => {
                reader.send(&mut sender, manifest, &names)?;
                self.report.errors.extend(sender.finish()?.errors);
            }
            SyncStep::Apply(orders) => {
                require(self.allows(&orders))?;
                self.orders = Some(orders);
            }
            SyncStep::SendOutcome => {
                sender.document(&self.outcome.take().ok_or_else(not_allowed)?)?
            }
            SyncStep::SendListing | SyncStep::SendThese(_) => return Err(not_allowed()),
        }
        Ok(())
    }

    /// Carries out the orders of a pull, with the files that `receiver` brings.
    pub fn receive(
        &mut self,
        editor: &Editor<'_>,
        receiver: &mut Receiver<impl BufRead>,
    ) -> Result<()> {
        let orders = self.orders.take().ok_or_else(not_allowed)?;
        let (outcome, _) =
            adom_changes::carry_out(editor, &self.root, &self.listing.manifest, &orders, receiver)?;
        self.outcome = Some(outcome);
        Ok(())
    }

    pub fn amend(mut self, reply: &mut Reply) {
        if self.args.dry_run {
            // A dry run lists what would be left out, and does not fail by it.
            super::add_problems(reply, "skipped", std::mem::take(&mut self.report.skipped));
        }
        amend_problems(reply, self.report);
    }

    /// Says whether these orders are within what the call asked for. Without `delete` or `overwrite`, the only thing
    /// that may be removed is one that another of the same name replaces.
    fn allows(&self, orders: &SyncOrders) -> bool {
        let SyncArgs { direction, dry_run, delete, overwrite, .. } = self.args;
        let replaces_only = orders
            .clear
            .iter()
            .all(|(name, obstacles)| obstacles == std::slice::from_ref(name));
        let may_clear = delete || overwrite || replaces_only;
        self.is_scanned
            && direction == Direction::Pull
            && !dry_run
            && may_clear
            && (delete || orders.remove.is_empty())
    }
}

fn require(is_allowed: bool) -> Result<()> {
    if is_allowed { Ok(()) } else { Err(not_allowed()) }
}

fn not_allowed() -> Error {
    broken("it asked for what this call does not allow")
}

/// This machine's files, all of which the caller may read.
struct OwnFiles;

impl ReadFiles for OwnFiles {
    fn look(&self, path: &Path) -> Result<Option<Metadata>> {
        Ok(place::look(path)?)
    }

    fn open(&self, path: &Path) -> Result<File> {
        place::open_file(path)
    }

    fn link_target(&self, path: &Path) -> Result<String> {
        let (folder, name) = place::parent_of(path)?;
        Ok(disk::link_text(&folder, name)?)
    }
}
