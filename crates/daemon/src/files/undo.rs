//! Finding what a file verb did, so that it can be listed or taken back.

use std::path::Path;

use adom_changes::{Action, Numbered};
use adom_protocol::{Code, Error, Result};

use super::Files;
use crate::journal::{ChangeFilter, Episode};
use crate::{Daemon, Principal};

/// The changes of one call that are to be taken back.
pub struct Undo {
    /// That call's id.
    pub id: i64,
    /// The changes, last first.
    pub changes: Vec<Numbered>,
}

/// The owner sees everyone's changes, and an agent only its own.
fn filter_for(principal: Principal, under: Option<&Path>) -> ChangeFilter<'_> {
    let principal = if principal == Principal::Owner { None } else { Some(principal) };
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
        daemon.history.catch_up(&daemon.journal)?;
        let filter = filter_for(principal, under);
        let id = match id {
            Some(id) => id,
            None => daemon.journal.last_episode(filter)?.ok_or_else(nothing_to_undo)?,
        };
        let mut changes = daemon.journal.standing_changes(filter, id)?;
        // A move that replaced a file is one change to its maker, though only half of it names the old place.
        if changes.iter().any(|numbered| matches!(numbered.change.action, Action::Moved { .. })) {
            changes = daemon.journal.standing_changes(filter_for(principal, None), id)?;
        }
        if changes.is_empty() {
            return Err(nothing_to_undo());
        }
        Ok(Self { id, changes })
    }
}

impl Files<'_> {
    /// Lists the calls that changed anything at or under `under`, newest first.
    pub fn history(&self, under: Option<&Path>, limit: u32) -> Result<Vec<Episode>> {
        let daemon = self.cx.daemon();
        daemon.history.catch_up(&daemon.journal)?;
        daemon.journal.episodes(filter_for(self.cx.principal(), under), limit)
    }
}
