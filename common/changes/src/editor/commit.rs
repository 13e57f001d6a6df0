//! The editor's state, its checks, and the step that records a change and then makes it.
//!
//! A change *displaces* the file that it replaces or deletes. To *keep* a file is to put it in the
//! [`crate::Store`], from which an undo can bring it back. The [`Guard`] decides what this call may
//! do.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use adom_log::LogError;
use adom_protocol::{Code, Error, Result};
use cap_std::fs::{Dir, Metadata};

use crate::paths::{self, FileId};
use crate::{Access, Action, Change, Entry, Guard, KeptFile, Log, NumberedChange, Store};

/// Why the editor is changing files at the moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// It is doing what the call asked for.
    Changing,
    /// It is taking back an earlier call, and displaces only what that call put there.
    Undoing,
    /// It is taking back its own changes. Nothing is checked, recorded or kept, so this works on a
    /// full disk.
    RollingBack,
}

/// Makes one call's changes to files. Each public operation happens wholly or not at all.
pub struct Editor<'a> {
    pub(super) guard: Box<dyn Guard + 'a>,
    pub(super) store: Store,
    log: RefCell<Log>,
    pub(super) phase: Cell<Phase>,
    /// How many bytes this editor has put in the store.
    pub(super) kept_bytes: Cell<u64>,
    has_displaced: Cell<bool>,
    /// The folders that this editor made, which it may go on to change.
    pub(super) made_folders: RefCell<HashSet<PathBuf>>,
    /// The hash of what this editor wrote to each file that it overwrote in place. Such a file may
    /// come up again under another of its names.
    pub(super) overwritten: RefCell<HashMap<FileId, String>>,
    /// The folder of the last file written. It stays open because the next file usually goes there.
    pub(super) cached_folder: Cell<Option<(PathBuf, Rc<Dir>)>>,
}

impl<'a> Editor<'a> {
    /// Makes an editor that records its changes in `log` and keeps displaced files in `store`.
    pub fn new(guard: impl Guard + 'a, store: Store, log: Log) -> Self {
        Self {
            guard: Box::new(guard),
            store,
            log: RefCell::new(log),
            phase: Cell::new(Phase::Changing),
            kept_bytes: Cell::new(0),
            has_displaced: Cell::new(false),
            made_folders: RefCell::default(),
            overwritten: RefCell::default(),
            cached_folder: Cell::default(),
        }
    }

    /// Borrows the log. The borrow must end before the editor is used again.
    pub fn log(&self) -> RefMut<'_, Log> {
        self.log.borrow_mut()
    }

    /// Says whether this editor has replaced or removed a file or a link.
    pub fn has_displaced(&self) -> bool {
        self.has_displaced.get()
    }

    /// Refuses a path that this call may not make or change.
    pub fn check_writable(&self, path: &Path) -> Result<()> {
        // A path that cannot be examined is judged by its name. Using it then reports the cause.
        let metadata = paths::metadata(path).unwrap_or(None);
        self.check_write(path, metadata.as_ref())
    }

    pub(super) fn is_rolling_back(&self) -> bool {
        self.phase.get() == Phase::RollingBack
    }

    /// Refuses a path that this call may not make or change, given what is there.
    pub(super) fn check_write(&self, path: &Path, metadata: Option<&Metadata>) -> Result<()> {
        let is_folder = metadata.is_some_and(Metadata::is_dir);
        let is_own_folder = is_folder && self.made_folders.borrow().contains(path);
        if self.is_rolling_back() || is_own_folder {
            return Ok(());
        }
        self.guard.check(path, metadata, Access::Write)
    }

    /// Fails once the call has been cancelled or has timed out. A rollback always goes on.
    pub(crate) fn check_stopped(&self) -> Result<()> {
        if self.is_rolling_back() {
            return Ok(());
        }
        self.guard.check_stopped()
    }

    /// Returns the metadata of something that must exist and is about to be changed.
    pub(super) fn writable_metadata(&self, path: &Path) -> Result<Metadata> {
        let result = paths::metadata(path);
        // The guard comes first, so that a caller without permission cannot learn what exists.
        let known_metadata = match &result {
            Ok(metadata) => metadata.as_ref(),
            Err(_) => None,
        };
        self.check_write(path, known_metadata)?;
        result?.ok_or_else(|| Error::new(Code::NOT_FOUND, "No such file or folder"))
    }

    /// Says whether to keep the `bytes` that are about to be displaced at `path`. If there is no
    /// room for them, it fails unless the guard allows their loss.
    pub(super) fn should_keep(&self, path: &Path, bytes: u64) -> Result<bool> {
        let has_room = self.guard.has_room(bytes, self.kept_bytes.get());
        match self.phase.get() {
            Phase::RollingBack => Ok(false),
            Phase::Changing if !has_room => {
                self.guard.check_loss(path)?;
                Ok(false)
            }
            // An undo goes on even without room, since it displaces only what the undone call
            // wrote.
            Phase::Changing | Phase::Undoing => Ok(has_room),
        }
    }

    /// Records a change, and then has `make` make it.
    ///
    /// `make` returns the metadata of what it left at `path`, or `None` if it left nothing. If it
    /// fails it must have changed nothing, and both the record and whatever the change was to keep
    /// are discarded.
    pub(super) fn commit(
        &self,
        path: &Path,
        action: Action,
        make: impl FnOnce() -> Result<Option<Metadata>>,
    ) -> Result<()> {
        if self.is_rolling_back() {
            make()?;
            return Ok(());
        }

        let kept = action.kept().cloned();
        // A deleted link is not kept, since its action holds all that is needed to make it again.
        let displaces = kept.is_some() || matches!(action, Action::DeletedLink { .. });
        if let Err(error) = self.record_and_make(path, action, make) {
            if let Some(kept) = &kept {
                self.store.discard(kept);
            }
            return Err(error);
        }

        if displaces {
            self.has_displaced.set(true);
        }
        if let Some(kept) = &kept {
            self.count_kept(kept);
        }
        Ok(())
    }

    fn record_and_make(
        &self,
        path: &Path,
        action: Action,
        make: impl FnOnce() -> Result<Option<Metadata>>,
    ) -> Result<()> {
        let entry = self.new_entry(Change { path: path.to_owned(), action });
        // The log's line is *in doubt* until it is marked as done, which tells recovery after a
        // crash to examine the disk.
        let offset = self.log().add_in_doubt(&entry)?;
        match make() {
            Ok(metadata) => {
                let identity = metadata.as_ref().map(paths::identity);
                // The change has been made even if marking it fails, and a line that is left in
                // doubt is read as made. So that failure is only logged.
                let marked = self.log().mark_done(offset, identity.as_deref());
                marked.or_warn("cannot mark a change to a file as done");
                Ok(())
            }
            Err(error) => {
                self.log().truncate(offset)?;
                Err(error)
            }
        }
    }

    /// Gives a change the next number.
    pub(super) fn new_entry(&self, change: Change) -> Entry {
        Entry::Changed(NumberedChange { number: self.guard.next_number(), change })
    }

    /// Counts a file toward this editor's share of the store.
    pub(super) fn count_kept(&self, kept: &KeptFile) {
        self.kept_bytes.set(self.kept_bytes.get() + kept.bytes);
    }

    /// Records that a temporary file or folder is about to be at `path`, so that it is removed
    /// after a failure or a crash.
    pub(super) fn record_temporary(&self, path: PathBuf) -> Result<()> {
        if self.is_rolling_back() {
            return Ok(());
        }
        Ok(self.log().add(&Entry::Temporary(path))?)
    }

    /// Closes the cached folder. Call this before a change that could make its path lead elsewhere.
    pub(super) fn forget_cached_folder(&self) {
        self.cached_folder.set(None);
    }
}
