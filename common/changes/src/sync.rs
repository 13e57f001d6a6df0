//! Carrying out the orders of a sync, at its destination.
//!
//! The [`SyncOrders`] say what to `copy`, what to `clear` out of each copy's way, what to `remove`
//! afterwards and which `modes` to set. The [`Manifest`] is the listing of the destination from
//! which the orders were planned. A *name* is a path relative to the synchronized folder.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_log::LogError;
use adom_protocol::conversation::{SyncOrders, protocol_violation};
use adom_protocol::{Code, Error, Result};
use adom_transfer::manifest::Manifest;
use adom_transfer::sync::Outcome;
use adom_transfer::{EntryState, Receiver, Sent, disk, path_under};
use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;

use crate::paths::{self, FileId};
use crate::properties::is_read_only_folder;
use crate::saver::failed_with_no_file;
use crate::{Destination, Editor, StreamSaver};

/// What came of a sync at its destination.
#[derive(Default)]
pub struct AppliedSync {
    /// What was done and what failed.
    pub outcome: Outcome,
    /// Each item as it was sent, by its name. [`apply_sync`] lists only those that arrived.
    pub sent: BTreeMap<String, Sent>,
}

/// Changes the folder at `root` as `orders` say, with the files that `receiver` brings.
///
/// Only what the folder's `manifest` lists is displaced, and only if it has not changed since.
pub fn apply_sync<'a>(
    editor: &'a Editor<'a>,
    root: &Path,
    manifest: &Manifest,
    orders: &SyncOrders,
    receiver: &mut Receiver<impl BufRead>,
) -> Result<AppliedSync> {
    let mut folder = SyncedFolder {
        editor,
        root,
        manifest,
        orders,
        arrived: BTreeMap::new(),
        removed: BTreeSet::new(),
        staying_hard_links: OnceCell::new(),
    };
    let mut saver = StreamSaver::new(editor);
    let result = folder.apply(&mut saver, receiver);
    let report = saver.finish(result)?;
    let was_rolled_back = failed_with_no_file(&report);
    if was_rolled_back {
        folder.arrived.clear();
        folder.removed.clear();
    }

    let outcome = Outcome {
        missing: folder.missing_names().cloned().collect(),
        finished_at: microseconds_since_1970(),
        deleted: folder.removed.len(),
        errors: report.errors,
        skipped: report.skipped,
    };
    Ok(AppliedSync { outcome, sent: folder.arrived })
}

fn microseconds_since_1970() -> Option<i64> {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().ok()?;
    i64::try_from(elapsed.as_micros()).ok()
}

/// The destination's folder, while a sync changes it.
struct SyncedFolder<'a> {
    editor: &'a Editor<'a>,
    root: &'a Path,
    manifest: &'a Manifest,
    orders: &'a SyncOrders,
    arrived: BTreeMap<String, Sent>,
    removed: BTreeSet<&'a String>,
    /// The files with several names, of which one is in the manifest but is not to be copied. That
    /// name must keep the old content. The set is computed only when it is first needed.
    staying_hard_links: OnceCell<HashSet<FileId>>,
}

impl<'a> SyncedFolder<'a> {
    /// Sets the modes, then saves the copies, and then makes the removals.
    fn apply(
        &mut self,
        saver: &mut StreamSaver<'_>,
        receiver: &mut Receiver<impl BufRead>,
    ) -> Result<()> {
        saver
            .make_folder(self.root, self.orders.root_mode)
            .map_err(|error| paths::about(self.root, error))?;
        for (name, mode) in self.modes_to_set() {
            let result = self.set_mode(saver, name, mode);
            if let Err(error) = result {
                saver.add_problem(name, error);
            }
        }
        saver.receive(receiver, self)?;

        // Nothing is removed unless every copy has arrived. Otherwise a file that was renamed at
        // the source could lose its old name without getting the new one.
        let is_any_missing = self.missing_names().next().is_some();
        if is_any_missing {
            return Ok(());
        }
        // In reverse order, a folder is emptied before it is removed.
        for name in self.orders.remove.iter().rev() {
            self.editor.check_stopped()?;
            match self.remove(name) {
                Ok(()) => {
                    self.removed.insert(name);
                }
                // Something has been put in the folder since it was listed.
                Err(error) if error.code == Code::NOT_EMPTY => {}
                Err(error) => saver.add_problem(name, error),
            }
        }
        Ok(())
    }

    /// Yields the names that were to be copied and have not arrived.
    fn missing_names(&self) -> impl Iterator<Item = &String> {
        self.orders
            .copy
            .iter()
            .filter(|name| !self.arrived.contains_key(*name))
    }

    /// Returns the modes that were ordered, and the current mode of each read-only folder in which
    /// something changes. Those folders are included because [`StreamSaver::set_folder_mode`] makes
    /// a read-only folder writable until the end of the sync.
    fn modes_to_set(&self) -> BTreeMap<&'a str, u32> {
        let SyncOrders { copy, clear, remove, modes: ordered_modes, .. } = self.orders;
        let changing_names = copy.iter().chain(remove).chain(clear.values().flatten());

        let mut modes = BTreeMap::new();
        for name in changing_names {
            let Some((parent, _)) = name.rsplit_once('/') else { continue };
            if let Some(EntryState::Folder(Some(mode))) = self.manifest.entries.get(parent)
                && is_read_only_folder(*mode)
            {
                modes.insert(parent, *mode);
            }
        }
        for (name, mode) in ordered_modes {
            modes.insert(name.as_str(), *mode);
        }
        modes
    }

    fn set_mode(&self, saver: &mut StreamSaver<'_>, name: &str, mode: u32) -> Result<()> {
        let path = path_under(self.root, name);
        match self.manifest.entries.get(name) {
            Some(EntryState::Folder(_)) => saver.set_folder_mode(&path, mode),
            Some(EntryState::File(_)) => self.editor.set_mode(&path, mode),
            _ => Err(not_listed()),
        }
    }

    fn is_to_be_copied(&self, name: &str) -> bool {
        let sorted_names = &self.orders.copy;
        sorted_names
            .binary_search_by(|candidate| candidate.as_str().cmp(name))
            .is_ok()
    }

    /// Returns the names that must be removed before `name` is copied, outermost first.
    fn obstacles_of(&self, name: &str) -> &'a [String] {
        match self.orders.clear.get(name) {
            Some(obstacles) => obstacles,
            None => &[],
        }
    }

    fn find_staying_hard_links(&self) -> HashSet<FileId> {
        let mut files = HashSet::new();
        for (name, state) in &self.manifest.entries {
            if state.as_file().is_none() || self.is_to_be_copied(name) {
                continue;
            }
            let path = path_under(self.root, name);
            let metadata = paths::metadata(&path).or_debug("cannot count a file's hard links");
            if let Some(metadata) = metadata.flatten()
                && metadata.nlink() > 1
            {
                files.insert(FileId::of(&metadata));
            }
        }
        files
    }

    fn remove(&self, name: &str) -> Result<()> {
        if !self.manifest.has(name) {
            return Err(not_listed());
        }
        let path = path_under(self.root, name);
        let Some(existing) = paths::metadata(&path)? else { return Ok(()) };
        self.check_displaceable(name, &existing)?;
        self.editor.delete(&path)
    }
}

impl Destination for SyncedFolder<'_> {
    fn path_of(&self, name: &str) -> Result<PathBuf> {
        if !self.is_to_be_copied(name) {
            return Err(protocol_violation("it sent a file that was not asked for"));
        }
        Ok(path_under(self.root, name))
    }

    fn remove_obstacles(&mut self, name: &str) -> Result<()> {
        for obstacle in self.obstacles_of(name).iter().rev() {
            self.remove(obstacle)?;
        }
        Ok(())
    }

    fn check_displaceable(&self, name: &str, existing: &Metadata) -> Result<()> {
        let current = EntryState::of(existing, || {
            let path = path_under(self.root, name);
            let (folder, file_name) = paths::open_parent(&path)?;
            disk::link_text(&folder, file_name)
        })?;
        let listed = self.manifest.entries.get(name);
        if listed.is_some_and(|listed| listed.looks_like(&current)) {
            return Ok(());
        }
        let message = "It changed at the destination during the sync, and was left as it is";
        Err(Error::new(Code::CONFLICT, message))
    }

    fn must_break_hard_link(&self, _name: &str, existing: &Metadata) -> bool {
        let staying = self.staying_hard_links.get_or_init(|| self.find_staying_hard_links());
        staying.contains(&FileId::of(existing))
    }

    fn on_saved(&mut self, name: &str, sent: Sent) {
        let obstacles = self.obstacles_of(name);
        self.removed.extend(obstacles);
        self.arrived.insert(name.to_owned(), sent);
    }
}

fn not_listed() -> Error {
    protocol_violation("it named a file that was not listed")
}
