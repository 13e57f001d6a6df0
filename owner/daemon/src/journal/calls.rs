//! The record of each call. It is the owner's activity log, and tells a resent call from a new one.
//!
//! An *instance* is the id of one run of the daemon. A *mark* is the value in the environment of
//! the processes that a call starts, by which a later run can find them after a crash. A *job* is
//! such a process that goes on after its call. The column `changes` holds `has_effect`.

use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use adom_log::LogError;
use adom_protocol::text::clipped;
use adom_protocol::{CallId, Code, Reply, Result};
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::database::Journal;
use crate::principal::{Origin, Principal};
use crate::support::clock::to_millis;

/// The journal keeps this many calls.
const MAX_CALLS: i64 = 100_000;
/// The journal keeps this many bytes of replies in all.
pub(super) const MAX_STORED_REPLY_BYTES: i64 = 64 << 20;
/// Each reply counts as this much larger than it is, to allow for the database pages that it only
/// partly fills.
const OVERHEAD_BYTES_PER_REPLY: i64 = 8192;
const MAX_VERB_BYTES: usize = 80;
const MAX_DETAIL_BYTES: usize = 2000;
const PRUNE_EVERY_CALLS: i64 = 256;
/// Old replies are also dropped each time that this many bytes of new ones have been stored.
const PRUNE_AFTER_REPLY_BYTES: usize = 1 << 20;

/// The outcome of a call that still awaited the owner when the daemon stopped.
const NEVER_RAN: &str = "never_ran";

/// The number of a call's row. It is never used for another call on this computer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallRow(pub i64);

impl CallRow {
    /// Returns the mark that the call's processes carry in their environment.
    pub fn process_mark(self, instance: &str) -> String {
        format!("{instance}-{}", self.0)
    }
}

/// The state of a call that has not ended.
#[derive(Clone, Copy, Debug)]
pub enum CallState {
    /// The call awaits the owner's approval.
    Waiting,
    /// The call's verb has been allowed to start.
    Running,
}

impl CallState {
    fn as_str(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
        }
    }
}

/// What the journal stores of a call as it begins.
pub struct CallEntry<'a> {
    /// Who the call came from.
    pub origin: &'a Origin,
    /// The id that the caller gave the call.
    pub id: &'a CallId,
    /// A hash of what the call asks for, which shows whether its id is being reused.
    pub fingerprint: &'a str,
    /// The run of the daemon that took the call.
    pub instance: &'a str,
    /// The name that the caller gave itself.
    pub caller: String,
    /// The verb, as the caller spelled it.
    pub verb: &'a str,
    /// The verb's topic, by which the activity log can be narrowed.
    pub topic: &'a str,
    /// The reason that the caller gave.
    pub reason: Option<String>,
    /// What the call asks for, as the owner sees it.
    pub detail: String,
    /// Whether the call has an effect that must not happen twice.
    pub has_effect: bool,
}

/// What the journal knows of an earlier call.
pub struct PastCall {
    /// A hash of what the call asked for. It is empty if it was removed along with a secret.
    fingerprint: String,
    /// Whether the call may have had an effect that must not happen twice.
    pub may_have_had_effect: bool,
    /// The call's reply, if it was kept.
    pub reply: Option<Reply>,
}

impl PastCall {
    /// Says whether the call asked for the same as one with this fingerprint, as far as is known.
    pub fn asked_for(&self, fingerprint: &str) -> bool {
        self.fingerprint.is_empty() || self.fingerprint == fingerprint
    }
}

impl Journal {
    /// Records that a call has begun, in place of any earlier call of its principal with its id.
    pub fn begin_call(&self, entry: &CallEntry<'_>, state: CallState) -> Result<CallRow> {
        let insert = "INSERT OR REPLACE INTO calls
            (principal, call_id, fingerprint, instance, origin, caller, verb, topic, reason,
             detail, changes, outcome, started)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.write(|db| {
            let row = db.prepare_cached(insert)?.insert(params![
                entry.origin.principal.to_string(),
                entry.id.as_str(),
                entry.fingerprint,
                entry.instance,
                entry.origin.name,
                entry.caller,
                clipped(entry.verb, MAX_VERB_BYTES),
                entry.topic,
                entry.reason,
                clipped(&entry.detail, MAX_DETAIL_BYTES),
                entry.has_effect,
                state.as_str(),
                to_millis(SystemTime::now()),
            ])?;
            if row % PRUNE_EVERY_CALLS == 0 {
                prune_calls(db, row)?;
                let incoming_bytes = 0;
                prune_replies(db, incoming_bytes)?;
            }
            Ok(CallRow(row))
        })
    }

    /// Records that a waiting call has been approved, and is about to run.
    ///
    /// The write is durable. A row that still said "waiting" after a power cut would let the call
    /// be asked for, and run, again.
    pub fn mark_call_approved(&self, row: CallRow) -> Result<()> {
        let update = "UPDATE calls SET outcome = 'running' WHERE row = ?";
        self.write_durably(|db| db.execute(update, [row.0]))?;
        Ok(())
    }

    /// Records how a call ended, and with `keeps_reply` stores its whole reply too.
    pub fn finish_call(
        &self,
        row: CallRow,
        reply: &Reply,
        duration: Duration,
        keeps_reply: bool,
    ) -> Result<()> {
        let outcome = match &reply.error_code {
            Some(code) => code.as_str(),
            None if reply.succeeded() => "ok",
            None => "failed",
        };
        let reply_json = if keeps_reply {
            serde_json::to_string(reply).or_warn("cannot encode a reply for the journal")
        } else {
            None
        };

        let update = "UPDATE calls SET outcome = ?, duration = ? WHERE row = ?";
        let duration_ms = duration.as_millis() as i64;
        self.write(|db| {
            let transaction = db.unchecked_transaction()?;
            db.prepare_cached(update)?
                .execute(params![outcome, duration_ms, row.0])?;
            if let Some(json) = &reply_json {
                self.store_reply(db, row, json)?;
            }
            transaction.commit()
        })
    }

    /// Stores a reply. Old ones are dropped first, so that the file never grows past its limit.
    fn store_reply(&self, db: &Connection, row: CallRow, json: &str) -> rusqlite::Result<()> {
        let earlier_bytes = self.unpruned_reply_bytes.fetch_add(json.len(), Ordering::Relaxed);
        if earlier_bytes + json.len() > PRUNE_AFTER_REPLY_BYTES {
            prune_replies(db, json.len() as i64)?;
            self.unpruned_reply_bytes.store(0, Ordering::Relaxed);
        }
        let insert = "INSERT INTO replies VALUES (?, ?)";
        db.prepare_cached(insert)?.execute(params![row.0, json])?;
        Ok(())
    }

    /// Looks up the call that `principal` made with this id.
    pub fn find_call(&self, principal: Principal, id: &CallId) -> Result<Option<PastCall>> {
        let select = "SELECT fingerprint, changes, outcome, json
            FROM calls LEFT JOIN replies USING (row)
            WHERE principal = ? AND call_id = ?";
        self.read(|db| {
            let mut statement = db.prepare_cached(select)?;
            let key = params![principal.to_string(), id.as_str()];
            statement.query_row(key, read_past_call).optional()
        })
    }

    /// Lists the marks of the processes that other runs of the daemon may have left behind.
    /// `instance` is the current run.
    pub fn interrupted_marks(&self, instance: &str) -> Result<Vec<String>> {
        let select_calls =
            "SELECT instance, row FROM calls WHERE outcome = 'running' AND instance != ?";
        // A mark starts with the instance that made it, and a hyphen.
        let select_jobs = "SELECT mark FROM jobs WHERE mark NOT LIKE ? || '-%'";
        self.read_in_any_format(|db| {
            let mut marks = Vec::new();
            for mark in db.prepare(select_calls)?.query_map([instance], read_process_mark)? {
                marks.push(mark?);
            }
            for mark in db.prepare(select_jobs)?.query_map([instance], |row| row.get(0))? {
                marks.push(mark?);
            }
            Ok(marks)
        })
    }

    /// Closes the records of the calls and jobs that other runs of the daemon left open. `instance`
    /// is the current run.
    pub fn close_interrupted(&self, instance: &str) -> Result<()> {
        let close = "UPDATE calls SET outcome = ? WHERE outcome = ? AND instance != ?";
        self.write(|db| {
            db.execute(close, [NEVER_RAN, "waiting", instance])?;
            db.execute(close, [Code::OUTCOME_UNKNOWN.as_str(), "running", instance])?;
            db.execute("DELETE FROM jobs WHERE mark NOT LIKE ? || '-%'", [instance])?;
            Ok(())
        })
    }

    /// Records that the processes with this mark go on after their call has ended.
    pub fn add_job(&self, mark: &str) -> Result<()> {
        self.write(|db| db.execute("INSERT OR IGNORE INTO jobs VALUES (?)", [mark]))?;
        Ok(())
    }

    /// Records that the processes with this mark have ended.
    pub fn remove_job(&self, mark: &str) -> Result<()> {
        self.write(|db| db.execute("DELETE FROM jobs WHERE mark = ?", [mark]))?;
        Ok(())
    }
}

fn read_past_call(row: &Row<'_>) -> rusqlite::Result<PastCall> {
    let has_effect: bool = row.get("changes")?;
    let outcome: String = row.get("outcome")?;
    let reply = match row.get::<_, Option<String>>("json")? {
        Some(json) => serde_json::from_str(&json).or_warn("a stored reply cannot be read"),
        None => None,
    };
    Ok(PastCall {
        fingerprint: row.get("fingerprint")?,
        may_have_had_effect: has_effect && outcome != NEVER_RAN,
        reply,
    })
}

fn read_process_mark(row: &Row<'_>) -> rusqlite::Result<String> {
    let instance: String = row.get(0)?;
    Ok(CallRow(row.get(1)?).process_mark(&instance))
}

/// Drops the ended calls that are more than [`MAX_CALLS`] before the newest one.
fn prune_calls(db: &Connection, newest_row: i64) -> rusqlite::Result<()> {
    let delete = "DELETE FROM calls WHERE row <= ? AND outcome NOT IN ('waiting', 'running')";
    db.execute(delete, [newest_row - MAX_CALLS])?;
    Ok(())
}

/// Drops the oldest replies until `incoming_bytes` more would fit.
fn prune_replies(db: &Connection, incoming_bytes: i64) -> rusqlite::Result<()> {
    // The sizes are added up from the newest reply backwards. The first reply that takes the total
    // over the limit is deleted, along with all older ones.
    let delete = "DELETE FROM replies WHERE row <= (
        SELECT row FROM (
            SELECT row, sum(octet_length(json) + ?) OVER (ORDER BY row DESC) AS total FROM replies)
        WHERE total > ? LIMIT 1)";
    db.execute(delete, [OVERHEAD_BYTES_PER_REPLY, MAX_STORED_REPLY_BYTES - incoming_bytes])?;
    Ok(())
}
