//! The SQLite file that holds activity, results, grants, file history and notifications.

mod activity;
mod calls;
mod changes;
mod grants;
mod notifications;
mod pause;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

pub use activity::{Activity, Filter, Kind, Logged};
use adom_os::Home;
use adom_protocol::{Code, Error, Result};
pub use calls::{Entry, Row, State};
pub use changes::{Author, ChangeFilter, Episode};
pub use notifications::Click;
use parking_lot::Mutex;
use rusqlite::Connection;

/// Each entry takes the file from one version to the next. Released entries are never edited.
const MIGRATIONS: [&str; 2] = [include_str!("schema-1.sql"), include_str!("schema-2.sql")];

const FILE: &str = "journal.sqlite";

/// The write-ahead log is cut back to this each time that it starts afresh.
const MAX_IDLE_LOG_BYTES: i64 = 8 << 20;
/// A file with more unused room than this is rebuilt at start.
const MAX_UNUSED_BYTES: i64 = 96 << 20;

pub struct Journal {
    db: Mutex<Connection>,
    home: Home,
    /// False while a full disk keeps the file in an earlier format.
    is_migrated: AtomicBool,
    /// How many bytes of replies have been stored since the oldest were last dropped.
    unpruned_bytes: AtomicUsize,
}

impl Journal {
    pub fn open(home: &Home) -> Result<Self> {
        let path = home.join(FILE);
        if !path.exists() {
            // SQLite gives its side files the mode of the main one.
            adom_os::store::write(&path, b"")?;
        }
        Self::open_existing(home).map_err(|error| Error {
            message: format!("{}: {}", path.display(), error.message),
            ..error
        })
    }

    fn open_existing(home: &Home) -> Result<Self> {
        let db = Connection::open(home.join(FILE)).map_err(failure)?;
        // This comes before the first read, which would otherwise need room for a shared-memory file.
        db.pragma_update(None, "locking_mode", "EXCLUSIVE").map_err(failure)?;
        let version = version_of(&db).map_err(failure)?;
        if version as usize > MIGRATIONS.len() {
            let message = format!("format {version} is from a newer release; update adom-bridge");
            return Err(Error::new(Code::IO, message));
        }
        configure(&db).map_err(failure)?;
        let is_migrated = match migrate(&db).map_err(failure) {
            Ok(()) => true,
            Err(error) if error.code == Code::DISK_FULL && version > 0 => false,
            Err(error) => return Err(error),
        };
        // The journal works as well without this.
        let _ = give_back_unused_room(&db);
        Ok(Self {
            db: Mutex::new(db),
            home: home.clone(),
            is_migrated: AtomicBool::new(is_migrated),
            unpruned_bytes: AtomicUsize::new(0),
        })
    }

    /// Its files cannot be copied, since SQLite rewrites and removes them as it goes.
    pub fn copy_into(&self, folder: &std::path::Path) -> Result<()> {
        let path = folder.join(FILE);
        self.with(|db| {
            db.execute("VACUUM INTO CAST(? AS TEXT)", [path.as_os_str().as_encoded_bytes()])
                .map(drop)
        })
    }

    /// What this writes survives a crash of the daemon, but perhaps not a power cut.
    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let db = self.db.lock();
        if !self.is_migrated.load(Ordering::Relaxed) {
            migrate(&db).map_err(failure)?;
            self.is_migrated.store(true, Ordering::Relaxed);
        }
        work(&db).map_err(failure)
    }

    /// For reading what a start needs, from tables that are the same in every format.
    fn in_any_format<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        read(&self.db.lock()).map_err(failure)
    }

    /// What this writes is on the disk when it returns.
    fn durably<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with(|db| {
            db.pragma_update(None, "synchronous", "FULL")?;
            let outcome = work(db);
            db.pragma_update(None, "synchronous", "NORMAL")?;
            outcome
        })
    }
}

fn version_of(db: &Connection) -> rusqlite::Result<u32> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn configure(db: &Connection) -> rusqlite::Result<()> {
    db.set_prepared_statement_cache_capacity(32);
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")?;
    db.pragma_update(None, "journal_size_limit", MAX_IDLE_LOG_BYTES)
}

fn migrate(db: &Connection) -> rusqlite::Result<()> {
    let current = version_of(db)?;
    for (version, migration) in (1u32..).zip(MIGRATIONS).skip(current as usize) {
        let whole = db.unchecked_transaction()?;
        whole.execute_batch(migration)?;
        whole.pragma_update(None, "user_version", version)?;
        whole.commit()?;
    }
    Ok(())
}

fn give_back_unused_room(db: &Connection) -> rusqlite::Result<()> {
    let select = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
    let unused_bytes: i64 = db.query_row(select, [], |row| row.get(0))?;
    if unused_bytes <= MAX_UNUSED_BYTES {
        return Ok(());
    }
    let rebuilt = db.execute_batch("VACUUM");
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
    rebuilt
}

fn failure(cause: rusqlite::Error) -> Error {
    if cause.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull) {
        return Error::new(
            Code::DISK_FULL,
            "The desktop's disk is full, so this cannot be journalled.",
        )
        .hint("Ask the owner to free some space.");
    }
    Error::new(Code::JOURNAL_UNAVAILABLE, format!("The journal cannot be used: {cause}."))
}

fn to_millis(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(0, |since| since.as_millis() as i64)
}

fn from_millis(millis: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.max(0) as u64)
}

/// A time as replies show it.
pub fn timestamp(time: SystemTime) -> String {
    format!("{:.0}", jiff::Timestamp::try_from(time).unwrap_or_default())
}
