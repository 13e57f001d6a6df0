//! The record of what calls have done to files, and of the displaced content that is kept.
//!
//! An [`Episode`] is all the changes of one call. In the table, `origin` is the path that a file
//! was moved from, and `stamp` is the identity of the file that the change left at `path`.
//!
//! A call first writes its changes to a *log* file of its own, from which they are imported here.
//! *Kept* content is what a change replaced or deleted, which is saved for an undo.

use std::collections::HashSet;
use std::path::Path;
use std::time::SystemTime;

use adom_changes::{Action, Change, Entry, KeptFile, NumberedChange, Record};
use adom_log::LogError;
use adom_os::path_text;
use adom_protocol::{Error, Result};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::database::Journal;
use crate::principal::Principal;
use crate::support::clock::{from_millis, timestamp, to_millis};

const MAX_CHANGES: i64 = 500_000;
const UNDO_VERB: &str = "file_undo";
/// Even an empty kept file takes this much room.
const OVERHEAD_BYTES_PER_FILE: i64 = 4096;

/// The SQL condition for a [`ChangeFilter`]. Parameter 1 is the principal, 2 is the path, and 3 is
/// that path with a separator at its end.
const MATCHES_FILTER: &str = "(?1 IS NULL OR principal = ?1)
    AND (?2 IS NULL OR path = ?2 OR origin = ?2 OR substr(path, 1, length(?3)) = ?3)";

/// The call that made some changes. It is stored as the header of that call's log.
#[derive(Serialize, Deserialize)]
pub struct Author {
    /// The call's principal, as the journal spells it.
    pub principal: String,
    /// The number of the call's row in the journal.
    pub call: i64,
    /// The call's verb.
    pub verb: String,
    /// The name that the caller gave itself.
    pub caller: String,
    /// When the call began to use files.
    pub at: SystemTime,
}

/// A summary of the changes that one call made.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Episode {
    /// The id that file_undo takes.
    pub id: i64,
    /// When the changes were made.
    pub at: String,
    /// The verb that made them.
    pub verb: String,
    /// The name that its caller gave.
    pub caller: String,
    /// The kind of its last change.
    pub action: String,
    /// The path of its last change.
    pub path: String,
    /// How many files and folders it changed.
    pub count: u32,
    /// All of its changes have been undone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
}

/// Which changes a query is about.
#[derive(Clone, Copy)]
pub struct ChangeFilter<'a> {
    /// Who made them, or `None` for anyone.
    pub principal: Option<Principal>,
    /// The path that they are at or under, or `None` for anywhere.
    pub under: Option<&'a Path>,
}

impl ChangeFilter<'_> {
    /// Returns the three parameters of [`MATCHES_FILTER`], followed by `fourth`.
    fn params_with(&self, fourth: i64) -> impl Params {
        let principal = self.principal.map(|principal| principal.to_string());
        let path = self.under.map(path_text::to_text);
        let path_with_separator = self.under.map(|path| path_text::to_text(path.join("")));
        (principal, path, path_with_separator, fourth)
    }
}

impl Journal {
    /// Stores some lines of a call's log in one transaction, skipping any that it already has.
    pub fn import_changes(&self, author: &Author, records: &[Record]) -> Result<()> {
        self.write(|db| {
            let transaction = db.unchecked_transaction()?;
            for record in records {
                import_record(db, author, record)?;
            }
            transaction.commit()
        })
    }

    /// Returns the highest number that a change has ever had, or 0 if there has been none.
    pub fn last_change_number(&self) -> Result<i64> {
        let select = "SELECT seq FROM sqlite_sequence WHERE name = 'changes'";
        let number =
            self.read_in_any_format(|db| db.query_row(select, [], |row| row.get(0)).optional())?;
        Ok(number.unwrap_or(0))
    }

    /// Says whether a call of `principal` left the very file with this `identity` at `path`.
    pub fn was_made_by(&self, principal: Principal, path: &Path, identity: &str) -> Result<bool> {
        let select = "SELECT 1 FROM changes WHERE path = ? AND stamp = ? AND principal = ?";
        self.read(|db| {
            let values = params![path_text::to_text(path), identity, principal.to_string()];
            db.prepare_cached(select)?.exists(values)
        })
    }

    /// Returns the verb of the call with this id, which must have made changes.
    pub fn verb_that_changed(&self, call: i64) -> Result<String> {
        let select = "SELECT verb FROM changes WHERE call = ? LIMIT 1";
        self.read(|db| db.query_row(select, [call], |row| row.get(0)))
    }

    /// Returns the identities of all that any call has made in `folder`, or has moved into it.
    ///
    /// An undo and a move within the folder make nothing, since the file was there before.
    /// Neither does a write to a file that no call created.
    pub fn identities_made_in(&self, folder: &Path) -> Result<HashSet<String>> {
        // The range holds every path that starts with the prefix, and can use the index of paths.
        let select = format!(
            "SELECT stamp FROM changes
             WHERE path > ?1 AND path < ?1 || char(1114111) AND stamp IS NOT NULL
               AND verb != '{UNDO_VERB}' AND (origin IS NULL OR substr(origin, 1, length(?1)) != ?1)
               AND (action ->> 'kind' NOT IN ('replaced', 'appended', 'changedMode') OR EXISTS (
                   SELECT 1 FROM changes AS creation
                   WHERE creation.path = changes.path AND creation.verb != '{UNDO_VERB}'
                     AND creation.action ->> 'kind' = 'created'))"
        );
        let prefix = path_text::to_text(folder.join(""));
        self.read(|db| {
            let mut statement = db.prepare_cached(&select)?;
            statement.query_map([&prefix], |row| row.get(0))?.collect()
        })
    }

    /// Lists up to `limit` calls that made changes, newest first.
    pub fn episodes(&self, filter: ChangeFilter<'_>, limit: u32) -> Result<Vec<Episode>> {
        // Because the query has one max(), SQLite takes columns such as `path` from the row with
        // the highest id, which is the call's last change.
        let select = format!(
            "SELECT call, at, verb, caller, action ->> 'kind' AS kind, path,
                    count(*) AS change_count, sum(undone) = count(*) AS all_undone, max(id) AS last
             FROM changes WHERE {MATCHES_FILTER} GROUP BY call ORDER BY last DESC LIMIT ?4"
        );
        self.read(|db| {
            let mut statement = db.prepare(&select)?;
            statement
                .query_map(filter.params_with(limit.into()), read_episode)?
                .collect()
        })
    }

    /// Returns the id of the latest call that has changes which are not undone.
    ///
    /// An undo's own changes are passed over, so that a repeated undo goes further back.
    pub fn last_episode(&self, filter: ChangeFilter<'_>) -> Result<Option<i64>> {
        let select = format!(
            "SELECT call FROM changes
             WHERE {MATCHES_FILTER} AND NOT undone AND verb != '{UNDO_VERB}'
             ORDER BY id DESC LIMIT ?4"
        );
        let limit = 1;
        self.read(|db| {
            db.query_row(&select, filter.params_with(limit), |row| row.get(0))
                .optional()
        })
    }

    /// Lists one call's changes that are not undone, last first.
    pub fn undoable_changes(
        &self,
        filter: ChangeFilter<'_>,
        call: i64,
    ) -> Result<Vec<NumberedChange>> {
        let select = format!(
            "SELECT id, path, action FROM changes
             WHERE call = ?4 AND NOT undone AND {MATCHES_FILTER} ORDER BY id DESC"
        );
        let stored: Vec<StoredChange> = self.read(|db| {
            let mut statement = db.prepare(&select)?;
            statement
                .query_map(filter.params_with(call), StoredChange::read)?
                .collect()
        })?;
        stored.into_iter().map(StoredChange::decode).collect()
    }

    /// Returns how much room all the kept content takes.
    pub fn kept_bytes(&self) -> Result<u64> {
        let select = "SELECT coalesce(sum(kept_bytes), 0) FROM changes WHERE kept_bytes > 0";
        let bytes: i64 = self.read(|db| db.query_row(select, [], |row| row.get(0)))?;
        Ok(bytes as u64)
    }

    /// Lists all the kept content that the journal has a record of.
    pub fn all_kept(&self) -> Result<Vec<KeptFile>> {
        self.read(|db| kept_by_actions(db, "SELECT action FROM changes WHERE kept_bytes > 0", []))
    }

    /// Forgets the oldest changes until the rest are within the limits, and lists the content that
    /// was kept for the forgotten changes.
    ///
    /// A call's changes are all forgotten together, because undoing half of a call would look like
    /// success.
    pub fn prune_changes(&self, oldest: SystemTime, max_kept_bytes: u64) -> Result<Vec<KeptFile>> {
        // A call's changes are deleted if it is too old, if too many changes have followed it, or
        // if its kept content and that of all newer changes is too large.
        let delete = "DELETE FROM changes WHERE call IN (
                SELECT call FROM changes WHERE at < ?1 OR id <= (SELECT max(id) FROM changes) - ?2
                UNION
                SELECT call FROM (
                    SELECT call, sum(kept_bytes) OVER (ORDER BY id DESC) AS total
                    FROM changes WHERE kept_bytes > 0)
                WHERE total > ?3)
            RETURNING action";
        let limits = [to_millis(oldest), MAX_CHANGES, max_kept_bytes as i64];
        self.write(|db| kept_by_actions(db, delete, limits))
    }
}

/// A change as its row holds it.
struct StoredChange {
    number: i64,
    path: String,
    action_json: String,
}

impl StoredChange {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { number: row.get(0)?, path: row.get(1)?, action_json: row.get(2)? })
    }

    fn decode(self) -> Result<NumberedChange> {
        let action = serde_json::from_str(&self.action_json).map_err(Error::internal)?;
        let change = Change { path: path_text::to_path(&self.path), action };
        Ok(NumberedChange { number: self.number, change })
    }
}

fn read_episode(row: &Row<'_>) -> rusqlite::Result<Episode> {
    Ok(Episode {
        id: row.get("call")?,
        at: timestamp(from_millis(row.get("at")?)),
        verb: row.get("verb")?,
        caller: row.get("caller")?,
        action: row.get("kind")?,
        path: row.get("path")?,
        count: row.get("change_count")?,
        undone: row.get("all_undone")?,
    })
}

/// Runs a statement that returns actions, and lists the content that those actions kept.
fn kept_by_actions(
    db: &Connection,
    sql: &str,
    values: impl Params,
) -> rusqlite::Result<Vec<KeptFile>> {
    let mut kept = Vec::new();
    let mut statement = db.prepare(sql)?;
    for json in statement.query_map(values, |row| row.get::<_, String>(0))? {
        let action = serde_json::from_str::<Action>(&json?);
        if let Some(action) = action.or_warn("a stored change cannot be read") {
            kept.extend(action.kept().cloned());
        }
    }
    Ok(kept)
}

fn import_record(db: &Connection, author: &Author, record: &Record) -> rusqlite::Result<()> {
    match &record.entry {
        Entry::Changed(numbered) => insert_change(db, author, numbered, record.identity.as_deref()),
        Entry::Undid(number) => {
            let update = "UPDATE changes SET undone = 1 WHERE id = ?";
            db.prepare_cached(update)?.execute([number])?;
            Ok(())
        }
        // These matter only while the call runs, and to the recovery from a crash.
        Entry::Undoing | Entry::Temporary(_) | Entry::Watching(_) => Ok(()),
    }
}

fn insert_change(
    db: &Connection,
    author: &Author,
    numbered: &NumberedChange,
    identity: Option<&str>,
) -> rusqlite::Result<()> {
    let Change { path, action } = &numbered.change;
    let moved_from = match action {
        Action::Moved { from, .. } => Some(path_text::to_text(from)),
        _ => None,
    };
    let action_json = serde_json::to_string(action)
        .map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?;
    let kept_bytes = match action.kept() {
        Some(kept) => kept.bytes as i64 + OVERHEAD_BYTES_PER_FILE,
        None => 0,
    };

    let insert = "INSERT OR IGNORE INTO changes
        (id, principal, call, verb, caller, at, path, origin, action, stamp, kept_bytes)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.prepare_cached(insert)?.execute(params![
        numbered.number,
        author.principal,
        author.call,
        author.verb,
        author.caller,
        to_millis(author.at),
        path_text::to_text(path),
        moved_from,
        action_json,
        identity,
        kept_bytes,
    ])?;
    Ok(())
}
