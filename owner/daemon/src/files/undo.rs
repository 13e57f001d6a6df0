//! Finding what a file verb did, so that it can be listed or taken back.

use std::path::Path;
use std::time::{Duration, Instant};

use adom_changes::{Entry, Log, Numbered};
use adom_protocol::{Code, Error, Result};

use super::Files;
use super::history::RunningCall;
use crate::journal::{ChangeFilter, Episode};
use crate::{Daemon, Principal};

/// An undo waits this long for the call that it is to take back.
const END_WITHIN: Duration = Duration::from_secs(5);
/// The news that a caller has gone may come a moment after the undo does.
const RECHECK_CALLER_EVERY: Duration = Duration::from_millis(100);

/// The changes of one call that are to be taken back.
pub struct Undo {
    /// That call's id.
    pub id: i64,
    /// The changes, last first.
    pub changes: Vec<Numbered>,
}

/// The owner sees everyone's changes, and an agent only its own.
fn filter_for(principal: Principal, under: Option<&Path>) -> ChangeFilter<'_> {
    let principal = if principal == Principal::Owner {
        None
    } else {
        Some(principal)
    };
    ChangeFilter { principal, under }
}

fn nothing_to_undo() -> Error {
    Error::new(Code::NOTHING_TO_UNDO, "No change of yours there is left to undo.")
        .hint("file_history lists them.")
}

impl Undo {
    /// Finds the changes of call `id`, or of the last call to change anything at or under `under`.
    pub(crate) fn find(
        daemon: &Daemon,
        principal: Principal,
        id: Option<i64>,
        under: Option<&Path>,
    ) -> Result<Self> {
        end_running_calls(daemon, principal, id, under)?;
        daemon.history.catch_up(&daemon.journal)?;
        let filter = filter_for(principal, under);
        let id = match id {
            Some(id) => id,
            None => daemon.journal.last_episode(filter)?.ok_or_else(nothing_to_undo)?,
        };
        let mut changes = daemon.journal.standing_changes(filter_for(principal, None), id)?;
        if let Some(under) = under {
            adom_changes::narrow(&mut changes, under);
        }
        if changes.is_empty() {
            return Err(nothing_to_undo());
        }
        Ok(Self { id, changes })
    }
}

/// Makes sure that the call which an undo means is not still running, or the undo would take back an earlier one.
/// A transfer whose caller has gone is cancelled, since it would otherwise wait minutes for them to return.
fn end_running_calls(
    daemon: &Daemon,
    principal: Principal,
    id: Option<i64>,
    under: Option<&Path>,
) -> Result<()> {
    for call in daemon.history.running_calls() {
        let is_meant = match (id, under) {
            (Some(id), _) => call.number == id,
            (None, Some(under)) => has_changed_under(&call, under),
            (None, None) => false,
        };
        if !is_meant || !principal.owns(call.live.origin.principal) {
            continue;
        }
        let wait_until = Instant::now() + END_WITHIN;
        loop {
            if call.live.moves_files() && !call.live.is_awaited() {
                call.live.stop(Error::new(
                    Code::CANCELLED,
                    "Its caller had gone, and file_undo was called.",
                ));
            }
            let has_ended = daemon.history.wait_for_end(&call, RECHECK_CALLER_EVERY);
            if has_ended {
                break;
            }
            if Instant::now() > wait_until {
                let busy = Error::new(
                    Code::BUSY,
                    format!("A call of {} is still changing files there.", call.live.verb),
                );
                return Err(busy
                    .with("callId", &call.live.id)
                    .hint("Wait for it, or end it with call_cancel."));
            }
        }
    }
    Ok(())
}

fn has_changed_under(call: &RunningCall, under: &Path) -> bool {
    let Ok(Some(log)) = Log::open(call.log.clone()) else { return false };
    let Ok(records) = log.records() else { return false };
    records.flatten().any(|record| match record.entry {
        Entry::Changed(numbered) => numbered.change.paths().any(|path| path.starts_with(under)),
        _ => false,
    })
}

impl Files<'_> {
    /// Lists the calls that changed anything at or under `under`, newest first.
    pub fn history(&self, under: Option<&Path>, limit: u32) -> Result<Vec<Episode>> {
        let daemon = self.cx.daemon();
        daemon.history.catch_up(&daemon.journal)?;
        daemon.journal.episodes(filter_for(self.cx.principal(), under), limit)
    }
}
