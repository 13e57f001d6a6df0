//! The editor itself: what it is given, how it records a change, and how it rolls one back.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use adom_protocol::{Code, Error, Result};
use cap_std::fs::{Dir, File, Metadata};

use crate::log::{Entry, Log, Record};
use crate::place::FileId;
use crate::{Action, Change, Kept, Numbered, Store, place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// What an editor asks of whoever uses it. Each default allows everything.
pub trait Guard {
    /// Gives a number for the next change, above any given before.
    fn next_number(&self) -> i64;

    /// Refuses a path that may not be used. `found` is what is there, or what is about to be moved there.
    fn check(&self, _path: &Path, _found: Option<&Metadata>, _access: Access) -> Result<()> {
        Ok(())
    }

    /// Refuses a path where a symbolic link may not be put.
    fn check_link(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    /// Refuses content that may not be put at `path`.
    fn check_content(&self, _path: &Path, _content: &mut File) -> Result<()> {
        Ok(())
    }

    /// Says whether there is room to keep a file of `bytes`, when this editor has kept `kept_so_far`.
    fn has_room(&self, _bytes: u64, _kept_so_far: u64) -> bool {
        true
    }

    /// Refuses to let content at `path` go unkept.
    fn check_loss(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    /// Says whether a replaced file must stay the same file, with its owner and its other names. Otherwise it keeps
    /// what a new file can be given, and is overwritten where it is only for a program that is writing to it.
    fn keeps_files_the_same(&self) -> bool {
        true
    }

    /// Fails once the call has been cancelled or has timed out.
    fn check_stopped(&self) -> Result<()> {
        Ok(())
    }
}

/// Why the editor is changing files at the moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It is doing what the call asked for.
    Changing,
    /// It is taking back an earlier call, and displaces only what that call put there.
    Undoing,
    /// It is taking back its own changes. Nothing is checked, recorded or kept, so this works on a full disk.
    RollingBack,
}

/// A moment in an editor's work, to which it can be rolled back.
#[derive(Clone, Copy)]
pub(crate) struct Savepoint(u64);

/// Makes one call's changes to files. Each public operation happens wholly or not at all.
pub struct Editor<'a> {
    pub(crate) guard: Box<dyn Guard + 'a>,
    pub(crate) store: Store,
    log: RefCell<Log>,
    pub(crate) purpose: Cell<Purpose>,
    kept_bytes: Cell<u64>,
    has_displaced: Cell<bool>,
    /// The folders that this editor made, which it may go on to change.
    pub(crate) made_folders: RefCell<HashSet<PathBuf>>,
    /// The hash of what this editor has written over each file that has several names.
    pub(crate) overwritten: RefCell<HashMap<FileId, String>>,
    /// Where the last file was written, since the next usually goes there too.
    pub(crate) last_folder: Cell<Option<(PathBuf, Rc<Dir>)>>,
}

impl<'a> Editor<'a> {
    pub fn new(guard: impl Guard + 'a, store: Store, log: Log) -> Self {
        Self {
            guard: Box::new(guard),
            store,
            log: RefCell::new(log),
            purpose: Cell::new(Purpose::Changing),
            kept_bytes: Cell::new(0),
            has_displaced: Cell::new(false),
            made_folders: RefCell::default(),
            overwritten: RefCell::default(),
            last_folder: Cell::default(),
        }
    }

    pub fn log(&self) -> RefMut<'_, Log> {
        self.log.borrow_mut()
    }

    /// Says whether this editor has replaced or removed a file or a link.
    pub fn has_displaced(&self) -> bool {
        self.has_displaced.get()
    }

    /// Runs `work`, and takes back all that it changed if it fails.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let savepoint = self.savepoint();
        match work() {
            Ok(value) => Ok(value),
            Err(error) => Err(self.roll_back_after(error, savepoint)),
        }
    }

    /// Refuses a path that this call may not make or change.
    pub fn check_writable(&self, path: &Path) -> Result<()> {
        let found = place::look(path).ok().flatten();
        self.check_write(path, found.as_ref())
    }

    pub(crate) fn is_rolling_back(&self) -> bool {
        self.purpose.get() == Purpose::RollingBack
    }

    pub(crate) fn check_write(&self, path: &Path, found: Option<&Metadata>) -> Result<()> {
        let is_own_folder =
            found.is_some_and(Metadata::is_dir) && self.made_folders.borrow().contains(path);
        if self.is_rolling_back() || is_own_folder {
            return Ok(());
        }
        self.guard.check(path, found, Access::Write)
    }

    pub(crate) fn check_stopped(&self) -> Result<()> {
        if self.is_rolling_back() {
            Ok(())
        } else {
            self.guard.check_stopped()
        }
    }

    /// Gives what is at a path that is about to be changed. Whether anything is there is told only after the guard.
    pub(crate) fn present(&self, path: &Path) -> Result<Metadata> {
        let found = place::look(path);
        self.check_write(path, found.as_ref().ok().and_then(Option::as_ref))?;
        found?.ok_or_else(|| Error::new(Code::NOT_FOUND, "No such file or folder"))
    }

    /// Says whether `bytes` that are about to be displaced at `path` are to be kept. It fails if they can neither be
    /// kept nor let go.
    pub(crate) fn should_keep(&self, path: &Path, bytes: u64) -> Result<bool> {
        let has_room = self.guard.has_room(bytes, self.kept_bytes.get());
        match self.purpose.get() {
            Purpose::RollingBack => Ok(false),
            Purpose::Changing if !has_room => self.guard.check_loss(path).map(|()| false),
            Purpose::Changing | Purpose::Undoing => Ok(has_room),
        }
    }

    /// Records a change and then makes it. `make` must change nothing if it fails, and otherwise gives what it left at
    /// the path. What the change was to keep is discarded if it fails.
    pub(crate) fn commit(
        &self,
        path: &Path,
        action: Action,
        make: impl FnOnce() -> Result<Option<Metadata>>,
    ) -> Result<()> {
        if self.is_rolling_back() {
            return make().map(drop);
        }
        let kept = action.kept().cloned();
        let displaces = kept.is_some() || matches!(action, Action::DeletedLink { .. });
        let outcome = self.record_and_make(path, action, make);
        if outcome.is_ok() {
            self.has_displaced.set(self.has_displaced.get() || displaces);
            self.count_kept(kept.as_ref());
        } else if let Some(kept) = &kept {
            self.store.discard(kept);
        }
        outcome
    }

    pub(crate) fn count_kept(&self, kept: Option<&Kept>) {
        self.kept_bytes
            .set(self.kept_bytes.get() + kept.map_or(0, |kept| kept.bytes));
    }

    fn record_and_make(
        &self,
        path: &Path,
        action: Action,
        make: impl FnOnce() -> Result<Option<Metadata>>,
    ) -> Result<()> {
        let change = Change { path: path.to_owned(), action };
        let entry = Entry::Changed(Numbered { number: self.guard.next_number(), change });
        let offset = self.log().begin(&entry)?;
        match make() {
            Ok(left) => {
                let identity = left.as_ref().map(place::identity);
                // The change stands either way. A line left in doubt is still read as made.
                let _ = self.log().settle(offset, identity.as_deref());
                Ok(())
            }
            Err(error) => {
                self.log().truncate(offset)?;
                Err(error)
            }
        }
    }

    /// Notes that something unfinished is about to be at `path`, so that it is removed after a failure or a crash.
    pub(crate) fn announce_temporary(&self, path: PathBuf) -> Result<()> {
        if self.is_rolling_back() {
            return Ok(());
        }
        Ok(self.log().note(&Entry::Temporary(path), None)?)
    }

    pub(crate) fn savepoint(&self) -> Savepoint {
        Savepoint(self.log().end())
    }

    /// Drops the records since `savepoint`, which are of changes that turned out to change nothing.
    pub(crate) fn forget_since(&self, Savepoint(offset): Savepoint) -> Result<()> {
        let mut log = self.log();
        if log.end() > offset {
            log.truncate(offset)?;
        }
        Ok(())
    }

    /// Rolls back because of `error`, and gives the error to report.
    fn roll_back_after(&self, error: Error, savepoint: Savepoint) -> Error {
        if self.is_rolling_back() {
            return error;
        }
        let outcome = self.roll_back(savepoint);
        let Err(obstacle) = outcome else { return error };
        let message = format!(
            "{}. What had been done could not all be taken back: {}",
            error.message.trim_end_matches('.'),
            obstacle.message
        );
        Error { message, ..error }
            .hint("file_history lists what stands, and file_undo takes it back.")
    }

    /// Takes back every change since `savepoint`, last first. What it cannot take back stays in the log.
    pub(crate) fn roll_back(&self, Savepoint(offset): Savepoint) -> Result<()> {
        let records = self.log().records_from(offset)?.collect::<io::Result<Vec<_>>>()?;
        let purpose = self.purpose.replace(Purpose::RollingBack);
        let outcome = records.iter().rev().try_for_each(|record| self.roll_back_one(record));
        self.purpose.set(purpose);
        outcome
    }

    fn roll_back_one(&self, record: &Record) -> Result<()> {
        let change = match &record.entry {
            Entry::Changed(Numbered { change, .. }) => change,
            Entry::Temporary(path) => {
                crate::removal::remove_unfinished(path)?;
                return Ok(self.log().truncate(record.offset)?);
            }
            Entry::Undoing | Entry::Undid(_) | Entry::Watching(_) => {
                return Ok(self.log().truncate(record.offset)?);
            }
        };
        self.log().unsettle(record.offset)?;
        if let Err(error) = self.take_back(change) {
            self.log().settle(record.offset, record.identity.as_deref())?;
            return Err(place::about(&change.path, error));
        }
        self.log().truncate(record.offset)?;
        if let Some(kept) = change.action.kept() {
            self.store.discard(kept);
            self.kept_bytes.set(self.kept_bytes.get().saturating_sub(kept.bytes));
        }
        Ok(())
    }
}
