//! Finding the changes to files that an undo is to take back.

use std::path::Path;
use std::time::{Duration, Instant};

use adom_changes::{Entry, Log, NumberedChange};
use adom_log::LogError;
use adom_protocol::{Code, Error, Result};

use super::history::{History, OpenLog};
use crate::journal::ChangeFilter;
use crate::principal::Principal;

/// An undo waits this long for the end of the call that it is to take back.
const CALL_END_TIMEOUT: Duration = Duration::from_secs(5);
/// While it waits, an undo checks this often whether the running call's caller has gone.
const CALLER_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// The changes of one call that are to be taken back.
pub struct Undo {
    /// The id of the call that made them, as `file_history` lists it.
    pub id: i64,
    /// The verb of that call.
    pub verb: String,
    /// The changes, last first.
    pub changes: Vec<NumberedChange>,
}

impl Undo {
    /// Finds the changes of the call `id`, or else of the last call that changed anything.
    ///
    /// With `under`, only the changes at or under that path count. It blocks.
    pub(crate) fn find(
        history: &History,
        principal: Principal,
        id: Option<i64>,
        under: Option<&Path>,
    ) -> Result<Self> {
        // A running call's changes are in its own log, and not yet in the journal. Without this
        // wait, an earlier call would be undone in its place.
        for log in history.open_logs() {
            if is_target_of_undo(&log, id, under) && principal.owns(log.call.origin.principal) {
                wait_for_end(history, &log)?;
            }
        }

        let journal = history.complete_journal()?;
        let filter = ChangeFilter { principal: principal.visible_records(), under };
        let id = match id {
            Some(id) => id,
            None => journal.last_episode(filter)?.ok_or_else(nothing_to_undo_error)?,
        };

        // All of the call's changes are read, because `narrow_to_path` also keeps the deletion of
        // any folder above `under`.
        let mut changes = journal.undoable_changes(ChangeFilter { under: None, ..filter }, id)?;
        if let Some(under) = under {
            adom_changes::narrow_to_path(&mut changes, under);
        }
        if changes.is_empty() {
            return Err(nothing_to_undo_error());
        }
        Ok(Self { id, verb: journal.verb_that_changed(id)?, changes })
    }
}

/// Says whether an undo with this `id` and path is about the call that writes `log`.
fn is_target_of_undo(log: &OpenLog, id: Option<i64>, under: Option<&Path>) -> bool {
    if let Some(id) = id {
        return log.call_number == id;
    }
    // With neither an id nor a path, the undo is about the last call that has ended.
    let Some(under) = under else { return false };
    // This can fail, because the log has no file before its first change or after its call's end.
    has_change_under(log, under)
        .or_debug("cannot read a running call's log")
        .unwrap_or(false)
}

fn has_change_under(log: &OpenLog, under: &Path) -> Result<bool> {
    let Some(log) = Log::open(log.path.clone())? else { return Ok(false) };
    for record in log.records()?.flatten() {
        let Entry::Changed(numbered) = record.entry else { continue };
        if numbered.change.paths().any(|path| path.starts_with(under)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Waits for the call that writes `log` to end.
///
/// A transfer whose caller has gone is cancelled, since it would wait minutes for them to return.
fn wait_for_end(history: &History, log: &OpenLog) -> Result<()> {
    let call = &log.call;
    let deadline = Instant::now() + CALL_END_TIMEOUT;
    loop {
        let is_abandoned_transfer = call.channel.moves_files() && !call.channel.is_reply_awaited();
        if is_abandoned_transfer {
            let message = "Its caller had gone, and file_undo was called.";
            call.stop(Error::new(Code::CANCELLED, message));
        }
        let has_ended = history.wait_for_close(log, CALLER_CHECK_INTERVAL);
        if has_ended {
            return Ok(());
        }
        if Instant::now() > deadline {
            let message = format!("A call of {} is still changing files there.", call.verb);
            return Err(Error::new(Code::BUSY, message)
                .with("callId", &call.id)
                .hint("Wait for it, or end it with call_cancel."));
        }
    }
}

fn nothing_to_undo_error() -> Error {
    Error::new(Code::NOTHING_TO_UNDO, "No change of yours there is left to undo.")
        .hint("file_history lists them.")
}
