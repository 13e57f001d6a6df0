//! The SQLite file that holds activity, results, grants, file history and notifications.

mod activity;
mod calls;
mod changes;
mod grants;
mod notifications;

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

pub struct Journal(Mutex<Connection>);

impl Journal {
    pub fn open(home: &Home) -> Result<Self> {
        let path = home.join(FILE);
        if !path.exists() {
            // SQLite gives its side files the mode of the main one.
            adom_os::store::write(&path, b"")?;
        }
        let naming =
            |error: Error| Error { message: format!("{}: {}", path.display(), error.message), ..error };
        let journal = Self(Mutex::new(Connection::open(&path).map_err(failure).map_err(naming)?));
        journal.migrate().map_err(naming)?;
        Ok(journal)
    }

    fn migrate(&self) -> Result<()> {
        let version: u32 = self.with(|db| db.pragma_query_value(None, "user_version", |row| row.get(0)))?;
        let Some(pending) = MIGRATIONS.get(version as usize..) else {
            return Err(Error::new(
                Code::IO,
                format!("format {version} is from a newer release; update adom-bridge"),
            ));
        };
        self.with(|db| {
            db.execute_batch(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;",
            )?;
            db.set_prepared_statement_cache_capacity(32);
            (version + 1..).zip(pending).try_for_each(|(version, migration)| {
                db.execute_batch(&format!("BEGIN; {migration} PRAGMA user_version = {version}; COMMIT;"))
            })
        })
    }

    /// Its files cannot be copied, since SQLite rewrites and removes them as it goes.
    pub fn copy_into(&self, folder: &std::path::Path) -> Result<()> {
        let path = folder.join(FILE);
        self.with(|db| {
            db.execute("VACUUM INTO CAST(? AS TEXT)", [path.as_os_str().as_encoded_bytes()]).map(drop)
        })
    }

    /// What this writes survives a crash of the daemon, but perhaps not a power cut.
    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.0.lock()).map_err(failure)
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

fn failure(cause: rusqlite::Error) -> Error {
    if cause.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull) {
        return Error::new(Code::DISK_FULL, "The desktop's disk is full, so this cannot be journalled.")
            .hint("Ask the owner to free some space.");
    }
    Error::new(Code::new("journal_unavailable"), format!("The journal cannot be used: {cause}."))
}

fn to_millis(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

fn from_millis(millis: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.max(0) as u64)
}

/// A time as replies show it.
pub fn timestamp(time: SystemTime) -> String {
    format!("{:.0}", jiff::Timestamp::try_from(time).unwrap_or_default())
}
