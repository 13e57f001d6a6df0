//! The record of one pull: making it, reading it, and recovering it after a crash.
//!
//! A pull is any call that saves files on this machine. Its record is a folder that holds a log of
//! numbered changes, and the files that those changes replaced.

use std::cell::Cell;
use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use adom_changes::{Editor, Entry, Guard, Log, NumberedChange, Store};
use adom_log::LogError;
use adom_os::{Home, Lock};
use adom_protocol::args::Nothing;
use adom_protocol::{Error, Result};

use super::layout::{
    HISTORY_FOLDER, LOCK_FILE, LOG_FILE, MIN_PULL_ID, SIZE_FILE, UNFINISHED_FOLDER,
    ids_newest_first, pull_folder, unfinished_ids, unfinished_marker,
};
use super::prune::prune_if_due;
use crate::folders;

/// The record of one pull. No other process can use that record while this exists.
pub struct PullRecord {
    pub id: i64,
    /// Every change to a file goes through this, which writes it to the record.
    pub editor: Editor<'static>,
    home: Home,
    _lock: Lock,
}

impl PullRecord {
    /// Makes the record of a new pull.
    pub fn begin(home: &Home) -> Result<Self> {
        recover_crashed_pulls(home);
        let id = create_pull_folder(home)?;
        let folder = pull_folder(home, id);
        let lock = Lock::take(&folder.join(LOCK_FILE))?;
        let empty_header = Nothing {};
        let log = Log::new(folder.join(LOG_FILE), &empty_header)?;
        let last_number = 0;
        Self::new(home, id, log, lock, last_number)
    }

    /// Opens an earlier pull's record, and recovers it if a crash cut it short.
    ///
    /// It waits for a pull that is still running, and returns `None` if there is no such record.
    pub fn open(home: &Home, id: i64) -> Result<Option<Self>> {
        let folder = pull_folder(home, id);
        let log_file = folder.join(LOG_FILE);
        if !log_file.exists() {
            return Ok(None);
        }
        let lock = Lock::take(&folder.join(LOCK_FILE))?;
        let Some(log) = Log::open(log_file)? else { return Ok(None) };

        let last_number = last_change_number(&log)?;
        let record = Self::new(home, id, log, lock, last_number)?;
        record.editor.recover()?;
        Ok(Some(record))
    }

    /// Opens the latest pull that has a change left to undo at or under `path`.
    pub fn open_latest_under(home: &Home, path: &Path) -> Result<Option<Self>> {
        for id in ids_newest_first(home) {
            // The log is read without its lock first, so that unrelated pulls are not waited for.
            let opened = Log::open(pull_folder(home, id).join(LOG_FILE));
            let log_if_any = opened.or_warn("cannot read a pull's log").flatten();
            let Some(log) = log_if_any else { continue };
            if undoable_changes_in(&log, Some(path))?.is_empty() {
                continue;
            }

            // The check is repeated with the lock held, because an undo may have run meanwhile.
            let Some(record) = Self::open(home, id)? else { continue };
            let changes = record.undoable_changes(Some(path))?;
            if !changes.is_empty() {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// Marks the pull as unfinished until the record is dropped. `last_number` is the number of the
    /// last change in `log`, or 0 if there is none.
    fn new(home: &Home, id: i64, log: Log, lock: Lock, last_number: i64) -> Result<Self> {
        home.create_folder(UNFINISHED_FOLDER)?;
        std::fs::File::create(unfinished_marker(home, id))?;

        let guard = LocalGuard { last_number: Cell::new(last_number) };
        let replaced_files = Store::new(home, pull_folder(home, id));
        let editor = Editor::new(guard, replaced_files, log);
        Ok(Self { id, editor, home: home.clone(), _lock: lock })
    }

    /// Returns the changes that have not been undone, last first, optionally only under one path.
    pub fn undoable_changes(&self, under: Option<&Path>) -> Result<Vec<NumberedChange>> {
        undoable_changes_in(&self.editor.log(), under)
    }

    pub fn has_changes(&self) -> bool {
        !self.editor.log().is_empty()
    }

    /// Notes the record's size and prunes older records, or removes this one if it is empty.
    fn close(&self) -> Result<()> {
        std::fs::remove_file(unfinished_marker(&self.home, self.id))?;
        let folder = pull_folder(&self.home, self.id);
        if !self.has_changes() {
            std::fs::remove_dir_all(folder)?;
            return Ok(());
        }

        let mut bytes = 0;
        for entry in folder.read_dir()? {
            bytes += entry?.metadata()?.len();
        }
        std::fs::write(folder.join(SIZE_FILE), bytes.to_string())?;
        prune_if_due(&self.home, bytes)
    }
}

impl Drop for PullRecord {
    fn drop(&mut self) {
        // The pull has happened whether or not its record can be tidied.
        self.close().or_warn("cannot close a pull's record");
    }
}

/// Cleans up after the pulls that were killed. A cleanup that fails is tried again next time.
pub fn recover_crashed_pulls(home: &Home) {
    for id in unfinished_ids(home) {
        let is_running = is_locked(home, id);
        if is_running {
            continue;
        }
        // Opening a record recovers it, and dropping it removes its marker.
        let opened = PullRecord::open(home, id).or_warn("cannot recover a pull that crashed");
        let has_no_record = matches!(opened, Some(None));
        if has_no_record {
            folders::remove_file(&unfinished_marker(home, id));
        }
    }
}

fn is_locked(home: &Home, id: i64) -> bool {
    let attempt = Lock::try_take(&pull_folder(home, id).join(LOCK_FILE));
    // `None` means that the lock is held already.
    matches!(attempt, Ok(None))
}

/// Makes the folder of a new pull, and returns its id.
fn create_pull_folder(home: &Home) -> Result<i64> {
    let history_folder = home.create_folder(HISTORY_FOLDER)?;
    let mut id = jiff::Timestamp::now().as_millisecond().max(MIN_PULL_ID);
    loop {
        match std::fs::create_dir(pull_folder(home, id)) {
            Ok(()) => return Ok(id),
            // Another pull began in the same millisecond.
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => id += 1,
            Err(cause) => return Err(Error::io(history_folder.display(), cause)),
        }
    }
}

/// Returns the number of the last change in a log, or 0 if it has none.
fn last_change_number(log: &Log) -> Result<i64> {
    let mut last_number = 0;
    for line in log.records()? {
        if let Entry::Changed(change) = line?.entry {
            last_number = change.number;
        }
    }
    Ok(last_number)
}

fn undoable_changes_in(log: &Log, under: Option<&Path>) -> Result<Vec<NumberedChange>> {
    let mut changes = Vec::new();
    let mut undone_numbers = HashSet::new();
    let mut has_undo_begun = false;
    for line in log.records()? {
        match line?.entry {
            // The changes after the first `Undoing` entry were made by an undo, and not by the
            // pull.
            Entry::Undoing => has_undo_begun = true,
            Entry::Changed(change) if !has_undo_begun => changes.push(change),
            Entry::Undid(number) => {
                undone_numbers.insert(number);
            }
            _ => {}
        }
    }

    changes.retain(|change| !undone_numbers.contains(&change.number));
    if let Some(under) = under {
        adom_changes::narrow_to_path(&mut changes, under);
    }
    changes.reverse();
    Ok(changes)
}

/// The rules for a pull's changes. The caller may change any of its own files.
struct LocalGuard {
    last_number: Cell<i64>,
}

impl Guard for LocalGuard {
    fn next_number(&self) -> i64 {
        let number = self.last_number.get() + 1;
        self.last_number.set(number);
        number
    }

    /// A file is never rewritten in place, since its hard links may be outside the chosen folder.
    fn preserves_file_identity(&self) -> bool {
        false
    }
}
