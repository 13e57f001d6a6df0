//! The only way from a verb to the owner's files.
//!
//! Each operation takes a resolved path, reaches it through directory handles without following a link, and
//! judges what it finds there. So a verb cannot use more than its call was cleared for, whatever it planned.

mod baselines;
mod guard;
mod history;
mod spelling;
mod undo;

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use adom_changes::place::{about, resolve, resolve_entry};
pub(crate) use adom_changes::place::{folder_at, look};
use adom_changes::{Access, Editor, Guard, Log, place};
use adom_protocol::Result;
use adom_transfer::walk::Walk;
use adom_transfer::{disk, path_under};
pub use baselines::StoredBaseline;
use cap_std::fs::{Dir, File, Metadata};
use guard::CallGuard;
use history::RunningCall;
pub(crate) use history::{History, MAX_KEPT_FILE, MAX_KEPT_PER_CALL};
pub use spelling::expand;
pub use undo::Undo;

use crate::Cx;
pub use crate::gate::downloads;
use crate::journal::Author;
pub use crate::journal::Episode;

/// The owner's files, as far as one call may use them.
///
/// It has the operations of an [`Editor`], by which files are changed. Dropping it moves the record of those changes
/// into the journal.
pub struct Files<'a> {
    cx: &'a Cx,
    guard: CallGuard<'a>,
    editor: Editor<'a>,
}

/// The files that a bridge is about to write, with a copy kept of each.
pub(crate) struct WatchedFiles(Log);

impl<'a> Files<'a> {
    pub(crate) fn new(cx: &'a Cx) -> Result<Self> {
        Self::with_log(cx, new_log(cx)?)
    }

    fn with_log(cx: &'a Cx, log: Log) -> Result<Self> {
        let guard = CallGuard { cx, clearance: cx.clearance()? };
        let history = &cx.daemon().history;
        history.begin(RunningCall {
            live: cx.live().clone(),
            number: cx.number(),
            log: log.path().to_owned(),
        });
        let editor = Editor::new(guard, history.store(), log);
        Ok(Self { cx, guard, editor })
    }

    /// Gives what is at a path, or `None` when nothing is.
    pub fn metadata(&self, path: &Path) -> Result<Option<Metadata>> {
        let found = look(path);
        self.guard
            .check(path, found.as_ref().ok().and_then(Option::as_ref), Access::Read)?;
        Ok(found?)
    }

    pub fn open(&self, path: &Path) -> Result<File> {
        self.metadata(path)?;
        let file = place::open_file(path)?;
        self.guard.check(path, Some(&file.metadata()?), Access::Read)?;
        Ok(file)
    }

    /// Reads where a link points, without going there.
    pub fn link_target(&self, path: &Path) -> Result<String> {
        self.metadata(path)?;
        let (folder, name) = place::parent_of(path)?;
        Ok(disk::link_text(&folder, name)?)
    }

    /// Opens a folder, with a walk that admits only what this call may read in it.
    pub fn walk<'b>(&'b self, path: &'b Path) -> Result<(Dir, Walk<'b>)> {
        self.metadata(path)?;
        let folder = folder_at(path)?;
        self.guard.check(path, Some(&folder.dir_metadata()?), Access::Read)?;
        let admit = |name: &str, found: &Metadata| {
            self.guard.check(&path_under(path, name), Some(found), Access::Read)
        };
        Ok((folder, Walk::admitting(admit)))
    }

    /// Keeps a copy of each of `paths`, before a bridge writes them.
    pub(crate) fn watch_all(self, paths: &[PathBuf]) -> Result<WatchedFiles> {
        for path in paths {
            if let Err(error) = self.editor.watch(path) {
                // Nothing has written them, so this only discards the copies.
                self.editor.record_foreign_changes()?;
                return Err(about(path, error));
            }
        }
        let fresh_log = new_log(self.cx)?;
        let log = std::mem::replace(&mut *self.editor.log(), fresh_log);
        self.cx.daemon().history.end(&log);
        Ok(WatchedFiles(log))
    }
}

impl WatchedFiles {
    /// Records what the bridge has done to the files, so that it can be undone.
    pub fn record(self, cx: &Cx) -> Result<()> {
        Files::with_log(cx, self.0)?.record_foreign_changes()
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
        let daemon = self.cx.daemon();
        daemon.history.finish(&daemon.journal, &mut self.editor.log());
    }
}

fn new_log(cx: &Cx) -> Result<Log> {
    let author = Author {
        principal: cx.principal().to_string(),
        call: cx.number(),
        verb: cx.live().verb.clone(),
        caller: cx.caller().to_string(),
        at: SystemTime::now(),
    };
    cx.daemon().history.new_log(&author)
}
