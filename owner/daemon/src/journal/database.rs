//! Opening and migrating the journal's file, and the one connection that all queries share.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use adom_log::LogError;
use adom_os::{Home, store};
use adom_protocol::{Code, Error, Result};
use parking_lot::{Mutex, MutexGuard};
use rusqlite::{Connection, ErrorCode};

use super::old_secrets;
use crate::support::blocking::debug_assert_may_block;

const FILE_NAME: &str = "journal.sqlite";

/// Each entry takes the file from one version to the next. Released entries are never edited.
const MIGRATIONS: [&str; 2] = [include_str!("schema-1.sql"), include_str!("schema-2.sql")];

/// The write-ahead log is cut back to this size each time that it starts afresh.
const MAX_IDLE_LOG_BYTES: i64 = 8 << 20;
/// A file with more unused room than this is rebuilt when it is opened.
const MAX_UNUSED_BYTES: i64 = 96 << 20;
const CACHED_STATEMENTS: usize = 32;

/// The open journal. It locks its file against other processes until it is dropped.
pub struct Journal {
    connection: Mutex<Connection>,
    /// This is false while the file is still in an earlier format, because the disk was too full to
    /// migrate it.
    is_migrated: AtomicBool,
    /// The state folder, which holds the file.
    pub(super) home: Home,
    /// How many bytes of replies have been stored since the oldest replies were last dropped.
    pub(super) unpruned_reply_bytes: AtomicUsize,
}

impl Journal {
    /// Opens the journal in the state folder, and makes or migrates it as needed.
    pub fn open(home: &Home) -> Result<Self> {
        let path = home.join(FILE_NAME);
        if !path.exists() {
            // This makes the file private, and SQLite gives its side files the same mode.
            store::write(&path, b"")?;
        }
        Self::open_existing(home, &path).map_err(|error| Error {
            message: format!("{}: {}", path.display(), error.message),
            ..error
        })
    }

    fn open_existing(home: &Home, path: &Path) -> Result<Self> {
        let db = Connection::open(path).map_err(to_error)?;
        // This comes before the first read, which would otherwise need room for a side file.
        db.pragma_update(None, "locking_mode", "EXCLUSIVE")
            .map_err(to_error)?;

        let version = format_version(&db).map_err(to_error)?;
        if version as usize > MIGRATIONS.len() {
            let message = format!("format {version} is from a newer release; update adom-bridge");
            return Err(Error::new(Code::IO, message));
        }

        configure(&db).map_err(to_error)?;
        // A new file has no tables to fall back on, so it cannot be used until it is migrated.
        let is_new_file = version == 0;
        let is_migrated = match migrate(&db).map_err(to_error) {
            Ok(()) => true,
            Err(error) if error.code == Code::DISK_FULL && !is_new_file => {
                tracing::warn!(version, "the disk is too full to migrate the journal");
                false
            }
            Err(error) => return Err(error),
        };
        old_secrets::remove(&db).or_warn("cannot remove the secrets of an earlier release");
        release_unused_room(&db).or_warn("cannot shrink the journal");

        Ok(Self {
            connection: Mutex::new(db),
            is_migrated: AtomicBool::new(is_migrated),
            home: home.clone(),
            unpruned_reply_bytes: AtomicUsize::new(0),
        })
    }

    /// Writes a copy of the journal into `folder`.
    ///
    /// Its files cannot simply be copied, since SQLite rewrites and removes them as it goes.
    pub fn copy_into(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE_NAME);
        // A path need not be UTF-8, so it is passed as bytes, which the SQL casts to text.
        let path_bytes = path.as_os_str().as_encoded_bytes();
        self.write(|db| db.execute("VACUUM INTO CAST(? AS TEXT)", [path_bytes]))?;
        Ok(())
    }

    /// Runs a query that only reads.
    pub(super) fn read<T>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.with_current_format(query).map_err(to_error)
    }

    /// Runs a query on tables that are the same in every format, without migrating the file.
    ///
    /// The daemon uses this for the reads that it needs at its start, so that it can start on a
    /// full disk.
    pub(super) fn read_in_any_format<T>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        query(&self.lock()).map_err(to_error)
    }

    /// Makes a change that survives a crash of the daemon, but perhaps not a power cut.
    pub(super) fn write<T>(
        &self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let outcome = self.with_current_format(change);
        if let Err(cause) = &outcome {
            // SQLite's code is logged without its message, which can quote a value.
            tracing::warn!(code = ?cause.sqlite_error(), "a write to the journal failed");
        }
        outcome.map_err(to_error)
    }

    /// Makes a change that is on the disk when this returns, which takes milliseconds.
    pub(super) fn write_durably<T>(
        &self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.write(|db| {
            db.pragma_update(None, "synchronous", "FULL")?;
            let outcome = change(db);
            db.pragma_update(None, "synchronous", "NORMAL")?;
            outcome
        })
    }

    fn with_current_format<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let db = self.lock();
        if !self.is_migrated.load(Ordering::Relaxed) {
            migrate(&db)?;
            self.is_migrated.store(true, Ordering::Relaxed);
        }
        work(&db)
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        debug_assert_may_block();
        self.connection.lock()
    }
}

#[cfg(test)]
impl Journal {
    /// Takes the connection. Until the guard is dropped, every query waits as on a hung disk.
    pub fn hold_connection(&self) -> MutexGuard<'_, Connection> {
        self.lock()
    }

    /// Makes every write fail from now on, while reads go on working.
    pub fn refuse_writes(&self) {
        self.lock().pragma_update(None, "query_only", true).unwrap();
    }

    /// Undoes [`Self::refuse_writes`].
    pub fn accept_writes(&self) {
        self.lock().pragma_update(None, "query_only", false).unwrap();
    }
}

fn format_version(db: &Connection) -> rusqlite::Result<u32> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn configure(db: &Connection) -> rusqlite::Result<()> {
    db.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")?;
    db.pragma_update(None, "journal_size_limit", MAX_IDLE_LOG_BYTES)
}

fn migrate(db: &Connection) -> rusqlite::Result<()> {
    let mut version = format_version(db)?;
    while let Some(migration) = MIGRATIONS.get(version as usize) {
        version += 1;
        let transaction = db.unchecked_transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
        transaction.commit()?;
    }
    Ok(())
}

fn release_unused_room(db: &Connection) -> rusqlite::Result<()> {
    let select = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
    let unused_bytes: i64 = db.query_row(select, [], |row| row.get(0))?;
    if unused_bytes <= MAX_UNUSED_BYTES {
        return Ok(());
    }
    let rebuilt = db.execute_batch("VACUUM");
    // Even a failed rebuild leaves a large write-ahead log behind.
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
    rebuilt
}

fn to_error(cause: rusqlite::Error) -> Error {
    if cause.sqlite_error_code() == Some(ErrorCode::DiskFull) {
        let message = "The desktop's disk is full, so this cannot be journalled.";
        return Error::new(Code::DISK_FULL, message).hint("Ask the owner to free some space.");
    }
    Error::new(Code::JOURNAL_UNAVAILABLE, format!("The journal cannot be used: {cause}."))
}
