//! Searching and reading the record of calls, which the owner sees as the activity log.
//!
//! A [`Principal`] is the proven source of a call, such as a relay.

use adom_owner_api::{Activity, ActivityFilter, ActivityKind, ActivityRow};
use adom_protocol::Result;
use rusqlite::{OptionalExtension, Row, params};

use super::database::Journal;
use crate::principal::Principal;
use crate::support::clock::{from_millis, timestamp};

/// A search unlocks the journal each time it has read this many rows, so that calls can go on.
const ROWS_PER_QUERY: i64 = 2000;

/// The rows that a search found.
pub struct Matches {
    /// The numbers of the matching rows, newest first.
    pub rows: Vec<i64>,
    /// The number of the newest row in the journal, whether or not it matches.
    pub newest_row: i64,
}

impl Journal {
    /// Finds up to `limit` matching rows among those numbered above `after`.
    ///
    /// With a `principal`, only that one's calls are searched.
    pub fn search(
        &self,
        principal: Option<Principal>,
        filter: &ActivityFilter,
        after: i64,
        limit: usize,
    ) -> Result<Matches> {
        let search = Search::new(principal, filter);
        let (oldest_row, newest_row) = self.oldest_and_newest_row()?;
        // Only the rows above `floor` are searched, in slices from the newest down.
        let floor = after.max(oldest_row - 1);

        let mut rows = Vec::new();
        let mut top = newest_row;
        while top > floor && rows.len() < limit {
            let bottom = floor.max(top - ROWS_PER_QUERY);
            rows.extend(self.search_between(&search, bottom, top)?);
            top = bottom;
        }
        rows.truncate(limit);
        Ok(Matches { rows, newest_row })
    }

    /// Reads the rows with these numbers, leaving out any that have been pruned.
    pub fn activity_rows(&self, numbers: &[i64]) -> Result<Vec<ActivityRow>> {
        // The last column says whether all of the call's changes to files are undone. It is NULL if
        // the call changed no files.
        let select = "SELECT row, started, call_id, origin, caller, verb, reason, detail, outcome,
                duration, (SELECT min(undone) FROM changes WHERE call = row) AS is_undone
            FROM calls WHERE row = ?";
        let mut rows = Vec::new();
        for number in numbers {
            let row = self.read(|db| {
                let mut statement = db.prepare_cached(select)?;
                statement.query_row([number], read_activity_row).optional()
            })?;
            rows.extend(row);
        }
        Ok(rows)
    }

    /// Lists up to `limit` calls that mention `text`, newest first.
    ///
    /// With a `principal`, only that one's calls are listed.
    pub fn recent_activity(
        &self,
        principal: Option<Principal>,
        text: String,
        limit: u32,
    ) -> Result<Vec<Activity>> {
        let filter = ActivityFilter { text, ..ActivityFilter::default() };
        // Rows are numbered from 1, so this searches them all.
        let after_row = 0;
        let matches = self.search(principal, &filter, after_row, limit as usize)?;
        let rows = self.activity_rows(&matches.rows)?;
        Ok(rows.into_iter().map(|row| row.activity).collect())
    }

    /// Returns the lowest and the highest row number. With no calls that is the empty range (1, 0).
    fn oldest_and_newest_row(&self) -> Result<(i64, i64)> {
        let select = "SELECT coalesce((SELECT min(row) FROM calls), 1),
                             coalesce((SELECT max(row) FROM calls), 0)";
        self.read(|db| db.query_row(select, [], |row| row.try_into()))
    }

    /// Finds the matching rows above `bottom` and up to `top`, newest first.
    fn search_between(&self, search: &Search, bottom: i64, top: i64) -> Result<Vec<i64>> {
        let needs_text = !search.text.is_empty();
        let candidates: Vec<(i64, String)> = self.read(|db| {
            let mut statement = db.prepare_cached(&search.select)?;
            let values = params![bottom, top, search.principal, search.topics_json, needs_text];
            statement.query_map(values, |row| row.try_into())?.collect()
        })?;

        // The text is compared here, since SQLite's own `lower` knows only ASCII.
        let matching = candidates
            .into_iter()
            .filter(|(_, text)| text.to_lowercase().contains(&search.text));
        Ok(matching.map(|(row, _)| row).collect())
    }
}

/// A filter in the form that the query takes.
struct Search {
    /// A query that gives each candidate's number, and its searchable text if that is needed.
    select: String,
    principal: Option<String>,
    topics_json: Option<String>,
    /// The text to look for, in lower case.
    text: String,
}

impl Search {
    fn new(principal: Option<Principal>, filter: &ActivityFilter) -> Self {
        let is_of_kind = match filter.kind {
            // In SQL, 1 is true.
            ActivityKind::All => "1",
            ActivityKind::FileChanges => "EXISTS (SELECT 1 FROM changes WHERE call = row)",
            ActivityKind::Problems => "outcome NOT IN ('ok', 'running', 'waiting')",
        };
        // Parameters 1 and 2 bound the row numbers, 3 is the principal, 4 is the topics, and 5
        // says whether the text is needed.
        let select = format!(
            "SELECT row, iif(?5, concat_ws(' ', origin, caller, verb, reason, detail, outcome), '')
             FROM calls
             WHERE row > ?1 AND row <= ?2
               AND (?3 IS NULL OR principal = ?3)
               AND (?4 IS NULL OR topic IN (SELECT value FROM json_each(?4)))
               AND {is_of_kind}
             ORDER BY row DESC"
        );
        let topics = filter.topics.as_deref().map(serde_json::Value::from);
        Self {
            select,
            principal: principal.map(|principal| principal.to_string()),
            topics_json: topics.map(|topics| topics.to_string()),
            text: filter.text.to_lowercase(),
        }
    }
}

fn read_activity_row(row: &Row<'_>) -> rusqlite::Result<ActivityRow> {
    let started = from_millis(row.get("started")?);
    let activity = Activity {
        at: timestamp(started),
        call_id: row.get("call_id")?,
        relay: row.get("origin")?,
        caller: row.get("caller")?,
        verb: row.get("verb")?,
        reason: row.get("reason")?,
        detail: row.get("detail")?,
        outcome: row.get("outcome")?,
        duration_ms: row.get("duration")?,
    };
    Ok(ActivityRow { row: row.get("row")?, activity, is_undone: row.get("is_undone")? })
}
