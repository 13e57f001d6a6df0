//! The journal: the SQLite file that holds calls, replies, grants, file history and notifications.
//!
//! **Every method of [`Journal`] blocks**, and must be called on a blocking thread. A slow disk
//! would otherwise stall the links to the relays. A debug build panics if this rule is broken.
//!
//! `database` opens the file, and each of the other modules has the queries on one kind of record.

mod activity;
mod calls;
mod changes;
mod database;
mod grants;
mod notifications;
mod old_secrets;
mod pause;
#[cfg(test)]
mod tests;

pub use calls::{CallEntry, CallRow, CallState, PastCall};
pub use changes::{Author, ChangeFilter, Episode};
pub use database::Journal;
pub use notifications::{NotificationEvent, NotificationState};
