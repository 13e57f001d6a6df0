//! This machine's side of `sync_dir`.
//!
//! The desktop plans the sync and gives the orders. This side obeys only those that the call's own
//! arguments allow.
//!
//! The *listing* describes the files in this machine's folder. A *stamp* describes one of them
//! without its content. The *orders* say what a pull is to copy here, and what it is to remove.

use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};

use adom_changes::{Editor, paths};
use adom_os::{Home, path_text};
use adom_protocol::conversation::{SyncOrders, SyncStep, protocol_violation};
use adom_protocol::{Error, Reply, Result};
use adom_transfer::manifest::Manifest;
use adom_transfer::sync::{Direction, FolderReader, Listing, Outcome, ReadFiles, SyncArgs};
use adom_transfer::walk::Walk;
use adom_transfer::{Receiver, Report, Sender, check_relative, disk};
use cap_std::fs::{File, Metadata};

use super::history::recover_crashed_pulls;
use super::problems::{add_problems, add_report_to_reply};
use crate::request::Request;

/// The state of one `sync_dir` call on this machine.
pub struct FolderSync {
    /// The folder on this machine. Its links are resolved when it is scanned.
    root: PathBuf,
    home: Home,
    args: SyncArgs,
    listing: Listing,
    is_scanned: bool,
    /// The problems on this machine. The desktop is not told of them.
    report: Report,
    /// The orders of a pull, which are kept until the pull's files arrive.
    pending_orders: Option<SyncOrders>,
    /// The outcome of a finished pull, which is kept until the desktop asks for it.
    outcome: Option<Outcome>,
}

impl FolderSync {
    /// Prepares a sync of `folder`. The folder is not read until [`Self::scan`] is called, or the
    /// desktop asks about it.
    pub fn new(args: SyncArgs, folder: PathBuf, request: &Request) -> Self {
        let listing = Listing {
            folder: String::new(),
            is_mirror: request.is_from_mirror,
            manifest: Manifest::default(),
        };
        Self {
            root: folder,
            home: request.home.clone(),
            args,
            listing,
            is_scanned: false,
            report: Report::default(),
            pending_orders: None,
            outcome: None,
        }
    }

    /// Lists the folder, unless that has been done. A destination that is not there yet is empty.
    pub fn scan(&mut self) -> Result<()> {
        if self.is_scanned {
            return Ok(());
        }
        // This comes first, so that the listing does not show a half-made change.
        recover_crashed_pulls(&self.home);
        self.root = paths::resolve(&self.root)?;
        self.listing.folder = path_text::to_text(&self.root);

        let is_push = self.args.direction == Direction::Push;
        if is_push || self.root.exists() {
            let folder = disk::open_ambient(&self.root)
                .map_err(|cause| Error::io(self.root.display(), cause))?;
            // The closure could refuse a subfolder, but here the caller may read them all.
            let (manifest, left_out) = Manifest::scan(&folder, self.walk()?, |_| Ok(()))?;
            self.listing.manifest = manifest;
            self.report.errors = left_out.errors;
            // A skipped file is one that is not sent, and only a push sends from here.
            if is_push {
                self.report.skipped = left_out.skipped;
            }
        }
        self.is_scanned = true;
        Ok(())
    }

    /// Returns the rules for which files take part.
    ///
    /// The state folder never takes part: it holds this machine's keys, and the record of this very
    /// sync.
    fn walk(&self) -> Result<Walk<'static>> {
        let walk = self.args.narrow(Walk::everything(), &self.root)?;
        let state_folder = paths::resolve(self.home.root())?;
        let Ok(within_root) = state_folder.strip_prefix(&self.root) else { return Ok(walk) };

        let parts: Vec<_> = within_root.iter().map(path_text::to_text).collect();
        Ok(walk.excluding_name(parts.join("/")))
    }

    /// Does what the desktop asks, and writes any answer to `output`.
    pub fn answer(&mut self, step: SyncStep, output: impl Write) -> Result<()> {
        let sender = Sender::new(output);
        match step {
            SyncStep::SendListing => self.send_listing(sender),
            SyncStep::SendStamps(names) => self.send_stamps(&names, sender),
            SyncStep::SendHashes(names) => self.send_hashes(&names, sender),
            SyncStep::SendThese(names) => self.send_files(&names, sender),
            SyncStep::Apply(orders) => self.accept_orders(orders),
            SyncStep::SendOutcome => self.send_outcome(sender),
        }
    }

    /// Sends the folder's listing, or the error that kept it from being scanned.
    fn send_listing(&mut self, sender: Sender<impl Write>) -> Result<()> {
        let scanned = self.scan();
        let listing = scanned.map(|()| &self.listing);
        sender.document(&listing)?;
        Ok(())
    }

    /// Describes files that the listing left out because the ignore rules cover them.
    fn send_stamps(&mut self, names: &[String], sender: Sender<impl Write>) -> Result<()> {
        for name in names {
            check_relative(name)?;
        }
        let ignored = &self.listing.manifest.ignored;
        require(names.iter().all(|name| ignored.covers(name)))?;

        let stamps = self.reader().states(names);
        sender.document(&stamps)?;
        // These files are part of the listing from now on.
        self.listing.manifest.reveal(stamps);
        Ok(())
    }

    fn send_hashes(&self, names: &[String], sender: Sender<impl Write>) -> Result<()> {
        let listed = &self.listing.manifest.entries;
        require(names.iter().all(|name| listed.contains_key(name)))?;

        let hashes = self.reader().hashes(names);
        sender.document(&hashes)?;
        Ok(())
    }

    fn send_files(&mut self, names: &[String], mut sender: Sender<impl Write>) -> Result<()> {
        require(self.args.direction == Direction::Push && !self.args.dry_run)?;

        self.reader().send(&mut sender, &self.listing.manifest, names)?;
        let sent = sender.finish()?;
        self.report.errors.extend(sent.errors);
        Ok(())
    }

    /// Keeps the orders of a pull until its files come, if they are within what the call asked for.
    fn accept_orders(&mut self, orders: SyncOrders) -> Result<()> {
        let SyncArgs { direction, dry_run, delete, overwrite, .. } = self.args;
        require(self.is_scanned && direction == Direction::Pull && !dry_run)?;
        if !orders.remove.is_empty() {
            require(delete)?;
        }
        if empties_a_folder_in_the_way(&orders) {
            require(delete || overwrite)?;
        }

        self.pending_orders = Some(orders);
        Ok(())
    }

    fn send_outcome(&mut self, sender: Sender<impl Write>) -> Result<()> {
        let outcome = self.outcome.take().ok_or_else(not_allowed)?;
        sender.document(&outcome)?;
        Ok(())
    }

    fn reader(&self) -> FolderReader<'_> {
        FolderReader { root: &self.root, files: &LocalFiles }
    }

    /// Carries out the orders of a pull, with the files that `receiver` brings.
    pub fn receive(
        &mut self,
        editor: &Editor<'_>,
        receiver: &mut Receiver<impl BufRead>,
    ) -> Result<()> {
        let orders = self.pending_orders.take().ok_or_else(not_allowed)?;
        let applied = adom_changes::apply_sync(
            editor,
            &self.root,
            &self.listing.manifest,
            &orders,
            receiver,
        )?;
        self.outcome = Some(applied.outcome);
        Ok(())
    }

    /// Adds this machine's problems to the desktop's reply.
    pub fn complete_reply(mut self, reply: &mut Reply) {
        if self.args.dry_run {
            // A dry run lists what would be skipped, but does not fail because of it.
            let skipped = std::mem::take(&mut self.report.skipped);
            add_problems(reply, "skipped", skipped);
        }
        add_report_to_reply(reply, self.report);
    }
}

/// Says whether the orders make room for an arriving entry by removing more than the entry of the
/// same name. That happens when a folder with contents is in the way.
fn empties_a_folder_in_the_way(orders: &SyncOrders) -> bool {
    orders
        .clear
        .iter()
        .any(|(name, obstacles)| obstacles != std::slice::from_ref(name))
}

fn require(is_allowed: bool) -> Result<()> {
    if is_allowed { Ok(()) } else { Err(not_allowed()) }
}

fn not_allowed() -> Error {
    protocol_violation("it asked for what this call does not allow")
}

/// Access to this machine's files, all of which the caller may read.
struct LocalFiles;

impl ReadFiles for LocalFiles {
    fn metadata(&self, path: &Path) -> Result<Option<Metadata>> {
        Ok(paths::metadata(path)?)
    }

    fn open(&self, path: &Path) -> Result<File> {
        paths::open_file(path)
    }

    fn link_target(&self, path: &Path) -> Result<String> {
        let (folder, name) = paths::open_parent(path)?;
        Ok(disk::link_text(&folder, name)?)
    }
}
