//! One prompt: a question to the owner, and what has become of it.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use adom_owner_api::{GrantDuration, PromptView, Scope};
use adom_protocol::{Caller, Error, secret};
use tokio::sync::watch;

use crate::calls::ActiveCall;
use crate::permission::Need;
use crate::principal::Origin;
use crate::support::clock::timestamp;
use crate::support::wait::wait_until;

/// Timers stand still while the computer sleeps, so the wall clock is read at least this often.
const CLOCK_CHECK_INTERVAL: Duration = Duration::from_secs(5);

/// What the owner is asked.
#[derive(Clone, Debug)]
pub struct Question {
    /// Who is proved to be asking.
    pub origin: Origin,
    /// Who the caller says that it is.
    pub caller: Caller,
    /// The verb that was called.
    pub verb: String,
    /// The reason that the caller gave.
    pub reason: Option<String>,
    /// What the call will do, as the owner reads it.
    pub detail: String,
    /// The permissions that the caller lacks.
    pub needs: Vec<Need>,
    /// What an approval gives.
    pub subject: Subject,
}

/// What a question asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// One run of a call. The text is its fingerprint, which is a hash of what it asks for.
    Call(String),
    /// A grant, which lasts this long unless the owner chooses another time.
    Grant(GrantDuration),
}

impl Question {
    /// Lists the kinds of full control that the owner may give in place of the narrow grants.
    pub(super) fn full_control_scopes(&self) -> Vec<Scope> {
        let mut scopes: Vec<_> = self.needs.iter().filter_map(Need::full_control_scope).collect();
        scopes.dedup();
        scopes
    }

    /// Says whether two questions ask the same. A retry may reword its reason, or add one.
    fn is_same_as(&self, other: &Self) -> bool {
        let asks_the_same = self.origin.principal == other.origin.principal
            && self.subject == other.subject
            && self.needs == other.needs;
        match self.subject {
            Subject::Grant(_) => asks_the_same,
            Subject::Call(_) => {
                asks_the_same && self.caller == other.caller && self.detail == other.detail
            }
        }
    }
}

/// How far a prompt has got.
#[derive(Clone)]
pub(super) enum PromptState {
    /// The owner has not answered.
    Pending,
    /// The owner has approved it. The approval is held until a call claims it.
    Approved,
    /// A grant has come that covers it. That counts as an approval only while the grant lasts.
    Covered,
    /// The approval has been spent on this call.
    Claimed(Arc<ActiveCall>),
    /// It was denied or withdrawn, and its calls fail with this error.
    Refused(Error),
}

impl PromptState {
    /// Says whether the prompt is unanswered, or holds an approval that no call has claimed.
    fn is_open(&self) -> bool {
        matches!(self, Self::Pending | Self::Approved | Self::Covered)
    }
}

/// A question that has been put to the owner. Identical calls share one prompt.
pub struct Prompt {
    /// The short id by which the owner answers it.
    pub id: String,
    /// What it asks.
    pub question: Question,
    /// When it lapses, along with any approval that has not been claimed by then.
    expires: SystemTime,
    pub(super) state: watch::Sender<PromptState>,
}

impl Prompt {
    pub(super) fn new(question: Question, lifetime: Duration) -> Self {
        Self {
            id: secret::random_hex::<4>(),
            question,
            expires: SystemTime::now() + lifetime,
            state: watch::Sender::new(PromptState::Pending),
        }
    }

    /// Says whether the prompt still awaits the owner.
    pub fn is_pending(&self) -> bool {
        matches!(*self.state.borrow(), PromptState::Pending) && !self.has_expired()
    }

    pub(super) fn has_expired(&self) -> bool {
        SystemTime::now() >= self.expires
    }

    /// Says whether the prompt awaits the owner, or holds an approval that awaits its call.
    pub(super) fn is_open(&self) -> bool {
        self.state.borrow().is_open() && !self.has_expired()
    }

    /// Says whether a call that asks `question` can wait on this prompt, and raise none of its own.
    pub(super) fn can_be_joined_by(&self, question: &Question) -> bool {
        // A `Covered` prompt cannot be joined. A call is asking the same thing again, so the grant
        // that covered the prompt must have ended.
        let is_joinable =
            matches!(*self.state.borrow(), PromptState::Pending | PromptState::Approved);
        is_joinable && !self.has_expired() && self.question.is_same_as(question)
    }

    /// Spends the approval on `call`, if there is one left to spend.
    pub(super) fn claim(&self, call: &Arc<ActiveCall>) {
        self.state.send_if_modified(|state| {
            let is_approved = matches!(state, PromptState::Approved | PromptState::Covered);
            if !is_approved || self.has_expired() {
                return false;
            }
            *state = PromptState::Claimed(call.clone());
            true
        });
    }

    /// Makes the prompt's calls fail with `error`, and says whether it was still open.
    pub(super) fn refuse(&self, error: &Error) -> bool {
        self.state.send_if_modified(|state| {
            if !state.is_open() || self.has_expired() {
                return false;
            }
            *state = PromptState::Refused(error.clone());
            true
        })
    }

    /// Resolves once the prompt has been answered in any way, or withdrawn.
    pub(super) async fn answered(&self) {
        wait_until(&self.state, |state| !matches!(state, PromptState::Pending)).await;
    }

    /// Resolves once the prompt's lifetime is over.
    pub(super) async fn expired(&self) {
        while let Ok(remaining) = self.expires.duration_since(SystemTime::now()) {
            let delay = remaining.clamp(Duration::from_millis(1), CLOCK_CHECK_INTERVAL);
            tokio::time::sleep(delay).await;
        }
    }

    /// Describes the prompt for the owner.
    pub fn view(&self) -> PromptView {
        let question = &self.question;
        let scopes: Vec<_> = question.needs.iter().filter_map(Need::scope_to_grant).collect();
        let mut lasting_allows: Vec<_> = scopes.iter().map(Scope::meaning).collect();
        lasting_allows.dedup();
        let grant_for = match question.subject {
            Subject::Grant(duration) => Some(duration),
            Subject::Call(_) => None,
        };

        PromptView {
            id: self.id.clone(),
            verb: question.verb.clone(),
            caller: question.caller.to_string(),
            relay: question.origin.name.clone(),
            reason: question.reason.clone(),
            detail: question.detail.clone(),
            needs: question.needs.iter().map(Need::to_string).collect(),
            lasting_allows,
            lasting_is_full_control: scopes.iter().any(Scope::is_full_control),
            full_control_allows: question
                .full_control_scopes()
                .iter()
                .map(Scope::meaning)
                .collect(),
            grant_for,
            irreversible: question
                .needs
                .iter()
                .any(|need| matches!(need, Need::Irreversible(_))),
            expires_at: timestamp(self.expires),
        }
    }
}
