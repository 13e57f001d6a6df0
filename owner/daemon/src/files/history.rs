//! The history of changes to files, within a size and an age.
//!
//! A running call writes its changes to a log of its own, which goes into the journal when the call ends. A log that a
//! crash or a full disk left behind goes in at the next start, or before the history is next read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use adom_changes::{Editor, Entry, Guard, Log, Store};
use adom_os::Home;
use adom_protocol::{Result, secret};
use parking_lot::{Condvar, Mutex};

use crate::call::Live;
use crate::journal::{Author, Journal};

/// A larger file is not kept, so replacing it asks first.
pub const MAX_KEPT_FILE: u64 = 1 << 30;
/// This is small enough that a call never pushes its own copies out.
pub const MAX_KEPT_PER_CALL: u64 = 2 << 30;
const MAX_KEPT_TOTAL: u64 = 4 << 30;
const MAX_AGE: Duration = Duration::from_secs(30 * 86_400);
const PRUNE_EVERY: Duration = Duration::from_secs(3600);
/// Other calls can use the journal between two such transactions.
const LINES_PER_TRANSACTION: usize = 1000;
const STORE_FOLDER: &str = "history";
const LOG_ENDING: &str = "log";

pub(crate) struct History {
    home: Home,
    last_number: AtomicI64,
    running: Mutex<Vec<RunningCall>>,
    /// This wakes whoever waits for one of those to end.
    call_ended: Condvar,
    /// The logs of calls that have ended, which the journal has not yet had room for.
    waiting_logs: Mutex<Vec<PathBuf>>,
    usage: Mutex<Usage>,
}

/// A call that may be changing files, and whose changes the journal does not have yet.
#[derive(Clone)]
pub(super) struct RunningCall {
    pub live: Arc<Live>,
    /// Its id for `file_undo`.
    pub number: i64,
    pub log: PathBuf,
}

/// What says when pruning is due, so that not every call pays for it.
#[derive(Default)]
struct Usage {
    kept_bytes: u64,
    last_pruned: Option<SystemTime>,
}

/// Recovery only finishes what a call was allowed to begin, so it checks nothing.
impl Guard for &History {
    fn next_number(&self) -> i64 {
        History::next_number(self)
    }
}

impl History {
    pub fn new(home: &Home, journal: &Journal) -> Result<Self> {
        Ok(Self {
            home: home.clone(),
            last_number: AtomicI64::new(journal.last_change_number()?),
            running: Mutex::default(),
            call_ended: Condvar::new(),
            waiting_logs: Mutex::default(),
            usage: Mutex::default(),
        })
    }

    pub fn store(&self) -> Store {
        Store::new(&self.home, STORE_FOLDER)
    }

    pub fn next_number(&self) -> i64 {
        self.last_number.fetch_add(1, Ordering::SeqCst) + 1
    }

    pub fn new_log(&self, author: &Author) -> Result<Log> {
        let name = format!("{}-{}.{LOG_ENDING}", author.call, secret::random_hex::<4>());
        Ok(Log::new(self.home.join(STORE_FOLDER).join(name), author)?)
    }

    /// Takes up what an earlier run left. The daemon starts whatever goes wrong here, and what can wait is kept.
    pub fn recover(&self, journal: &Journal) {
        let mut logs = Vec::new();
        for path in self.files_in_store() {
            if path.extension().is_none_or(|ending| ending != LOG_ENDING) {
                continue;
            }
            match self.open_abandoned(path) {
                Ok(log) => logs.extend(log),
                Err(error) => {
                    adom_os::say(&format!("A log of changes to files cannot be read: {error}"))
                }
            }
        }
        // Only now is the last number known, so only now may recovery add changes.
        for log in logs {
            let editor = Editor::new(self, self.store(), log);
            if let Err(error) = editor.recover() {
                adom_os::say(&format!(
                    "A change that a crash cut short could not be settled: {error}"
                ));
            }
            self.waiting_logs.lock().push(editor.log().path().to_owned());
        }
        if let Err(error) = self.tidy(journal) {
            adom_os::say(&format!("The history of files was not tidied: {error}"));
        }
    }

    pub(super) fn begin(&self, call: RunningCall) {
        self.running.lock().push(call);
    }

    pub(super) fn running_calls(&self) -> Vec<RunningCall> {
        self.running.lock().clone()
    }

    /// Waits for a call's changes to reach the journal, and says whether they did so in time.
    pub(super) fn wait_for_end(&self, call: &RunningCall, timeout: Duration) -> bool {
        let is_running =
            |running: &mut Vec<RunningCall>| running.iter().any(|other| other.log == call.log);
        let waited = self
            .call_ended
            .wait_while_for(&mut self.running.lock(), is_running, timeout);
        !waited.timed_out()
    }

    /// Moves an ended call's log into the journal. If that fails, the log waits for [`Self::catch_up`].
    pub fn finish(&self, journal: &Journal, log: &mut Log) {
        if log.is_empty() {
            // An empty file that stays is removed at the next start.
            let _ = log.remove();
        } else {
            let imported = self.catch_up(journal).and_then(|()| self.import(journal, log));
            if imported.is_err() {
                self.waiting_logs.lock().push(log.path().to_owned());
            }
        }
        self.end(log);
    }

    /// Notes that the call that writes `log` is no longer using it.
    pub(super) fn end(&self, log: &Log) {
        self.running.lock().retain(|call| call.log != log.path());
        self.call_ended.notify_all();
    }

    /// Moves the waiting logs into the journal. Until this succeeds the journal's history is not whole.
    pub fn catch_up(&self, journal: &Journal) -> Result<()> {
        let mut waiting = self.waiting_logs.lock();
        while let Some(path) = waiting.first() {
            if path.exists()
                && let Some(mut log) = Log::open(path.clone())?
            {
                self.import(journal, &mut log)?;
            }
            waiting.remove(0);
        }
        Ok(())
    }

    /// Opens a log from an earlier run, and makes sure that its numbers are not given again.
    fn open_abandoned(&self, path: PathBuf) -> Result<Option<Log>> {
        let Some(log) = Log::open(path.clone())? else {
            std::fs::remove_file(path)?;
            return Ok(None);
        };
        for record in log.records()? {
            if let Entry::Changed(numbered) = record?.entry {
                self.last_number.fetch_max(numbered.number, Ordering::SeqCst);
            }
        }
        Ok(Some(log))
    }

    fn import(&self, journal: &Journal, log: &mut Log) -> Result<()> {
        let author: Author = log.header()?;
        let mut kept_bytes = 0;
        let mut records = Vec::new();
        for record in log.records()? {
            let record = record?;
            if let Entry::Changed(numbered) = &record.entry {
                kept_bytes += numbered.change.action.kept().map_or(0, |kept| kept.bytes);
            }
            records.push(record);
            if records.len() == LINES_PER_TRANSACTION {
                journal.import_changes(&author, &records)?;
                records.clear();
            }
        }
        journal.import_changes(&author, &records)?;
        log.remove()?;
        // The changes are recorded whether or not old ones can be pruned now.
        let _ = self.account(journal, kept_bytes);
        Ok(())
    }

    /// Counts newly kept bytes, and drops the oldest history if that takes it past its limits.
    fn account(&self, journal: &Journal, kept_bytes: u64) -> Result<()> {
        let mut usage = self.usage.lock();
        usage.kept_bytes += kept_bytes;
        let now = SystemTime::now();
        let is_too_large = usage.kept_bytes > MAX_KEPT_TOTAL;
        if !is_too_large && usage.last_pruned.is_some_and(|last| now < last + PRUNE_EVERY) {
            return Ok(());
        }
        // Pruning well below the cap spaces the prunings out.
        let target = if is_too_large {
            MAX_KEPT_TOTAL / 4 * 3
        } else {
            MAX_KEPT_TOTAL
        };
        let store = self.store();
        for kept in journal.prune_changes(now - MAX_AGE, target)? {
            store.discard(&kept);
        }
        *usage = Usage { kept_bytes: journal.kept_bytes()?, last_pruned: Some(now) };
        Ok(())
    }

    /// Prunes, and removes the copies that a crash left without a record.
    fn tidy(&self, journal: &Journal) -> Result<()> {
        self.home.folder(STORE_FOLDER)?;
        self.waiting_logs.lock().sort_by_key(|path| call_of_log(path));
        self.catch_up(journal)?;
        self.account(journal, 0)?;
        let files = self.files_in_store();
        // A log that could not be read may be the only record of some of them.
        if files
            .iter()
            .any(|path| path.extension().is_some_and(|ending| ending == LOG_ENDING))
        {
            return Ok(());
        }
        let recorded: HashSet<_> = journal.all_kept()?.into_iter().map(|kept| kept.name).collect();
        for path in files {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !recorded.contains(&*name) {
                std::fs::remove_file(&path)?;
            }
        }
        Ok(())
    }

    fn files_in_store(&self) -> Vec<PathBuf> {
        let entries = self
            .home
            .join(STORE_FOLDER)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        entries.map(|entry| entry.path()).collect()
    }
}

/// Gives the number of the call that wrote a log. An undo's log must go in after those of the calls that it took back.
fn call_of_log(path: &Path) -> Option<i64> {
    let (call, _) = path.file_name()?.to_str()?.split_once('-')?;
    call.parse().ok()
}
