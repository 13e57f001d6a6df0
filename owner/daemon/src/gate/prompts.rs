//! The list of prompts that await the owner, and of approvals that await their call.
//!
//! An approval is *held* until someone is there to take its call's reply. A prompt is *open* while
//! it is unanswered or holds an approval. An *origin* is a source of calls, such as one relay.

use std::sync::Arc;
use std::time::Duration;

use adom_owner_api::PromptView;
use adom_protocol::text::clipped;
use adom_protocol::{Caller, Code, Error, Result};
use parking_lot::Mutex;

use super::prompt::{Prompt, PromptState, Question, Subject};
use crate::calls::ActiveCall;
use crate::principal::Principal;
use crate::support::signals::ChangeSignal;

/// One origin may have this many prompts open at once.
pub(super) const MAX_PER_ORIGIN: usize = 64;
/// A verb that goes to a bridge can have any name, so the log takes only this much of one.
const MAX_LOGGED_VERB_BYTES: usize = 80;

/// The open prompts, oldest first.
pub struct Prompts {
    open: Mutex<Vec<Arc<Prompt>>>,
    changes: ChangeSignal,
}

impl Prompts {
    pub(super) fn new(changes: ChangeSignal) -> Self {
        Self { open: Mutex::default(), changes }
    }

    /// Asks the owner, and returns the new prompt. If an identical question is open already, it
    /// returns that question's prompt instead.
    pub fn raise(&self, question: Question, lifetime: Duration) -> Result<Arc<Prompt>> {
        let mut open = self.open.lock();
        open.retain(|prompt| prompt.is_open());
        if let Some(same) = open.iter().find(|prompt| prompt.can_be_joined_by(&question)) {
            return Ok(same.clone());
        }

        let from_same_origin =
            open.iter().filter(|prompt| prompt.question.origin == question.origin);
        if from_same_origin.count() >= MAX_PER_ORIGIN {
            let message = format!("{MAX_PER_ORIGIN} prompts already await the owner.");
            return Err(Error::new(Code::BUSY, message)
                .hint("Wait for an answer, or ask once for a grant with request_access."));
        }

        let prompt = Arc::new(Prompt::new(question, lifetime));
        open.push(prompt.clone());
        drop(open);

        let verb = clipped(&prompt.question.verb, MAX_LOGGED_VERB_BYTES);
        tracing::info!(id = prompt.id, verb, from = prompt.question.origin.name, "prompt raised");
        self.changes.notify();
        tokio::spawn(announce_expiry(prompt.clone(), self.changes.clone()));
        Ok(prompt)
    }

    /// Finds the prompt, or the held approval, that an identical question left.
    pub(super) fn find_joinable(&self, question: &Question) -> Option<Arc<Prompt>> {
        let open = self.open.lock();
        open.iter().find(|prompt| prompt.can_be_joined_by(question)).cloned()
    }

    /// Finds the pending prompt with this id, in any letter case.
    pub(super) fn find_pending(&self, id: &str) -> Result<Arc<Prompt>> {
        let mut pending = self.pending().into_iter();
        pending
            .find(|prompt| prompt.id.eq_ignore_ascii_case(id))
            .ok_or_else(|| {
                let message = format!("No prompt {id:?} is waiting; it may have expired.");
                Error::new(Code::NOT_FOUND, message)
                    .hint("`adom-bridge approvals` lists those that are.")
            })
    }

    /// Lists the prompts that await the owner, oldest first.
    pub fn pending(&self) -> Vec<Arc<Prompt>> {
        let open = self.open.lock();
        open.iter().filter(|prompt| prompt.is_pending()).cloned().collect()
    }

    /// Lists one principal's prompts that await the owner, oldest first.
    pub fn pending_of(&self, principal: Principal) -> Vec<Arc<Prompt>> {
        let mut pending = self.pending();
        pending.retain(|prompt| prompt.question.origin.principal == principal);
        pending
    }

    /// Describes the prompts that await the owner, oldest first.
    pub fn views(&self) -> Vec<PromptView> {
        self.pending().iter().map(|prompt| prompt.view()).collect()
    }

    /// Spends any approval that is held for `call`, which is about to run without asking.
    ///
    /// That call is the retry which the approval was held for. If the approval stayed, it could run
    /// the same call once more, even after the caller's grant has ended.
    pub fn spend_held_approvals(&self, call: &Arc<ActiveCall>, caller: &Caller) {
        for prompt in self.open.lock().iter() {
            let question = &prompt.question;
            let Subject::Call(fingerprint) = &question.subject else { continue };
            let is_for_this_call = *fingerprint == call.fingerprint
                && question.origin.principal == call.origin.principal
                && question.caller == *caller;
            if is_for_this_call {
                prompt.claim(call);
            }
        }
    }

    /// Records the owner's approval of a prompt, if it is still pending.
    pub(super) fn approve(&self, prompt: &Arc<Prompt>) {
        tracing::info!(id = prompt.id, "prompt approved");
        self.answer(std::slice::from_ref(prompt), &PromptState::Approved);
    }

    /// Records that grants have come to cover these prompts, if they are still pending.
    pub(super) fn mark_covered(&self, prompts: &[Arc<Prompt>]) {
        for prompt in prompts {
            tracing::info!(id = prompt.id, "prompt covered by a grant");
        }
        self.answer(prompts, &PromptState::Covered);
    }

    fn answer(&self, answered: &[Arc<Prompt>], approval: &PromptState) {
        let mut open = self.open.lock();
        for prompt in open.iter() {
            let is_answered = answered.iter().any(|other| Arc::ptr_eq(other, prompt));
            if is_answered && prompt.is_pending() {
                prompt.state.send_replace(approval.clone());
            }
        }
        // An answered prompt for a call stays, so that the call can claim its approval. An answered
        // prompt for a grant is removed.
        open.retain(|prompt| {
            let is_for_call = matches!(prompt.question.subject, Subject::Call(_));
            prompt.is_pending() || is_for_call
        });
        self.changes.notify();
    }

    /// Ends the prompts and the held approvals that match, and returns how many there were.
    ///
    /// The calls that wait on them fail with `error`.
    pub fn withdraw(&self, matches: impl Fn(&Prompt) -> bool, error: &Error) -> usize {
        let removed: Vec<_> = self.open.lock().extract_if(.., |prompt| matches(prompt)).collect();
        let mut count = 0;
        for prompt in removed {
            let was_open = prompt.refuse(error);
            if was_open {
                tracing::info!(id = prompt.id, code = error.code.as_str(), "prompt refused");
                count += 1;
            }
        }
        self.changes.notify();
        count
    }
}

/// Tells the windows when a prompt lapses unanswered, since nothing else happens at that moment.
async fn announce_expiry(prompt: Arc<Prompt>, changes: ChangeSignal) {
    tokio::select! {
        () = prompt.answered() => {}
        () = prompt.expired() => {
            tracing::info!(id = prompt.id, "prompt expired");
            changes.notify();
        }
    }
}
