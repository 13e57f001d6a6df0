//! What pulls have changed on this machine, so that `file_undo` can take it back.
//!
//! Each pull has a folder in `pulled/`, which holds its log and the files that it displaced. The folder's name is the
//! pull's id: the time in milliseconds, which is far above any id that a desktop gives. An undo adds to the same log.

use std::cell::Cell;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use adom_changes::{Editor, Entry, Guard, Log, Numbered, Store};
use adom_os::{Home, Lock};
use adom_protocol::args::Nothing;
use adom_protocol::{Error, Result};

const FOLDER: &str = "pulled";
/// This has an empty file for each pull or undo that is running, or that a crash cut short.
const UNFINISHED: &str = "pulled/unfinished";
const LOG: &str = "log";
const LOCK: &str = "lock";
/// This holds the size of what a finished pull displaced, so that pruning need not read its log.
const SIZE: &str = "size";
/// No desktop counts its calls this high.
const FIRST_ID: i64 = 1_000_000_000_000;
const MAX_AGE: Duration = Duration::from_secs(30 * 86_400);
const MAX_BYTES: u64 = 4 << 30;
const MAX_PULLS: usize = 2000;
const PRUNE_EVERY: Duration = Duration::from_secs(600);
/// A pull that displaces more than this prunes at once.
const PRUNE_AFTER_BYTES: u64 = 64 << 20;

/// Says whether an id is of a pull to this machine, rather than of a call on a desktop.
pub fn is_local_id(id: i64) -> bool {
    id >= FIRST_ID
}

/// The caller may change any of its own files.
struct OwnGuard {
    last_number: Cell<i64>,
}

impl Guard for OwnGuard {
    fn next_number(&self) -> i64 {
        self.last_number.set(self.last_number.get() + 1);
        self.last_number.get()
    }

    /// A file's other names may be outside the folder that the caller chose.
    fn keeps_files_the_same(&self) -> bool {
        false
    }
}

/// One pull's record. No other process uses it while this is held.
pub struct Pull {
    pub id: i64,
    pub editor: Editor<'static>,
    home: Home,
    _lock: Lock,
}

impl Pull {
    pub fn begin(home: &Home) -> Result<Self> {
        settle_crashed(home);
        home.folder(FOLDER)?;
        let mut id = jiff::Timestamp::now().as_millisecond().max(FIRST_ID);
        loop {
            match std::fs::create_dir(folder_of(home, id)) {
                Ok(()) => break,
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => id += 1,
                Err(cause) => return Err(Error::io(home.join(FOLDER).display(), cause)),
            }
        }
        let lock = Lock::take(&folder_of(home, id).join(LOCK))?;
        let log = Log::new(folder_of(home, id).join(LOG), &Nothing {})?;
        Self::with_log(home, id, log, lock, 0)
    }

    /// Opens an earlier pull's record, and settles it if a crash cut it short. It is `None` if there is no such record.
    pub fn open(home: &Home, id: i64) -> Result<Option<Self>> {
        let folder = folder_of(home, id);
        if !folder.join(LOG).exists() {
            return Ok(None);
        }
        // A pull that is still running is waited for.
        let lock = Lock::take(&folder.join(LOCK))?;
        let Some(log) = Log::open(folder.join(LOG))? else { return Ok(None) };
        let last_number = changes_in(&log)?.last().map_or(0, |numbered| numbered.number);
        let pull = Self::with_log(home, id, log, lock, last_number)?;
        pull.editor.recover()?;
        Ok(Some(pull))
    }

    /// Opens the latest pull that has a change still standing at or under `path`.
    pub fn last_under(home: &Home, path: &Path) -> Result<Option<Self>> {
        for id in ids_in(&home.join(FOLDER)).into_iter().rev() {
            let Ok(Some(log)) = Log::open(folder_of(home, id).join(LOG)) else { continue };
            if standing_in(&log, Some(path))?.is_empty() {
                continue;
            }
            let Some(pull) = Self::open(home, id)? else { continue };
            if !pull.standing_changes(Some(path))?.is_empty() {
                return Ok(Some(pull));
            }
        }
        Ok(None)
    }

    fn with_log(home: &Home, id: i64, log: Log, lock: Lock, last_number: i64) -> Result<Self> {
        std::fs::File::create(home.folder(UNFINISHED)?.join(id.to_string()))?;
        let guard = OwnGuard { last_number: Cell::new(last_number) };
        let editor = Editor::new(guard, Store::new(home, folder_of(home, id)), log);
        Ok(Self { id, editor, home: home.clone(), _lock: lock })
    }

    /// Gives the pull's changes that have not been undone, last first.
    pub fn standing_changes(&self, under: Option<&Path>) -> Result<Vec<Numbered>> {
        standing_in(&self.editor.log(), under)
    }

    pub fn has_changes(&self) -> bool {
        !self.editor.log().is_empty()
    }

    /// Notes the record's size and prunes older ones, or removes the record if it holds no change.
    fn close(&self) -> Result<()> {
        let folder = folder_of(&self.home, self.id);
        std::fs::remove_file(self.home.join(UNFINISHED).join(self.id.to_string()))?;
        if !self.has_changes() {
            return Ok(std::fs::remove_dir_all(folder)?);
        }
        let mut bytes = 0;
        for file in folder.read_dir()? {
            bytes += file?.metadata()?.len();
        }
        std::fs::write(folder.join(SIZE), bytes.to_string())?;
        prune_if_due(&self.home, bytes)
    }
}

impl Drop for Pull {
    fn drop(&mut self) {
        // The pull has happened whether or not its record can be tidied.
        let _ = self.close();
    }
}

/// Removes whatever the pulls that were killed left unfinished. One that cannot be settled now is tried again later.
pub fn settle_crashed(home: &Home) {
    for id in ids_in(&home.join(UNFINISHED)) {
        let is_running =
            Lock::try_take(&folder_of(home, id).join(LOCK)).is_ok_and(|lock| lock.is_none());
        if is_running {
            continue;
        }
        match Pull::open(home, id) {
            // Opening it has settled it.
            Ok(Some(_)) => {}
            Ok(None) => drop(std::fs::remove_file(home.join(UNFINISHED).join(id.to_string()))),
            Err(_) => continue,
        }
    }
}

fn folder_of(home: &Home, id: i64) -> PathBuf {
    home.join(FOLDER).join(id.to_string())
}

/// Lists the pulls that a folder names, oldest first.
fn ids_in(folder: &Path) -> Vec<i64> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut ids: Vec<i64> = entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    ids.sort_unstable();
    ids
}

fn changes_in(log: &Log) -> Result<Vec<Numbered>> {
    let mut changes = Vec::new();
    for record in log.records()? {
        if let Entry::Changed(numbered) = record?.entry {
            changes.push(numbered);
        }
    }
    Ok(changes)
}

fn standing_in(log: &Log, under: Option<&Path>) -> Result<Vec<Numbered>> {
    let mut changes = Vec::new();
    let mut undone = HashSet::new();
    let mut has_undo_begun = false;
    for record in log.records()? {
        match record?.entry {
            // What follows the first undo is the undoing, and no part of the pull.
            Entry::Undoing => has_undo_begun = true,
            Entry::Changed(numbered) if !has_undo_begun => changes.push(numbered),
            Entry::Undid(number) => {
                undone.insert(number);
            }
            _ => {}
        }
    }
    changes.retain(|numbered| !undone.contains(&numbered.number));
    if let Some(under) = under {
        adom_changes::narrow(&mut changes, under);
    }
    changes.reverse();
    Ok(changes)
}

/// Removes the oldest records past any limit. The newest always stays.
fn prune_if_due(home: &Home, new_bytes: u64) -> Result<()> {
    let marker = home.join(FOLDER).join("last-pruned");
    let last_pruned = marker.metadata().and_then(|found| found.modified());
    let is_recent =
        last_pruned.is_ok_and(|last| last.elapsed().is_ok_and(|since| since < PRUNE_EVERY));
    if is_recent && new_bytes < PRUNE_AFTER_BYTES {
        return Ok(());
    }
    std::fs::write(marker, jiff::Timestamp::now().to_string())?;

    let oldest_id = jiff::Timestamp::try_from(SystemTime::now() - MAX_AGE)
        .map_err(Error::internal)?
        .as_millisecond();
    let mut total_bytes = 0;
    for (index, id) in ids_in(&home.join(FOLDER)).into_iter().rev().enumerate() {
        let folder = folder_of(home, id);
        let size = std::fs::read_to_string(folder.join(SIZE)).unwrap_or_default();
        total_bytes += size.parse::<u64>().unwrap_or(0);
        let is_past_limit = id < oldest_id || total_bytes > MAX_BYTES || index >= MAX_PULLS;
        if index == 0 || !is_past_limit {
            continue;
        }
        let is_idle = Lock::try_take(&folder.join(LOCK))?.is_some();
        if is_idle {
            std::fs::remove_dir_all(folder)?;
        }
    }
    Ok(())
}
