//! Questions that await the owner, and answers that await their call.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use adom_protocol::{Caller, Code, Error, Result, secret};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::{Lasting, Need};
use crate::Principal;
use crate::call::Live;
use crate::principal::Origin;

const MAX_PER_PRINCIPAL: usize = 64;

/// What the owner is asked.
#[derive(Clone, Debug)]
pub struct Question {
    pub origin: Origin,
    pub caller: Caller,
    pub verb: String,
    pub reason: Option<String>,
    pub detail: String,
    pub needs: Vec<Need>,
    pub subject: Subject,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// One run of the call with this fingerprint.
    Call(String),
    /// A grant, which a plain yes gives for this long.
    Grant(Lasting),
}

impl Question {
    /// The reason may be reworded, or added, on a retry.
    fn is_same(&self, other: &Self) -> bool {
        let same_call = || (&self.caller, &self.detail) == (&other.caller, &other.detail);
        (self.origin.principal, &self.subject, &self.needs)
            == (other.origin.principal, &other.subject, &other.needs)
            && (matches!(self.subject, Subject::Grant(_)) || same_call())
    }
}

#[derive(Clone)]
pub enum Stage {
    Pending,
    /// Yes, and no call has run on it yet.
    Approved,
    /// A grant has come that covers it. That is a yes only while the grant lasts.
    Covered,
    /// The yes is spent on this call.
    Claimed(Arc<Live>),
    Refused(Error),
}

pub struct Prompt {
    pub id: String,
    pub question: Question,
    pub expires: SystemTime,
    pub stage: watch::Sender<Stage>,
}

impl Prompt {
    pub fn is_pending(&self) -> bool {
        matches!(*self.stage.borrow(), Stage::Pending) && !self.has_expired()
    }

    pub fn has_expired(&self) -> bool {
        SystemTime::now() >= self.expires
    }

    fn is_open(&self) -> bool {
        matches!(*self.stage.borrow(), Stage::Pending | Stage::Approved | Stage::Covered)
            && !self.has_expired()
    }

    fn can_be_joined_by(&self, question: &Question) -> bool {
        self.is_open()
            && !matches!(*self.stage.borrow(), Stage::Covered)
            && self.question.is_same(question)
    }

    /// Spends the yes on `live`, if it is still there to spend.
    pub fn claim(&self, live: &Arc<Live>) -> bool {
        self.stage.send_if_modified(|stage| {
            let available =
                matches!(stage, Stage::Approved | Stage::Covered) && !self.has_expired();
            if available {
                *stage = Stage::Claimed(live.clone());
            }
            available
        })
    }

    pub async fn expired(&self) {
        // Timers stand still while the machine sleeps, so the wall clock is looked at again now and then.
        while let Ok(remaining) = self.expires.duration_since(SystemTime::now()) {
            tokio::time::sleep(remaining.clamp(Duration::from_millis(1), Duration::from_secs(5)))
                .await;
        }
    }
}

#[derive(Default)]
pub struct Prompts {
    open: Mutex<Vec<Arc<Prompt>>>,
    /// The daemon announces its other changes here too.
    pub changed: watch::Sender<()>,
}

impl Prompts {
    /// The prompt, or unspent yes, that an identical call left.
    pub fn find(&self, question: &Question) -> Option<Arc<Prompt>> {
        self.open
            .lock()
            .iter()
            .find(|prompt| prompt.can_be_joined_by(question))
            .cloned()
    }

    /// Asks, unless the same is being asked already.
    pub fn raise(&self, question: Question, lifetime: Duration) -> Result<Arc<Prompt>> {
        let mut open = self.open.lock();
        open.retain(|prompt| prompt.is_open());
        if let Some(same) = open.iter().find(|prompt| prompt.can_be_joined_by(&question)) {
            return Ok(same.clone());
        }
        if open
            .iter()
            .filter(|prompt| prompt.question.origin == question.origin)
            .count()
            >= MAX_PER_PRINCIPAL
        {
            return Err(Error::new(
                Code::BUSY,
                format!("{MAX_PER_PRINCIPAL} prompts already await the owner."),
            )
            .hint("Wait for an answer, or ask once for a grant with request_access."));
        }
        let (id, expires) = (secret::random_hex::<4>(), SystemTime::now() + lifetime);
        let prompt =
            Arc::new(Prompt { id, question, expires, stage: watch::Sender::new(Stage::Pending) });
        open.push(prompt.clone());
        self.changed.send_replace(());

        let (expiring, changed) = (prompt.clone(), self.changed.clone());
        tokio::spawn(async move {
            let mut stage = expiring.stage.subscribe();
            tokio::select! {
                () = expiring.expired() => changed.send_replace(()),
                _ = stage.wait_for(|stage| !matches!(stage, Stage::Pending)) => {}
            }
        });
        Ok(prompt)
    }

    /// Oldest first.
    pub fn pending(&self) -> Vec<Arc<Prompt>> {
        self.open
            .lock()
            .iter()
            .filter(|prompt| prompt.is_pending())
            .cloned()
            .collect()
    }

    pub fn pending_of(&self, principal: Principal) -> Vec<Arc<Prompt>> {
        let mut pending = self.pending();
        pending.retain(|prompt| prompt.question.origin.principal == principal);
        pending
    }

    /// A call that runs under a grant is the retry that any yes for it was held for.
    pub fn spend_held(&self, live: &Arc<Live>, caller: &Caller) {
        let is_for_it = |question: &Question| {
            (question.origin.principal, &question.caller) == (live.origin.principal, caller)
                && matches!(&question.subject, Subject::Call(fingerprint) if *fingerprint == live.fingerprint)
        };
        for prompt in self.open.lock().iter().filter(|prompt| is_for_it(&prompt.question)) {
            prompt.claim(live);
        }
    }

    /// Moves the pending prompts that fit to a stage that says yes.
    pub fn approve(&self, fits: impl Fn(&Prompt) -> bool, yes: &Stage) {
        let mut open = self.open.lock();
        for prompt in open.iter().filter(|prompt| prompt.is_pending() && fits(prompt)) {
            prompt.stage.send_replace(yes.clone());
        }
        // A grant is given by now, and no call will come to claim it.
        open.retain(|prompt| {
            prompt.is_pending() || matches!(prompt.question.subject, Subject::Call(_))
        });
        self.changed.send_replace(());
    }

    /// Ends the prompts that fit, unspent yeses included, and says how many.
    pub fn withdraw(&self, fits: impl Fn(&Prompt) -> bool, why: &Error) -> usize {
        let withdrawn: Vec<_> = self.open.lock().extract_if(.., |prompt| fits(prompt)).collect();
        let deny = |stage: &mut Stage| {
            let is_open = matches!(stage, Stage::Pending | Stage::Approved | Stage::Covered);
            if is_open {
                *stage = Stage::Refused(why.clone());
            }
            is_open
        };
        let count = withdrawn
            .iter()
            .filter(|prompt| !prompt.has_expired() && prompt.stage.send_if_modified(deny))
            .count();
        self.changed.send_replace(());
        count
    }
}
