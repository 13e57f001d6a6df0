//! What agents may do: grants, prompts and the pause.

mod clearance;
mod paths;
mod prompts;
mod scope;
mod sensitive;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use adom_protocol::{Code, Error, Result};
pub use clearance::Clearance;
use parking_lot::Mutex;
pub use paths::downloads;
pub use prompts::{Prompt, Prompts, Question, Stage, Subject};
pub use scope::{Grant, Holder, Lasting, Need, Scope};

use crate::journal::Journal;
use crate::{Daemon, Principal};

pub struct Gate {
    pub prompts: Prompts,
    /// As the journal has them.
    stored: Mutex<Vec<Grant>>,
    /// From `--shell-approval`; never stored.
    for_this_run: Mutex<Option<Grant>>,
    paused: AtomicBool,
}

fn launch_grant(lasting: Lasting) -> Grant {
    Grant {
        holder: Holder::Everyone,
        scope: Scope::Everything,
        expires: lasting.expiry(),
    }
}

impl Gate {
    pub fn new(journal: &Journal, shell_approval: Option<Lasting>) -> Result<Self> {
        Ok(Self {
            prompts: Prompts::default(),
            stored: Mutex::new(journal.grants()?),
            for_this_run: Mutex::new(shell_approval.map(launch_grant)),
            paused: AtomicBool::new(journal.is_paused()?),
        })
    }

    pub fn is_paused(&self) -> bool {
        self.paused.load(Ordering::SeqCst)
    }
}

pub fn denied() -> Error {
    Error::new(Code::DENIED, "The owner denied this.")
        .hint("Do not try another way; ask them what they would like.")
}

pub fn paused() -> Error {
    Error::new(Code::PAUSED, "The owner has paused all agents.")
        .hint("Tell them what you need; `adom-bridge resume` ends the pause.")
}

impl Daemon {
    /// Every grant in force.
    pub(crate) fn grants(&self) -> Vec<Grant> {
        let is_blanket =
            |grant: &Grant| (grant.holder, &grant.scope) == (Holder::Everyone, &Scope::Everything);
        let mut grants = self.gate.stored.lock().clone();
        // The launch flag decides for this run, whatever was stored.
        if let Some(flag) = self.gate.for_this_run.lock().clone() {
            grants.retain(|grant| !is_blanket(grant));
            grants.push(flag);
        } else if self.config.last_good().preferences.shell_auto_approve_permanent {
            grants.push(Grant {
                holder: Holder::Everyone,
                scope: Scope::Everything,
                expires: None,
            });
        }
        let now = SystemTime::now();
        grants.retain(|grant| grant.is_live(now));
        grants
    }

    pub(crate) fn grants_of(&self, principal: Principal) -> Vec<Grant> {
        let mut grants = self.grants();
        grants.retain(|grant| grant.holder.includes(principal));
        grants
    }

    /// Stores grants, and settles the prompts that they cover.
    pub(crate) fn grant(&self, holder: Holder, scopes: &[Scope], lasting: Lasting) -> Result<()> {
        {
            let (mut stored, now) = (self.gate.stored.lock(), SystemTime::now());
            let mut grants = stored.clone();
            for scope in scopes {
                grants
                    .retain(|old| old.is_live(now) && (old.holder, &old.scope) != (holder, scope));
                grants.push(Grant { holder, scope: scope.clone(), expires: lasting.expiry() });
            }
            self.journal.save_grants(&grants)?;
            *stored = grants;
        }
        if holder == Holder::Everyone && scopes.contains(&Scope::Everything) {
            self.forget_launch_flag();
        }
        self.settle_covered_prompts();
        Ok(())
    }

    /// What remains of `--shell-approval`.
    pub fn launch_grant_left(&self) -> Option<Lasting> {
        let left = |end: SystemTime| {
            Lasting::For(end.duration_since(SystemTime::now()).unwrap_or_default())
        };
        self.gate
            .for_this_run
            .lock()
            .as_ref()
            .map(|grant| grant.expires.map_or(Lasting::Always, left))
    }

    pub(crate) fn set_launch_flag(&self, lasting: Lasting) {
        *self.gate.for_this_run.lock() = Some(launch_grant(lasting));
    }

    /// The owner has made a newer choice than `--shell-approval`, or the parent that gave it has gone.
    pub(crate) fn forget_launch_flag(&self) {
        *self.gate.for_this_run.lock() = None;
    }

    /// Whether what is granted or shared now meets all that a prompt asks for.
    pub(crate) fn covers(&self, prompt: &Prompt) -> bool {
        let clearance = Clearance::of(self, prompt.question.origin.principal);
        clearance.is_ok_and(|clearance| {
            prompt.question.needs.iter().all(|need| clearance.meets(self, need))
        })
    }

    pub(crate) fn settle_covered_prompts(&self) {
        let covered: Vec<_> = self
            .gate
            .prompts
            .pending()
            .into_iter()
            .filter(|prompt| self.covers(prompt))
            .collect();
        self.gate
            .prompts
            .approve(|prompt| covered.iter().any(|each| each.id == prompt.id), &Stage::Covered);
    }

    /// Ends the grants that fit, and says how many. They are gone for this run even if the disk refuses.
    pub(crate) fn revoke(&self, fits: impl Fn(&Grant) -> bool) -> Result<usize> {
        let count = self.grants().iter().filter(|grant| fits(grant)).count();
        let blanket = Grant {
            holder: Holder::Everyone,
            scope: Scope::Everything,
            expires: Some(SystemTime::UNIX_EPOCH),
        };
        let mut stored = self.gate.stored.lock();
        let any_stored = stored.extract_if(.., |grant| fits(grant)).count() > 0;
        if fits(&blanket) {
            // An expired flag masks the config's setting, should the file refuse the change.
            *self.gate.for_this_run.lock() = Some(blanket);
            if self.config.last_good().preferences.shell_auto_approve_permanent {
                self.config.edit(|config| {
                    Ok(std::mem::take(&mut config.preferences.shell_auto_approve_permanent))
                })?;
            }
            self.forget_launch_flag();
        }
        self.note_change();
        if any_stored {
            self.journal.save_grants(&stored)?;
        }
        Ok(count)
    }

    /// Takes effect at once, and then is stored if the disk allows.
    pub(crate) async fn set_paused(&self, is_paused: bool) {
        self.gate.paused.store(is_paused, Ordering::SeqCst);
        self.note_change();
        if is_paused {
            self.calls
                .stop(|live| live.origin.principal != Principal::Owner, &paused());
            self.gate.prompts.withdraw(|_| true, &paused());
            self.registry.halt(self).await;
        }
        if let Err(cause) = self.journal.save_paused(is_paused) {
            adom_os::say(&format!("This will not outlast a restart: {cause}"));
        }
    }
}
