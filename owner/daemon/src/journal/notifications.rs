//! Agents' notifications and the owner's answers to them, which are kept until they are read.
//!
//! A notification's `id` is the agent's name for it, and its `key` is the number of its row. Its
//! `action` is the owner's answer, or NULL until there is one.
//!
//! An answer can be taken once by its id, and once as an event. `is_asked` is true while it can
//! still be taken by its id, and `is_drained` is true once it has been taken as an event.

use std::time::SystemTime;

use adom_protocol::Result;
use adom_protocol::presence::Answer;
use rusqlite::{OptionalExtension, Row, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::database::Journal;
use crate::principal::Principal;
use crate::support::clock::{from_millis, timestamp, to_millis};

const MAX_PER_PRINCIPAL: u32 = 1000;

/// The owner's answer to a notification.
#[derive(Serialize, JsonSchema)]
pub struct NotificationEvent {
    /// The notification's id.
    pub id: String,
    /// A button's label; or `clicked` or `dismissed`, for the notification itself.
    pub action: String,
    /// When the owner answered.
    pub at: String,
}

/// What has become of a notification.
#[derive(Debug, PartialEq, Eq)]
pub enum NotificationState {
    /// There is no such notification, or its answer has been taken.
    Unknown,
    /// The owner has not answered.
    Pending,
    /// The owner chose the button with this label, or `clicked` or `dismissed` the notification.
    Answered(String),
}

impl Journal {
    /// Stores a notification, and returns the key under which to show it.
    ///
    /// If an unanswered notification has the same id, the new one gets its key, and so replaces it
    /// on the screen. The buttons must be the same too, or a click could be read as another
    /// button's.
    pub fn add_notification(
        &self,
        principal: Principal,
        id: &str,
        buttons: &[String],
    ) -> Result<i64> {
        let find_replaced = "SELECT key FROM notifications
            WHERE principal = ? AND id = ? AND buttons = ? AND action IS NULL ORDER BY key DESC";
        // From now on the id stands only for the new notification.
        let retire_earlier = "UPDATE notifications SET is_asked = 0 WHERE principal = ? AND id = ?";
        let insert = "INSERT OR REPLACE INTO notifications (key, principal, id, buttons)
            VALUES (?, ?, ?, ?) RETURNING key";
        // `LIMIT -1` means no limit, so this deletes all but the newest rows.
        let prune = "DELETE FROM notifications WHERE key IN (
            SELECT key FROM notifications WHERE principal = ? ORDER BY key DESC LIMIT -1 OFFSET ?)";

        let principal = principal.to_string();
        let buttons = serde_json::Value::from(buttons).to_string();
        self.write(|db| {
            let replaced_key: Option<i64> = db
                .query_row(find_replaced, params![principal, id, buttons], |row| row.get(0))
                .optional()?;
            db.execute(retire_earlier, params![principal, id])?;

            // If nothing is replaced, the key is NULL, and SQLite picks a new one.
            let values = params![replaced_key, principal, id, buttons];
            let key = db.query_row(insert, values, |row| row.get(0))?;
            db.execute(prune, params![principal, MAX_PER_PRINCIPAL])?;
            Ok(key)
        })
    }

    /// Removes a notification that could not be shown.
    pub fn remove_notification(&self, key: i64) -> Result<()> {
        self.write(|db| db.execute("DELETE FROM notifications WHERE key = ?", [key]))?;
        Ok(())
    }

    /// Stores the owner's answer durably, unless the notification has one already.
    pub fn answer_notification(&self, key: i64, answer: Answer) -> Result<()> {
        let (action, button_index) = match answer {
            Answer::Button(index) => (None, Some(index as i64)),
            Answer::Opened => (Some("clicked"), None),
            Answer::Dismissed => (Some("dismissed"), None),
        };
        // For a button, the action is the label at that index of the JSON array `buttons`.
        let update = "UPDATE notifications SET action = coalesce(?, buttons ->> ?), at = ?
            WHERE key = ? AND action IS NULL";
        self.write_durably(|db| {
            let now = to_millis(SystemTime::now());
            db.execute(update, params![action, button_index, now, key])?;
            Ok(())
        })
    }

    /// Returns the state of one notification. Once this has returned an answer, the notification
    /// counts as unknown.
    pub fn take_notification_answer(
        &self,
        principal: Principal,
        id: &str,
    ) -> Result<NotificationState> {
        // `is_asked` stays true if there is no answer yet, and becomes false if there is one.
        let take = "UPDATE notifications SET is_asked = action IS NULL
            WHERE principal = ? AND id = ? AND is_asked RETURNING action";
        let found: Option<Option<String>> = self.write(|db| {
            let key = params![principal.to_string(), id];
            db.query_row(take, key, |row| row.get(0)).optional()
        })?;
        let Some(answer) = found else { return Ok(NotificationState::Unknown) };
        match answer {
            Some(action) => Ok(NotificationState::Answered(action)),
            None => Ok(NotificationState::Pending),
        }
    }

    /// Lists the answers that this method has not given before, oldest first.
    pub fn take_notification_events(&self, principal: Principal) -> Result<Vec<NotificationEvent>> {
        let take = "UPDATE notifications SET is_drained = 1
            WHERE principal = ? AND action NOT NULL AND NOT is_drained RETURNING at, id, action";
        let mut answers: Vec<StoredAnswer> = self.write(|db| {
            let mut statement = db.prepare(take)?;
            statement
                .query_map([principal.to_string()], StoredAnswer::read)?
                .collect()
        })?;
        answers.sort();
        Ok(answers.into_iter().map(StoredAnswer::into_event).collect())
    }
}

/// An answer as its row holds it. The time comes first, since answers are ordered by it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct StoredAnswer {
    at_millis: i64,
    id: String,
    action: String,
}

impl StoredAnswer {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { at_millis: row.get(0)?, id: row.get(1)?, action: row.get(2)? })
    }

    fn into_event(self) -> NotificationEvent {
        let at = timestamp(from_millis(self.at_millis));
        NotificationEvent { id: self.id, action: self.action, at }
    }
}
