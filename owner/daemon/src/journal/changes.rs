//! What file verbs have done, and where the content that they displaced is kept.

use std::path::Path;
use std::time::SystemTime;

use adom_changes::{Action, Change, Entry, Kept, Numbered, Record};
use adom_os::path_text;
use adom_protocol::{Error, Result};
use rusqlite::{Connection, OptionalExtension, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Journal, from_millis, timestamp, to_millis};
use crate::Principal;

const MAX_CHANGES: i64 = 500_000;
const UNDO_VERB: &str = "file_undo";
/// Even an empty file takes this much room.
const BYTES_PER_FILE: i64 = 4096;

/// Rows of principal ?1, or of anyone when it is null, at or under the path ?2, or anywhere when that is null.
const THEIRS_AND_UNDER: &str = "(?1 IS NULL OR principal = ?1)
    AND (?2 IS NULL OR path = ?2 OR origin = ?2 OR substr(path, 1, length(?3)) = ?3)";

/// The call that makes changes. It is the header of that call's log.
#[derive(Serialize, Deserialize)]
pub struct Author {
    pub principal: String,
    /// The call's row in the journal.
    pub call: i64,
    pub verb: String,
    pub caller: String,
    pub at: SystemTime,
}

/// The changes that one call made.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Episode {
    /// For file_undo.
    pub id: i64,
    pub at: String,
    pub verb: String,
    pub caller: String,
    /// What it did last.
    pub action: String,
    /// What it did that to.
    pub path: String,
    /// How many files and folders it changed.
    pub count: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
}

/// Which changes a query is about.
#[derive(Clone, Copy)]
pub struct ChangeFilter<'a> {
    /// Whose they are. `None` means everyone's.
    pub principal: Option<Principal>,
    /// The path that they are at or under. `None` means anywhere.
    pub under: Option<&'a Path>,
}

impl ChangeFilter<'_> {
    /// Gives the three parameters of [`THEIRS_AND_UNDER`], and a fourth.
    fn params(&self, fourth: i64) -> impl rusqlite::Params {
        let principal = self.principal.map(|principal| principal.to_string());
        let path = self.under.map(path_text::to_text);
        let prefix = self.under.map(|path| path_text::to_text(path.join("")));
        (principal, path, prefix, fourth)
    }
}

impl Journal {
    /// Takes over some lines of a call's log, in one transaction. A line that it has already is passed over.
    pub fn import_changes(&self, author: &Author, records: &[Record]) -> Result<()> {
        self.with(|db| {
            let transaction = db.unchecked_transaction()?;
            for record in records {
                match &record.entry {
                    Entry::Changed(numbered) => {
                        insert(db, author, numbered, record.identity.as_deref())?
                    }
                    Entry::Undid(number) => {
                        db.prepare_cached("UPDATE changes SET undone = 1 WHERE id = ?")?
                            .execute([number])?;
                    }
                    Entry::Undoing | Entry::Temporary(_) | Entry::Watching(_) => {}
                }
            }
            transaction.commit()
        })
    }

    /// Gives the highest number that a change has ever had here.
    pub fn last_change_number(&self) -> Result<i64> {
        let select = "SELECT seq FROM sqlite_sequence WHERE name = 'changes'";
        let number =
            self.in_any_format(|db| db.query_row(select, [], |row| row.get(0)).optional())?;
        Ok(number.unwrap_or(0))
    }

    /// Says whether one of this principal's verbs left this very thing at `path`.
    pub fn made(&self, principal: Principal, path: &Path, identity: &str) -> Result<bool> {
        let select = "SELECT 1 FROM changes WHERE path = ? AND stamp = ? AND principal = ?";
        self.with(|db| {
            db.prepare_cached(select)?.exists(params![
                path_text::to_text(path),
                identity,
                principal.to_string()
            ])
        })
    }

    /// Lists the calls that made changes, newest first.
    pub fn episodes(&self, filter: ChangeFilter<'_>, limit: u32) -> Result<Vec<Episode>> {
        // With one max() in the query, SQLite takes the plain columns from the row that has it.
        let select = format!(
            "SELECT call, at, verb, caller, action ->> 'kind', path, count(*), sum(undone) = count(*), max(id) AS last
             FROM changes WHERE {THEIRS_AND_UNDER} GROUP BY call ORDER BY last DESC LIMIT ?4"
        );
        let episode = |row: &rusqlite::Row<'_>| {
            let (id, at, verb, caller, action, path, count, undone) = row.try_into()?;
            Ok(Episode {
                id,
                at: timestamp(from_millis(at)),
                verb,
                caller,
                action,
                path,
                count,
                undone,
            })
        };
        self.with(|db| {
            db.prepare(&select)?
                .query_map(filter.params(limit.into()), episode)?
                .collect()
        })
    }

    /// Gives the latest call whose changes still stand. An undo is passed over, so that repeating it goes further back.
    pub fn last_episode(&self, filter: ChangeFilter<'_>) -> Result<Option<i64>> {
        let select = format!(
            "SELECT call FROM changes WHERE {THEIRS_AND_UNDER} AND NOT undone AND verb != '{UNDO_VERB}'
             ORDER BY id DESC LIMIT ?4"
        );
        self.with(|db| db.query_row(&select, filter.params(1), |row| row.get(0)).optional())
    }

    /// Gives one call's changes that still stand, last first.
    pub fn standing_changes(&self, filter: ChangeFilter<'_>, call: i64) -> Result<Vec<Numbered>> {
        let select = format!(
            "SELECT id, path, action FROM changes WHERE call = ?4 AND NOT undone AND {THEIRS_AND_UNDER} ORDER BY id DESC"
        );
        let rows: Vec<(i64, String, String)> = self.with(|db| {
            db.prepare(&select)?
                .query_map(filter.params(call), |row| row.try_into())?
                .collect()
        })?;
        let mut changes = Vec::new();
        for (number, path, action) in rows {
            let action = serde_json::from_str(&action).map_err(Error::internal)?;
            changes.push(Numbered {
                number,
                change: Change { path: path_text::to_path(&path), action },
            });
        }
        Ok(changes)
    }

    pub fn kept_bytes(&self) -> Result<u64> {
        let sum = "SELECT coalesce(sum(kept_bytes), 0) FROM changes WHERE kept_bytes > 0";
        let bytes: i64 = self.with(|db| db.query_row(sum, [], |row| row.get(0)))?;
        Ok(bytes as u64)
    }

    /// Forgets the oldest calls' changes until the rest are within the limits, and gives what they had kept.
    /// A call goes whole, since undoing half of one would look like success.
    pub fn prune_changes(&self, oldest: SystemTime, max_kept_bytes: u64) -> Result<Vec<Kept>> {
        let delete = "DELETE FROM changes WHERE call IN (
                SELECT call FROM changes WHERE at < ?1 OR id <= (SELECT max(id) FROM changes) - ?2
                UNION SELECT call FROM
                    (SELECT call, sum(kept_bytes) OVER (ORDER BY id DESC) AS total FROM changes WHERE kept_bytes > 0)
                WHERE total > ?3)
            RETURNING action";
        self.kept_by(delete, params![to_millis(oldest), MAX_CHANGES, max_kept_bytes as i64])
    }

    pub fn all_kept(&self) -> Result<Vec<Kept>> {
        self.kept_by("SELECT action FROM changes WHERE kept_bytes > 0", [])
    }

    /// Gives what is kept by the actions that `query` returns.
    fn kept_by(&self, query: &str, params: impl rusqlite::Params) -> Result<Vec<Kept>> {
        self.with(|db| {
            let mut all = Vec::new();
            let mut statement = db.prepare(query)?;
            for json in statement.query_map(params, |row| row.get::<_, String>(0))? {
                if let Ok(action) = serde_json::from_str::<Action>(&json?) {
                    all.extend(action.kept().cloned());
                }
            }
            Ok(all)
        })
    }
}

fn insert(
    db: &Connection,
    author: &Author,
    numbered: &Numbered,
    identity: Option<&str>,
) -> rusqlite::Result<()> {
    let insert = "INSERT OR IGNORE INTO changes
        (id, principal, call, verb, caller, at, path, origin, action, stamp, kept_bytes)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let Change { path, action } = &numbered.change;
    let origin = match action {
        Action::Moved { from, .. } => Some(path_text::to_text(from)),
        _ => None,
    };
    let json = serde_json::to_string(action)
        .map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?;
    let kept_bytes = action.kept().map_or(0, |kept| kept.bytes as i64 + BYTES_PER_FILE);
    db.prepare_cached(insert)?.execute(params![
        numbered.number,
        author.principal,
        author.call,
        author.verb,
        author.caller,
        to_millis(author.at),
        path_text::to_text(path),
        origin,
        json,
        identity,
        kept_bytes,
    ])?;
    Ok(())
}
