//! The operations that a running verb can perform on the owner's files.
//!
//! Each takes a path whose links have been resolved, and reaches it through directory handles
//! without following a link. The [`CallGuard`] then checks what is there against the call's
//! permissions. So a verb cannot use more than its call is allowed, whatever it planned.
//!
//! Each change is written to the call's [`Log`], from which it can be undone.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_changes::{Access, Editor, Guard, Log, paths};
use adom_protocol::Result;
use adom_transfer::walk::Walk;
use adom_transfer::{disk, path_under};
use cap_std::fs::{Dir, File, Metadata};

use super::guard::CallGuard;
use super::history::OpenLog;
use crate::journal::{Author, ChangeFilter, Episode};

/// The owner's files, as far as one call may use them.
///
/// It also has the operations of an [`Editor`], by which files are changed. Dropping it moves the
/// record of those changes into the journal, so use it and drop it on a blocking thread.
pub struct Files<'a> {
    guard: CallGuard<'a>,
    editor: Editor<'a>,
}

impl<'a> Files<'a> {
    pub(crate) fn new(guard: CallGuard<'a>) -> Result<Self> {
        Ok(Self::with_log(guard, new_log(guard)?))
    }

    fn with_log(guard: CallGuard<'a>, log: Log) -> Self {
        guard.history.register(OpenLog {
            call: guard.call.clone(),
            call_number: guard.call_number,
            path: log.path().to_owned(),
        });
        Self { guard, editor: Editor::new(guard, guard.history.store(), log) }
    }

    /// Returns the metadata of what is at `path`, or `None` when nothing is.
    pub fn metadata(&self, path: &Path) -> Result<Option<Metadata>> {
        // Even an error from reading the metadata would reveal something about a private path, so
        // the failure is returned only after the check.
        let outcome = paths::metadata(path);
        let found = match &outcome {
            Ok(found) => found.as_ref(),
            Err(_) => None,
        };
        self.guard.check(path, found, Access::Read)?;
        Ok(outcome?)
    }

    fn check_may_read(&self, path: &Path) -> Result<()> {
        // `metadata` is called only for the check that it makes.
        self.metadata(path)?;
        Ok(())
    }

    /// Opens a file for reading.
    pub fn open(&self, path: &Path) -> Result<File> {
        self.check_may_read(path)?;
        let file = paths::open_file(path)?;
        // The file may have been swapped since it was checked, so the open one is checked too.
        self.guard.check(path, Some(&file.metadata()?), Access::Read)?;
        Ok(file)
    }

    /// Reads where a link points, without going there.
    pub fn link_target(&self, path: &Path) -> Result<String> {
        self.check_may_read(path)?;
        let (folder, name) = paths::open_parent(path)?;
        Ok(disk::link_text(&folder, name)?)
    }

    /// Opens a folder, with a walk that admits only what this call may read in it.
    pub fn walk<'b>(&'b self, path: &'b Path) -> Result<(Dir, Walk<'b>)> {
        self.check_may_read(path)?;
        let folder = paths::open_folder(path)?;
        // As in `open`, the folder may have been swapped since it was checked.
        self.guard.check(path, Some(&folder.dir_metadata()?), Access::Read)?;

        let check_entry = |name: &str, found: &Metadata| {
            self.guard.check(&path_under(path, name), Some(found), Access::Read)
        };
        let is_concealed = |name: &str, found: &Metadata| {
            self.guard.clearance.conceals(&path_under(path, name), found)
        };
        Ok((folder, Walk::admitting(check_entry).concealing(is_concealed)))
    }

    /// Lists up to `limit` calls that changed anything at or under `under`, newest first.
    ///
    /// An agent sees only the calls that came from its own source, such as its relay.
    pub fn history(&self, under: Option<&Path>, limit: u32) -> Result<Vec<Episode>> {
        let principal = self.guard.call.origin.principal.visible_records();
        let journal = self.guard.history.complete_journal()?;
        journal.episodes(ChangeFilter { principal, under }, limit)
    }

    /// Keeps a copy of each of `paths`, before a bridge writes them by itself.
    pub(crate) fn watch_all(self, paths: &[PathBuf]) -> Result<WatchedFiles> {
        for path in paths {
            if let Err(error) = self.editor.watch(path) {
                // Nothing has written the files yet, so this only discards their copies.
                self.editor.record_external_changes()?;
                return Err(paths::about(path, error));
            }
        }
        // The log is swapped for an empty one, so that dropping `self` does not close it.
        let empty_log = new_log(self.guard)?;
        let log = std::mem::replace(&mut *self.editor.log(), empty_log);
        self.guard.history.unregister(&log);
        Ok(WatchedFiles { log })
    }
}

impl<'a> Deref for Files<'a> {
    type Target = Editor<'a>;

    fn deref(&self) -> &Editor<'a> {
        &self.editor
    }
}

impl Drop for Files<'_> {
    fn drop(&mut self) {
        self.guard.history.close_log(&mut self.editor.log());
    }
}

/// The files that a bridge is about to write, with a copy kept of each.
pub(crate) struct WatchedFiles {
    log: Log,
}

impl WatchedFiles {
    /// Records what the bridge has done to the files, so that it can be undone. It blocks.
    pub fn record(self, guard: CallGuard<'_>) -> Result<()> {
        Files::with_log(guard, self.log).record_external_changes()?;
        Ok(())
    }
}

fn new_log(guard: CallGuard<'_>) -> Result<Log> {
    guard.history.new_log(&Author {
        principal: guard.call.origin.principal.to_string(),
        call: guard.call_number,
        verb: guard.call.verb.clone(),
        caller: guard.caller.to_string(),
        at: SystemTime::now(),
    })
}
