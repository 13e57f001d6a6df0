//! The history of changes to files, kept within a size and an age.
//!
//! A running call writes its changes to a log of its own, which is imported into the journal when
//! the call ends. A log that a crash or a full disk left behind is imported at the next start, or
//! before the history is next read. Everything here blocks.
//!
//! The content that a change displaces is *kept* in the *store*, which is a folder that also holds
//! the logs. The *backlog* is the logs that are waiting to be imported.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use adom_changes::{Editor, Entry, Guard, Log, Record, Store};
use adom_log::LogError;
use adom_os::Home;
use adom_protocol::{Error, Result, secret};
use parking_lot::{Condvar, Mutex};

use crate::calls::ActiveCall;
use crate::journal::{Author, Journal};
use crate::support::system::entries_of;

/// A larger file is not kept for an undo, so replacing it asks the owner first.
pub const MAX_KEPT_BYTES_PER_FILE: u64 = 1 << 30;
/// This is small enough that a call never pushes its own copies out of the history.
pub const MAX_KEPT_BYTES_PER_CALL: u64 = 2 << 30;
const MAX_KEPT_BYTES: u64 = 4 << 30;
/// A history that is too large is pruned to well below the limit, which spaces the prunings out.
const KEPT_BYTES_AFTER_PRUNING: u64 = MAX_KEPT_BYTES / 4 * 3;
const MAX_AGE: Duration = Duration::from_secs(30 * 86_400);
const PRUNE_INTERVAL: Duration = Duration::from_secs(3600);
/// A long log is imported in several transactions, so that other calls can use the journal too.
const RECORDS_PER_TRANSACTION: usize = 1000;
/// The folder, within the state folder, that holds the logs and the displaced content.
const STORE_FOLDER: &str = "history";
const LOG_EXTENSION: &str = "log";

/// The record of what calls have done to files, with the content that they displaced.
pub struct History {
    home: Home,
    journal: Arc<Journal>,
    last_change_number: AtomicI64,
    /// The logs that running calls are writing.
    open_logs: Mutex<Vec<OpenLog>>,
    /// Wakes whoever waits for one of the open logs to be closed.
    log_closed: Condvar,
    /// The logs of calls that have ended, which the journal has not yet had room for.
    backlog: Mutex<Vec<PathBuf>>,
    usage: Mutex<Usage>,
}

/// The log of a call that may be changing files, and whose changes the journal does not have yet.
#[derive(Clone)]
pub(super) struct OpenLog {
    /// The call that writes the log.
    pub call: Arc<ActiveCall>,
    /// The call's row in the journal, which is its id for `file_undo`.
    pub call_number: i64,
    /// The log's file.
    pub path: PathBuf,
}

/// The size of the history and the time of its last pruning, which show when the next one is due.
#[derive(Default)]
struct Usage {
    kept_bytes: u64,
    last_pruned: Option<SystemTime>,
}

/// Recovery only finishes what a call was allowed to begin, so this guard checks nothing.
struct RecoveryGuard<'a> {
    history: &'a History,
}

impl Guard for RecoveryGuard<'_> {
    fn next_number(&self) -> i64 {
        self.history.next_change_number()
    }
}

impl History {
    /// Opens the history. [`Self::recover`] then takes up what an earlier run left.
    pub fn open(home: &Home, journal: Arc<Journal>) -> Result<Self> {
        Ok(Self {
            home: home.clone(),
            last_change_number: AtomicI64::new(journal.last_change_number()?),
            journal,
            open_logs: Mutex::default(),
            log_closed: Condvar::new(),
            backlog: Mutex::default(),
            usage: Mutex::default(),
        })
    }

    /// Returns the place where displaced content is kept.
    pub(super) fn store(&self) -> Store {
        Store::new(&self.home, STORE_FOLDER)
    }

    /// Returns a number that no change has had.
    pub(super) fn next_change_number(&self) -> i64 {
        self.last_change_number.fetch_add(1, Ordering::SeqCst) + 1
    }

    /// Makes an empty log for a call.
    pub(super) fn new_log(&self, author: &Author) -> Result<Log> {
        let name = format!("{}-{}.{LOG_EXTENSION}", author.call, secret::random_hex::<4>());
        let path = self.home.join(STORE_FOLDER).join(name);
        Ok(Log::new(path, author)?)
    }

    /// Notes that a call has begun to write a log.
    pub(super) fn register(&self, log: OpenLog) {
        self.open_logs.lock().push(log);
    }

    /// Notes that the call which was writing `log` has stopped.
    pub(super) fn unregister(&self, log: &Log) {
        self.open_logs.lock().retain(|open| open.path != log.path());
        self.log_closed.notify_all();
    }

    /// Lists the logs that running calls are writing.
    pub(super) fn open_logs(&self) -> Vec<OpenLog> {
        self.open_logs.lock().clone()
    }

    /// Waits for a call to close its log, and says whether it did so in time.
    pub(super) fn wait_for_close(&self, log: &OpenLog, timeout: Duration) -> bool {
        let is_open = |logs: &mut Vec<OpenLog>| logs.iter().any(|open| open.path == log.path);
        let mut open_logs = self.open_logs.lock();
        let wait = self.log_closed.wait_while_for(&mut open_logs, is_open, timeout);
        !wait.timed_out()
    }

    /// Moves an ended call's log into the journal. If that fails, the log is kept for later.
    pub(super) fn close_log(&self, log: &mut Log) {
        if log.is_empty() {
            // An empty file that stays is removed at the next start.
            log.remove().or_debug("cannot remove an empty log of changes");
        } else {
            let imported = self
                .import_after_backlog(log)
                .or_warn("cannot move a log of changes into the journal");
            if imported.is_none() {
                self.backlog.lock().push(log.path().to_owned());
            }
        }
        self.unregister(log);
    }

    /// Returns the journal, after giving it the changes of every call that has ended.
    pub(super) fn complete_journal(&self) -> Result<&Journal> {
        self.import_backlog()?;
        Ok(&self.journal)
    }

    /// Finishes or rolls back the changes that an earlier run left half done, and tidies up.
    ///
    /// No failure here keeps the daemon from starting. Anything that can be tried again later is
    /// kept.
    pub fn recover(&self) {
        let mut logs = Vec::new();
        for path in self.files_in_store().into_iter().filter(|path| is_log(path)) {
            match self.open_abandoned_log(path) {
                Ok(Some(log)) => logs.push(log),
                Ok(None) => {}
                Err(error) => report("A log of changes to files cannot be read", &error),
            }
        }

        // Recovery makes changes of its own, which need unused numbers. So it starts only once the
        // numbers in every log have been read.
        for log in logs {
            let editor = Editor::new(RecoveryGuard { history: self }, self.store(), log);
            if let Err(error) = editor.recover() {
                report("A change that a crash cut short could not be settled", &error);
            }
            self.backlog.lock().push(editor.log().path().to_owned());
        }

        if let Err(error) = self.tidy() {
            report("The history of files was not tidied", &error);
        }
    }

    /// Opens a log from an earlier run, and makes sure that its numbers are not given out again.
    fn open_abandoned_log(&self, path: PathBuf) -> Result<Option<Log>> {
        let Some(log) = Log::open(path.clone())? else {
            // A crash came before the log's header was whole, so the log records no change.
            std::fs::remove_file(path)?;
            return Ok(None);
        };
        for record in log.records()? {
            if let Entry::Changed(change) = record?.entry {
                self.last_change_number.fetch_max(change.number, Ordering::SeqCst);
            }
        }
        Ok(Some(log))
    }

    fn import_after_backlog(&self, log: &mut Log) -> Result<()> {
        self.import_backlog()?;
        self.import(log)
    }

    /// Imports, in order, the logs that the journal had no room for.
    fn import_backlog(&self) -> Result<()> {
        let mut backlog = self.backlog.lock();
        while let Some(path) = backlog.first() {
            let log = if path.exists() { Log::open(path.clone())? } else { None };
            if let Some(mut log) = log {
                self.import(&mut log)?;
            }
            backlog.remove(0);
        }
        Ok(())
    }

    /// Copies a log into the journal, and then removes it.
    fn import(&self, log: &mut Log) -> Result<()> {
        let author: Author = log.header()?;
        let mut kept_bytes = 0;
        let mut batch = Vec::new();
        for record in log.records()? {
            let record = record?;
            kept_bytes += bytes_kept_by(&record);
            batch.push(record);
            if batch.len() == RECORDS_PER_TRANSACTION {
                self.journal.import_changes(&author, &batch)?;
                batch.clear();
            }
        }
        self.journal.import_changes(&author, &batch)?;
        log.remove()?;

        // The changes are recorded whether or not old ones can be pruned now.
        self.prune_if_due(kept_bytes)
            .or_warn("cannot prune the history of files");
        Ok(())
    }

    /// Counts newly kept bytes, and drops the oldest history if it is too large or a check is due.
    fn prune_if_due(&self, new_kept_bytes: u64) -> Result<()> {
        let mut usage = self.usage.lock();
        usage.kept_bytes += new_kept_bytes;
        let now = SystemTime::now();
        let is_too_large = usage.kept_bytes > MAX_KEPT_BYTES;
        let was_pruned_lately = usage.last_pruned.is_some_and(|last| now < last + PRUNE_INTERVAL);
        if was_pruned_lately && !is_too_large {
            return Ok(());
        }

        let target_bytes = if is_too_large {
            KEPT_BYTES_AFTER_PRUNING
        } else {
            MAX_KEPT_BYTES
        };
        let store = self.store();
        for kept in self.journal.prune_changes(now - MAX_AGE, target_bytes)? {
            store.discard(&kept);
        }
        *usage = Usage { kept_bytes: self.journal.kept_bytes()?, last_pruned: Some(now) };
        Ok(())
    }

    /// Imports the recovered logs, prunes, and removes the copies that a crash left unrecorded.
    fn tidy(&self) -> Result<()> {
        self.home.create_folder(STORE_FOLDER)?;
        // An undo's log must go in after the logs of the calls that it took back.
        self.backlog.lock().sort_by_key(|path| call_number_of_log(path));
        self.import_backlog()?;
        let new_kept_bytes = 0;
        self.prune_if_due(new_kept_bytes)?;

        let files = self.files_in_store();
        if files.iter().any(|path| is_log(path)) {
            // A log that could not be read may be the only record of some of the copies.
            return Ok(());
        }
        let all_kept = self.journal.all_kept()?;
        let recorded_names: HashSet<_> = all_kept.into_iter().map(|kept| kept.name).collect();
        for path in files {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !recorded_names.contains(&*name) {
                std::fs::remove_file(&path)?;
            }
        }
        Ok(())
    }

    fn files_in_store(&self) -> Vec<PathBuf> {
        let entries = entries_of(&self.home.join(STORE_FOLDER));
        entries.iter().map(|entry| entry.path()).collect()
    }
}

fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == LOG_EXTENSION)
}

fn call_number_of_log(path: &Path) -> Option<i64> {
    let name = path.file_name()?.to_str()?;
    let (number, _random_part) = name.split_once('-')?;
    number.parse().ok()
}

fn bytes_kept_by(record: &Record) -> u64 {
    let Entry::Changed(numbered) = &record.entry else { return 0 };
    match numbered.change.action.kept() {
        Some(kept) => kept.bytes,
        None => 0,
    }
}

/// Tells the owner of a problem in recovery. The diagnostic log gets its code, but no file's name.
fn report(problem: &str, error: &Error) {
    adom_os::print_error(&format!("{problem}: {error}"));
    tracing::warn!(code = error.code.as_str(), problem, "the recovery of files met a problem");
}
