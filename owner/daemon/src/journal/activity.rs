//! Reading the record of calls. It is searched a stretch at a time, so that a search holds up no call.

use adom_protocol::Result;
use rusqlite::{OptionalExtension, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Journal, from_millis, timestamp};
use crate::Principal;

const ROWS_AT_ONCE: i64 = 2000;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub at: String,
    pub call_id: String,
    pub relay: String,
    pub caller: String,
    pub verb: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    pub outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Logged {
    /// Also the id of its changes to files.
    pub row: i64,
    pub activity: Activity,
    /// Whether its changes to files have been undone. `None` if it made none.
    pub is_undone: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    /// `None` for everyone's.
    #[serde(skip)]
    pub principal: Option<Principal>,
    /// In any letter case.
    pub text: String,
    pub topics: Option<Vec<String>>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    All,
    FileChanges,
    Problems,
}

impl Journal {
    /// The rows above `after` that fit, newest first, up to `limit`. Also gives the newest row of all.
    pub fn search(&self, filter: &Filter, after: i64, limit: usize) -> Result<(Vec<i64>, i64)> {
        let kind = match filter.kind {
            Kind::All => "1",
            Kind::FileChanges => "EXISTS (SELECT 1 FROM changes WHERE call = row)",
            Kind::Problems => "outcome NOT IN ('ok', 'running', 'waiting')",
        };
        let select = format!(
            "SELECT row, iif(?5, concat_ws(' ', origin, caller, verb, reason, detail, outcome), '') FROM calls
             WHERE row > ?1 AND row <= ?2 AND (?3 IS NULL OR principal = ?3)
               AND (?4 IS NULL OR topic IN (SELECT value FROM json_each(?4))) AND {kind} ORDER BY row DESC"
        );
        let (principal, text) =
            (filter.principal.map(|principal| principal.to_string()), filter.text.to_lowercase());
        let topics = filter
            .topics
            .as_deref()
            .map(|topics| serde_json::Value::from(topics).to_string());
        let ends = "SELECT coalesce((SELECT min(row) FROM calls), 1), coalesce((SELECT max(row) FROM calls), 0)";
        let (oldest, newest): (i64, i64) =
            self.with(|db| db.query_row(ends, [], |row| row.try_into()))?;
        let (mut rows, mut top, floor) = (Vec::new(), newest, after.max(oldest - 1));
        while top > floor && rows.len() < limit {
            let bottom = floor.max(top - ROWS_AT_ONCE);
            let stretch: Vec<(i64, String)> = self.with(|db| {
                db.prepare_cached(&select)?
                    .query_map(params![bottom, top, principal, topics, !text.is_empty()], |row| {
                        row.try_into()
                    })?
                    .collect()
            })?;
            // SQLite's own `lower` knows only ASCII.
            rows.extend(
                stretch
                    .into_iter()
                    .filter(|(_, words)| words.to_lowercase().contains(&text))
                    .map(|(row, _)| row),
            );
            top = bottom;
        }
        rows.truncate(limit);
        Ok((rows, newest))
    }

    /// Those of the rows that have not been pruned.
    pub fn logged(&self, rows: &[i64]) -> Result<Vec<Logged>> {
        let select =
            "SELECT started, call_id, origin, caller, verb, reason, detail, outcome, duration,
            (SELECT min(undone) FROM changes WHERE call = row) FROM calls WHERE row = ?";
        let one = |&row: &i64| {
            let read = |found: &rusqlite::Row<'_>| {
                let (
                    started,
                    call_id,
                    relay,
                    caller,
                    verb,
                    reason,
                    detail,
                    outcome,
                    duration_ms,
                    is_undone,
                ) = found.try_into()?;
                let activity = Activity {
                    at: timestamp(from_millis(started)),
                    call_id,
                    relay,
                    caller,
                    verb,
                    reason,
                    detail,
                    outcome,
                    duration_ms,
                };
                Ok(Logged { row, activity, is_undone })
            };
            self.with(|db| db.prepare_cached(select)?.query_row([row], read).optional())
                .transpose()
        };
        rows.iter().filter_map(one).collect()
    }

    /// Newest first.
    pub fn activity(&self, filter: &Filter, limit: u32) -> Result<Vec<Activity>> {
        let logged = self.logged(&self.search(filter, 0, limit as usize)?.0)?;
        Ok(logged.into_iter().map(|logged| logged.activity).collect())
    }
}
