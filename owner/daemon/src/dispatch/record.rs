//! A call's row in the journal, which is what keeps a call with an effect from running twice.
//!
//! Such a call is looked up before anything else is decided about it, and is journalled before it
//! runs. A repeat of it is then answered from the journal.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use adom_log::LogError;
use adom_protocol::{Error, Reply, Result};
use parking_lot::Mutex;

use super::details::CallDetails;
use super::errors::{id_reused_error, outcome_unknown_error};
use crate::conceal::replies;
use crate::journal::{CallEntry, CallRow, CallState, PastCall};
use crate::services::Services;

/// The journal's side of one call. The methods that use the journal block.
pub struct CallRecord {
    services: Arc<Services>,
    details: Arc<CallDetails>,
    /// This lock is held across each use of the journal. A call can time out while its planning
    /// thread goes on, and the lock keeps that thread from racing with [`Self::finish`].
    stage: Mutex<Stage>,
    row: OnceLock<CallRow>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// The call may be a repeat, so nothing may be written: that would replace the first record.
    MayBeRepeat,
    /// The call is not a repeat.
    New,
    /// The call has ended, so nothing more may be written.
    Finished,
}

impl CallRecord {
    /// Makes the record of a call that has not been looked up yet.
    pub fn new(services: Arc<Services>, details: Arc<CallDetails>) -> Self {
        Self {
            services,
            details,
            stage: Mutex::new(Stage::MayBeRepeat),
            row: OnceLock::new(),
        }
    }

    /// Returns the call's row, once it has been journalled. This does not block.
    pub fn row(&self) -> Option<CallRow> {
        self.row.get().copied()
    }

    /// Says whether [`Self::finish`] has anything to do. This does not block.
    pub fn concerns_journal(&self) -> bool {
        self.details.verb.is_logged || self.details.has_effect() || self.row().is_some()
    }

    /// Looks the call up, and returns the reply to give if it must not run.
    pub fn reply_if_repeat(&self) -> Option<Reply> {
        self.check_for_repeat(&mut self.stage.lock())
    }

    /// Journals a new call as waiting or running.
    ///
    /// A call with an effect must not run unless it is journalled, so for one of those a failure is
    /// an error. A call with no effect goes on without a row.
    pub fn begin(&self, state: CallState) -> Result<()> {
        let stage = self.stage.lock();
        if *stage != Stage::New {
            return Err(Error::internal("the call ended before it could be journalled"));
        }

        let outcome = self.services.journal.begin_call(&self.entry(), state);
        let row = if self.details.has_effect() {
            Some(outcome?)
        } else {
            outcome.or_debug("a call that only looks goes unrecorded")
        };
        if let Some(row) = row {
            self.row.get_or_init(|| row);
        }
        self.services.changes.notify();
        Ok(())
    }

    /// Journals, durably, that a waiting call has been approved and is about to run.
    pub fn mark_approved(&self) -> Result<()> {
        match self.row() {
            Some(row) => self.services.journal.mark_call_approved(row),
            None => Ok(()),
        }
    }

    /// Journals how the call ended, and returns the reply to give.
    ///
    /// That is usually `reply`. But a call that was refused early has not been looked up yet, and
    /// if it turns out to be a repeat, it gets the reply of its first run.
    pub fn finish(&self, reply: Reply, duration: Duration) -> Reply {
        let mut stage = self.stage.lock();
        let earlier_reply = self.check_for_repeat(&mut stage);
        *stage = Stage::Finished;
        if let Some(earlier_reply) = earlier_reply {
            return earlier_reply;
        }

        // The call has already had any effect, so the caller gets the reply even if the journal
        // cannot store it.
        self.write_outcome(&reply, duration)
            .or_warn("cannot record a call's outcome");
        reply
    }

    fn write_outcome(&self, reply: &Reply, duration: Duration) -> Result<()> {
        let journal = &self.services.journal;
        let existing_row = self.row();
        // A caller who was answered early will come back for the reply.
        let was_answered_early = self.details.call.is_answered();
        let is_needed_for_repeats = existing_row.is_some() && self.details.has_effect();
        let keeps_reply = was_answered_early || is_needed_for_repeats;

        let row = if let Some(row) = existing_row {
            row
        } else if self.details.verb.is_logged {
            // A call refused outright has done nothing, so a repeat of it is judged afresh.
            let refusal = CallEntry { has_effect: false, ..self.entry() };
            journal.begin_call(&refusal, CallState::Running)?
        } else {
            return Ok(());
        };
        if !keeps_reply {
            return journal.finish_call(row, reply, duration, keeps_reply);
        }
        let masked_reply = replies::for_journal(reply, &self.details.secrets.secret_results);
        journal.finish_call(row, &masked_reply, duration, keeps_reply)
    }

    /// Looks the call up, unless it is known to be new, and returns the reply if it must not run.
    fn check_for_repeat(&self, stage: &mut Stage) -> Option<Reply> {
        if *stage != Stage::MayBeRepeat {
            return None;
        }
        match self.look_up() {
            Ok(Some(earlier_reply)) => Some(earlier_reply),
            Err(error) => Some(error.into()),
            Ok(None) => {
                *stage = Stage::New;
                None
            }
        }
    }

    /// Returns the reply that an earlier run of this call gave, or `None` if the call may run.
    fn look_up(&self) -> Result<Option<Reply>> {
        let call = &self.details.call;
        if !self.details.has_effect() {
            return Ok(None);
        }
        match self.services.journal.find_call(call.origin.principal, &call.id)? {
            Some(past) if !past.asked_for(&self.details.stored_fingerprint) => {
                Err(id_reused_error())
            }
            Some(PastCall { may_have_had_effect: false, .. }) => Ok(None),
            Some(PastCall { reply: Some(reply), .. }) => Ok(Some(reply)),
            Some(PastCall { reply: None, .. }) => Err(outcome_unknown_error()),
            // A power cut can lose the journal's last rows, so their absence proves nothing.
            None if call.was_resent_after_restart => Err(outcome_unknown_error()),
            None => Ok(None),
        }
    }

    fn entry(&self) -> CallEntry<'_> {
        let CallDetails { call, verb, caller, stored_fingerprint, .. } = &*self.details;
        CallEntry {
            origin: &call.origin,
            id: &call.id,
            fingerprint: stored_fingerprint,
            instance: &self.services.identity.instance,
            caller: caller.to_string(),
            verb: &call.verb,
            topic: &verb.spec.topic,
            reason: self.details.stored_reason(),
            detail: self.details.stored_description(),
            has_effect: self.details.has_effect(),
        }
    }
}
