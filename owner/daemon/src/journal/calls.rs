//! The record of calls: the owner's activity log, and what makes a resent call a repeat.

use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use adom_protocol::text::clipped;
use adom_protocol::{CallId, Code, Reply, Result};
use rusqlite::{Connection, OptionalExtension, params};

use super::{Journal, to_millis};
use crate::Principal;
use crate::principal::Origin;

const MAX_ROWS: i64 = 100_000;
const MAX_REPLY_BYTES: i64 = 64 << 20;
const MAX_DETAIL_BYTES: usize = 2000;
const PRUNE_EVERY_ROWS: i64 = 256;
const PRUNE_AFTER_REPLY_BYTES: usize = 1 << 20;

/// A call's place in the journal.
#[derive(Clone, Copy, Debug)]
pub struct Row(pub i64);

#[derive(Clone, Copy, Debug)]
pub enum State {
    Waiting,
    Running,
}

pub struct Entry<'a> {
    pub origin: &'a Origin,
    pub id: &'a CallId,
    pub fingerprint: &'a str,
    pub instance: &'a str,
    pub caller: String,
    pub verb: &'a str,
    pub topic: &'a str,
    pub reason: Option<&'a str>,
    pub detail: &'a str,
    pub changes: bool,
}

/// What the journal knows of a call that is not in memory.
pub struct Recalled {
    pub fingerprint: String,
    pub changes: bool,
    /// False when the daemon stopped while the call still awaited the owner.
    pub may_have_run: bool,
    pub reply: Option<Reply>,
}

const NEVER_RAN: &str = "never_ran";

impl Journal {
    pub fn begin(&self, entry: &Entry<'_>, state: State) -> Result<Row> {
        let insert = "INSERT OR REPLACE INTO calls
            (principal, call_id, fingerprint, instance, origin, caller, verb, topic, reason, detail, changes, outcome, started)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.with(|db| {
            let row = db.prepare_cached(insert)?.insert(params![
                entry.origin.principal.to_string(),
                entry.id.as_str(),
                entry.fingerprint,
                entry.instance,
                entry.origin.name,
                entry.caller,
                clipped(entry.verb, 80),
                entry.topic,
                entry.reason,
                clipped(entry.detail, MAX_DETAIL_BYTES),
                entry.changes,
                match state {
                    State::Waiting => "waiting",
                    State::Running => "running",
                },
                to_millis(SystemTime::now()),
            ])?;
            if row % PRUNE_EVERY_ROWS == 0 {
                prune_calls(db, row)?;
                prune_replies(db, 0)?;
            }
            Ok(Row(row))
        })
    }

    /// Durable, since a row that still said "waiting" after a power cut would let the call be asked for again.
    pub fn approved(&self, row: Row) -> Result<()> {
        self.durably(|db| {
            db.execute("UPDATE calls SET outcome = 'running' WHERE row = ?", [row.0])
                .map(drop)
        })
    }

    pub fn finish(&self, row: Row, reply: &Reply, took: Duration, keep_reply: bool) -> Result<()> {
        let outcome = match &reply.error_code {
            Some(code) => code.as_str(),
            None if reply.succeeded() => "ok",
            None => "failed",
        };
        let json = keep_reply.then(|| serde_json::to_string(reply).unwrap_or_default());
        self.with(|db| {
            let both = db.unchecked_transaction()?;
            let update = "UPDATE calls SET outcome = ?, duration = ? WHERE row = ?";
            db.prepare_cached(update)?
                .execute(params![outcome, took.as_millis() as i64, row.0])?;
            if let Some(json) = &json {
                self.store_reply(db, row, json)?;
            }
            both.commit()
        })
    }

    /// Drops old replies first, so that the new one takes their room and the file does not grow past its limit.
    fn store_reply(&self, db: &Connection, row: Row, json: &str) -> rusqlite::Result<()> {
        let unpruned_bytes =
            self.unpruned_bytes.fetch_add(json.len(), Ordering::Relaxed) + json.len();
        if unpruned_bytes > PRUNE_AFTER_REPLY_BYTES {
            prune_replies(db, json.len() as i64)?;
            self.unpruned_bytes.store(0, Ordering::Relaxed);
        }
        db.prepare_cached("INSERT INTO replies VALUES (?, ?)")?
            .execute(params![row.0, json])?;
        Ok(())
    }

    pub fn recall(&self, principal: Principal, id: &CallId) -> Result<Option<Recalled>> {
        let select =
            "SELECT fingerprint, changes, outcome, json FROM calls LEFT JOIN replies USING (row)
            WHERE principal = ? AND call_id = ?";
        self.with(|db| {
            let recalled = db.prepare_cached(select)?.query_row(
                params![principal.to_string(), id.as_str()],
                |row| {
                    Ok(Recalled {
                        fingerprint: row.get(0)?,
                        changes: row.get(1)?,
                        may_have_run: row.get::<_, String>(2)? != NEVER_RAN,
                        reply: row
                            .get::<_, Option<String>>(3)?
                            .and_then(|json| serde_json::from_str(&json).ok()),
                    })
                },
            );
            recalled.optional()
        })
    }

    /// The marks of the processes that runs other than `instance` may have left behind.
    pub fn interrupted_marks(&self, instance: &str) -> Result<Vec<String>> {
        self.in_any_format(|db| {
            let mut marks = Vec::new();
            let mut calls = db.prepare(
                "SELECT instance, row FROM calls WHERE outcome = 'running' AND instance != ?",
            )?;
            for call in calls.query_map([instance], |row| <(String, i64)>::try_from(row))? {
                let (instance, row) = call?;
                marks.push(Row(row).mark(&instance));
            }
            let mut jobs = db.prepare("SELECT mark FROM jobs WHERE mark NOT LIKE ? || '-%'")?;
            for mark in jobs.query_map([instance], |row| row.get(0))? {
                marks.push(mark?);
            }
            Ok(marks)
        })
    }

    /// Settles the calls and jobs that runs other than `instance` left open.
    pub fn close_interrupted(&self, instance: &str) -> Result<()> {
        self.with(|db| {
            let close = "UPDATE calls SET outcome = ? WHERE outcome = ? AND instance != ?";
            db.execute(close, [NEVER_RAN, "waiting", instance])?;
            db.execute(close, [Code::OUTCOME_UNKNOWN.as_str(), "running", instance])?;
            db.execute("DELETE FROM jobs WHERE mark NOT LIKE ? || '-%'", [instance])?;
            Ok(())
        })
    }

    pub fn note_job(&self, mark: &str, is_running: bool) -> Result<()> {
        let change = if is_running {
            "INSERT OR IGNORE INTO jobs VALUES (?)"
        } else {
            "DELETE FROM jobs WHERE mark = ?"
        };
        self.with(|db| db.execute(change, [mark]).map(drop))
    }
}

impl Row {
    /// What the call's processes carry in their environment.
    pub fn mark(self, instance: &str) -> String {
        format!("{instance}-{}", self.0)
    }
}

fn prune_calls(db: &Connection, newest: i64) -> rusqlite::Result<()> {
    let oldest = "DELETE FROM calls WHERE row <= ? AND outcome NOT IN ('waiting', 'running')";
    db.execute(oldest, [newest - MAX_ROWS]).map(drop)
}

/// Drops the oldest replies until `incoming_bytes` more would fit.
fn prune_replies(db: &Connection, incoming_bytes: i64) -> rusqlite::Result<()> {
    let oldest_past_cap = "DELETE FROM replies WHERE row <= (SELECT row FROM
        (SELECT row, sum(octet_length(json) + 8192) OVER (ORDER BY row DESC) AS total FROM replies)
        WHERE total > ? LIMIT 1)";
    db.execute(oldest_past_cap, [MAX_REPLY_BYTES - incoming_bytes])
        .map(drop)
}
