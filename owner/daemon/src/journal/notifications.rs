//! Agents' notifications and the owner's answers, which keep until they are read.

use std::time::SystemTime;

use adom_protocol::Result;
use adom_protocol::presence::Answer;
use rusqlite::{OptionalExtension, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Journal, from_millis, timestamp, to_millis};
use crate::Principal;

const KEPT_PER_PRINCIPAL: u32 = 1000;

#[derive(Serialize, JsonSchema)]
pub struct Click {
    pub id: String,
    /// A button's label; or `clicked` or `dismissed`, for the notification itself.
    pub action: String,
    pub at: String,
}

impl Journal {
    /// Gives its key, which is that of an unanswered one of the same id, so that it takes that one's place.
    pub fn add_notification(
        &self,
        principal: Principal,
        id: &str,
        buttons: &[String],
    ) -> Result<i64> {
        let (principal, buttons) =
            (principal.to_string(), serde_json::Value::from(buttons).to_string());
        self.with(|db| {
            // The key is kept only with the same buttons, so that a click is never read as another's.
            let same = "SELECT key FROM notifications WHERE principal = ? AND id = ? AND buttons = ? AND action IS NULL ORDER BY key DESC";
            let key: Option<i64> = db.query_row(same, params![principal, id, buttons], |row| row.get(0)).optional()?;
            db.execute("UPDATE notifications SET is_asked = 0 WHERE principal = ? AND id = ?", params![principal, id])?;
            let add = "INSERT OR REPLACE INTO notifications (key, principal, id, buttons) VALUES (?, ?, ?, ?) RETURNING key";
            let key = db.query_row(add, params![key, principal, id, buttons], |row| row.get(0))?;
            let prune = "DELETE FROM notifications WHERE key IN (SELECT key FROM notifications WHERE principal = ? ORDER BY key DESC LIMIT -1 OFFSET ?)";
            db.execute(prune, params![principal, KEPT_PER_PRINCIPAL]).map(|_| key)
        })
    }

    pub fn forget_notification(&self, key: i64) -> Result<()> {
        self.with(|db| db.execute("DELETE FROM notifications WHERE key = ?", [key]).map(drop))
    }

    pub fn answer_notification(&self, key: i64, answer: Answer) -> Result<()> {
        let (button, word) = match answer {
            Answer::Button(index) => (Some(index as i64), None),
            Answer::Opened => (None, Some("clicked")),
            Answer::Dismissed => (None, Some("dismissed")),
        };
        let update = "UPDATE notifications SET action = coalesce(?, buttons ->> ?), at = ? WHERE key = ? AND action IS NULL";
        self.durably(|db| {
            db.execute(update, params![word, button, to_millis(SystemTime::now()), key])
                .map(drop)
        })
    }

    /// The answer, which this uses up. `None` if there is no such notification, and `Some(None)` if it is unanswered.
    pub fn take_response(&self, principal: Principal, id: &str) -> Result<Option<Option<String>>> {
        let take = "UPDATE notifications SET is_asked = action IS NULL WHERE principal = ? AND id = ? AND is_asked RETURNING action";
        self.with(|db| {
            db.query_row(take, params![principal.to_string(), id], |row| row.get(0))
                .optional()
        })
    }

    /// The answers that have not been taken this way before, oldest first.
    pub fn drain_clicks(&self, principal: Principal) -> Result<Vec<Click>> {
        let drain = "UPDATE notifications SET is_drained = 1 WHERE principal = ? AND action NOT NULL AND NOT is_drained RETURNING at, id, action";
        let mut clicks: Vec<(i64, String, String)> = self.with(|db| {
            db.prepare(drain)?
                .query_map([principal.to_string()], |row| row.try_into())?
                .collect()
        })?;
        clicks.sort();
        Ok(clicks
            .into_iter()
            .map(|(at, id, action)| Click { id, action, at: timestamp(from_millis(at)) })
            .collect())
    }
}
