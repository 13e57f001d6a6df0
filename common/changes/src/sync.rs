//! Carrying out the orders of a sync, at its destination.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_protocol::conversation::{SyncOrders, protocol_violation};
use adom_protocol::{Code, Error, Result};
use adom_transfer::manifest::{Manifest, Stamp};
use adom_transfer::sync::Outcome;
use adom_transfer::{Receiver, Sent, disk, path_under};
use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use crate::landing::{is_fruitless, is_read_only};
use crate::place::FileId;
use crate::{Destination, Editor, Landing, NOT_EMPTY, place};

/// Makes the folder at `root`, which `manifest` lists, as `orders` say, with the files that `receiver` brings.
/// It gives how that went, and each item that arrived.
///
/// Only what the manifest lists is displaced, and only if it has not changed since it was listed.
pub fn carry_out<'a>(
    editor: &'a Editor<'a>,
    root: &Path,
    manifest: &Manifest,
    orders: &SyncOrders,
    receiver: &mut Receiver<impl BufRead>,
) -> Result<(Outcome, BTreeMap<String, Sent>)> {
    let mut folder = SyncedFolder {
        editor,
        root,
        manifest,
        orders,
        arrived: BTreeMap::new(),
        removed: BTreeSet::new(),
        staying_hard_links: OnceCell::new(),
    };
    let mut landing = Landing::new(editor);
    let progress = folder.apply(&mut landing, receiver);
    let report = landing.finish(progress)?;
    if is_fruitless(&report) {
        folder.arrived.clear();
        folder.removed.clear();
    }

    let outcome = Outcome {
        missing: orders
            .copy
            .iter()
            .filter(|name| !folder.arrived.contains_key(*name))
            .cloned()
            .collect(),
        finished_at: microseconds_now(),
        deleted: folder.removed.len(),
        errors: report.errors,
        skipped: report.skipped,
    };
    Ok((outcome, folder.arrived))
}

fn microseconds_now() -> Option<i64> {
    SystemTime::now()
        .duration_since(SystemTime::UNIX_EPOCH)
        .ok()?
        .as_micros()
        .try_into()
        .ok()
}

struct SyncedFolder<'a> {
    editor: &'a Editor<'a>,
    root: &'a Path,
    manifest: &'a Manifest,
    orders: &'a SyncOrders,
    arrived: BTreeMap<String, Sent>,
    removed: BTreeSet<&'a String>,
    /// The files with several names of which one is listed and is not to be replaced. They are sought only if needed.
    staying_hard_links: OnceCell<HashSet<FileId>>,
}

impl<'a> SyncedFolder<'a> {
    fn apply(
        &mut self,
        landing: &mut Landing<'_>,
        receiver: &mut Receiver<impl BufRead>,
    ) -> Result<()> {
        landing
            .make_folder(self.root, self.orders.root_mode)
            .map_err(|error| place::about(self.root, error))?;
        for (name, mode) in self.modes_to_set() {
            let outcome = self.set_mode(landing, name, mode);
            if let Err(error) = outcome {
                landing.note_problem(name, error);
            }
        }
        landing.receive(receiver, self)?;

        // A file that was renamed at the source must not lose its old name before it has its new one.
        if self.orders.copy.iter().any(|name| !self.arrived.contains_key(name)) {
            return Ok(());
        }
        for name in self.orders.remove.iter().rev() {
            self.editor.check_stopped()?;
            match self.remove(name) {
                Ok(()) => {
                    self.removed.insert(name);
                }
                // Something has been put in it since it was listed.
                Err(error) if error.code == NOT_EMPTY => {}
                Err(error) => landing.note_problem(name, error),
            }
        }
        Ok(())
    }

    /// Gives the modes that were ordered, and the present mode of each read-only folder in which something changes.
    /// Setting the latter opens that folder until the end.
    fn modes_to_set(&self) -> BTreeMap<&'a str, u32> {
        let SyncOrders { copy, clear, remove, modes, .. } = self.orders;
        let mut all = BTreeMap::new();
        for name in copy.iter().chain(remove).chain(clear.values().flatten()) {
            let Some((folder, _)) = name.rsplit_once('/') else { continue };
            if let Some(Stamp::Folder(Some(mode))) = self.manifest.entries.get(folder)
                && is_read_only(*mode)
            {
                all.insert(folder, *mode);
            }
        }
        all.extend(modes.iter().map(|(name, mode)| (name.as_str(), *mode)));
        all
    }

    fn set_mode(&self, landing: &mut Landing<'_>, name: &str, mode: u32) -> Result<()> {
        let path = path_under(self.root, name);
        match self.manifest.entries.get(name) {
            Some(Stamp::Folder(_)) => landing.set_folder_mode(&path, mode),
            Some(Stamp::File(_)) => self.editor.set_mode(&path, mode),
            _ => Err(protocol_violation("it named a file that was not listed")),
        }
    }

    fn is_ordered(&self, name: &str) -> bool {
        self.orders
            .copy
            .binary_search_by(|ordered| ordered.as_str().cmp(name))
            .is_ok()
    }

    fn find_staying_hard_links(&self) -> HashSet<FileId> {
        let mut files = HashSet::new();
        for (name, stamp) in &self.manifest.entries {
            if stamp.as_file().is_none() || self.is_ordered(name) {
                continue;
            }
            if let Ok(Some(found)) = place::look(&path_under(self.root, name))
                && found.nlink() > 1
            {
                files.insert(FileId::of(&found));
            }
        }
        files
    }

    fn remove(&self, name: &str) -> Result<()> {
        if !self.manifest.entries.contains_key(name) {
            return Err(protocol_violation("it named a file that was not listed"));
        }
        let path = path_under(self.root, name);
        let Some(present) = place::look(&path)? else { return Ok(()) };
        self.check_displaceable(name, &present)?;
        self.editor.delete(&path)
    }
}

impl Destination for SyncedFolder<'_> {
    fn path_of(&self, name: &str) -> Result<PathBuf> {
        if !self.is_ordered(name) {
            return Err(protocol_violation("it sent a file that was not asked for"));
        }
        Ok(path_under(self.root, name))
    }

    fn make_way(&mut self, name: &str) -> Result<()> {
        for obstacle in self.orders.clear.get(name).into_iter().flatten().rev() {
            self.remove(obstacle)?;
        }
        Ok(())
    }

    fn check_displaceable(&self, name: &str, present: &Metadata) -> Result<()> {
        let now = Stamp::of(present, || {
            let path = path_under(self.root, name);
            let (folder, leaf) = place::parent_of(&path)?;
            disk::link_text(&folder, leaf)
        })?;
        if self
            .manifest
            .entries
            .get(name)
            .is_some_and(|listed| listed.looks_like(&now))
        {
            return Ok(());
        }
        Err(Error::new(
            Code::CONFLICT,
            "It changed at the destination during the sync, and was left as it is",
        ))
    }

    fn must_part_hard_link(&self, _name: &str, present: &Metadata) -> bool {
        self.staying_hard_links
            .get_or_init(|| self.find_staying_hard_links())
            .contains(&FileId::of(present))
    }

    fn arrived(&mut self, name: &str, sent: Sent) {
        self.removed.extend(self.orders.clear.get(name).into_iter().flatten());
        self.arrived.insert(name.to_owned(), sent);
    }
}
