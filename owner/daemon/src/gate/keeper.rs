//! The gate itself: the grants, the prompts and the pause, and how each affects the others.
//!
//! A [`Principal`] is the proven source of a call, such as a relay. A prompt is *covered* once
//! grants or shared folders allow all that it asks for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use adom_log::LogError;
use adom_os::Home;
use adom_owner_api::{GrantDuration, Scope};
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;

use super::clearance::{Clearance, PathContext};
use super::downloads::Inventories;
use super::grants::Grants;
use super::prompt::{Prompt, Subject};
use super::prompts::Prompts;
use crate::config::ConfigFile;
use crate::journal::Journal;
use crate::permission::{Holder, Need};
use crate::principal::Principal;
use crate::support::signals::ChangeSignal;

/// Everything that decides what agents may do.
pub struct Gate {
    /// What agents may do without asking.
    pub grants: Grants,
    /// What agents have asked the owner.
    pub prompts: Prompts,
    is_paused: AtomicBool,
    /// Held while the pause is being stored, so that the last choice is the one on the disk.
    saving_pause: Mutex<()>,
    path_context: Arc<PathContext>,
    config: Arc<ConfigFile>,
    journal: Arc<Journal>,
    changes: ChangeSignal,
}

impl Gate {
    /// Loads the grants and the pause from the journal. It blocks.
    pub fn open(
        home: &Home,
        config: Arc<ConfigFile>,
        journal: Arc<Journal>,
        changes: ChangeSignal,
    ) -> Result<Self> {
        let path_context = PathContext {
            home: home.clone(),
            config_file: config.path().to_owned(),
            journal: journal.clone(),
            inventories: Arc::new(Inventories::new(home)),
        };
        Ok(Self {
            grants: Grants::load(config.clone(), journal.clone(), changes.clone())?,
            prompts: Prompts::new(changes.clone()),
            is_paused: AtomicBool::new(journal.is_paused()?),
            saving_pause: Mutex::default(),
            path_context: Arc::new(path_context),
            config,
            journal,
            changes,
        })
    }

    /// Starts to keep track of when things arrive in Downloads.
    pub fn watch_downloads(&self) {
        tokio::spawn(self.path_context.inventories.clone().keep_current());
    }

    /// Works out what a call of `principal` may do now. It fails while the config is broken.
    pub fn clearance(&self, principal: Principal) -> Result<Clearance> {
        let config = self.config.current()?;
        let scopes = if principal == Principal::Owner {
            vec![Scope::Everything]
        } else {
            let grants = self.grants.held_by(principal);
            grants.into_iter().map(|grant| grant.scope).collect()
        };
        Ok(Clearance::new(principal, scopes, config, self.path_context.clone()))
    }

    /// Stores grants, and answers the pending prompts that they cover. It blocks on the journal.
    pub fn grant(&self, holder: Holder, scopes: &[Scope], duration: GrantDuration) -> Result<()> {
        for scope in scopes {
            if let Scope::Use(app) = scope {
                self.config.current()?.check_usable_alone(app)?;
            }
        }
        self.grants.add(holder, scopes, duration)?;
        self.resolve_covered_prompts();
        Ok(())
    }

    /// Approves the pending prompt with this id. It blocks on the journal.
    ///
    /// With a `duration`, or if the prompt asks for a grant, what it needs is granted too.
    pub fn approve(&self, id: &str, duration: Option<GrantDuration>) -> Result<()> {
        let prompt = self.prompts.find_pending(id)?;
        let question = &prompt.question;
        let requested_duration = match question.subject {
            Subject::Grant(duration) => Some(duration),
            Subject::Call(_) => None,
        };
        if let Some(duration) = duration.or(requested_duration) {
            let scopes: Vec<_> = question.needs.iter().filter_map(Need::scope_to_grant).collect();
            self.grant(Holder::One(question.origin.principal), &scopes, duration)?;
        }
        self.prompts.approve(&prompt);
        Ok(())
    }

    /// Approves the pending prompt with this id, and grants more than it asks for. It blocks on the
    /// journal.
    ///
    /// A prompt that needs `run:<folder>` then also gives `execute`, and one that needs
    /// `use:<application>` also gives `input`. Each of those is full control of the computer.
    pub fn give_full_control(&self, id: &str, duration: GrantDuration) -> Result<()> {
        let prompt = self.prompts.find_pending(id)?;
        let question = &prompt.question;
        let mut scopes = question.full_control_scopes();
        if scopes.is_empty() {
            return Err(Error::invalid("That prompt has no choice of full control.")
                .hint("Approve it with `--for` alone."));
        }

        scopes.extend(question.needs.iter().filter_map(Need::scope_to_grant));
        self.grant(Holder::One(question.origin.principal), &scopes, duration)?;
        self.prompts.approve(&prompt);
        Ok(())
    }

    /// Denies the pending prompt with this id.
    pub fn deny(&self, id: &str) -> Result<()> {
        let prompt = self.prompts.find_pending(id)?;
        self.prompts.withdraw(|open| open.id == prompt.id, &denied_error());
        Ok(())
    }

    /// Says whether what is granted or shared now meets everything that a prompt asks for.
    pub fn covers(&self, prompt: &Prompt) -> bool {
        let question = &prompt.question;
        let clearance = self.clearance(question.origin.principal);
        let Some(clearance) = clearance.or_debug("cannot tell whether a prompt is covered") else {
            return false;
        };
        question.needs.iter().all(|need| clearance.meets(need))
    }

    /// Answers each pending prompt whose needs have been granted or shared since it was raised.
    pub fn resolve_covered_prompts(&self) {
        let mut covered = self.prompts.pending();
        covered.retain(|prompt| self.covers(prompt));
        self.prompts.mark_covered(&covered);
    }

    /// Says whether the owner has paused all agents.
    pub fn is_paused(&self) -> bool {
        self.is_paused.load(Ordering::SeqCst)
    }

    /// Begins or ends the pause at once. [`Self::save_pause`] makes it outlast a restart.
    pub fn set_paused(&self, is_paused: bool) {
        self.is_paused.store(is_paused, Ordering::SeqCst);
        self.changes.notify();
    }

    /// Stores whether agents are paused. It blocks on the journal.
    pub fn save_pause(&self) -> Result<()> {
        let _saving = self.saving_pause.lock();
        self.journal.save_paused(self.is_paused())
    }
}

/// Makes the error for a call that the owner has denied.
pub fn denied_error() -> Error {
    Error::new(Code::DENIED, "The owner denied this.")
        .hint("Do not try another way; ask them what they would like.")
}

/// Makes the error for a call that the owner's pause has refused or stopped.
pub fn paused_error() -> Error {
    Error::new(Code::PAUSED, "The owner has paused all agents.")
        .hint("Tell them what you need; `adom-bridge resume` ends the pause.")
}
