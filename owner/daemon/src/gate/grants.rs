//! The grants that are in force.
//!
//! They have three sources: the journal, the `--shell-approval` flag of this run, and the config's
//! `shell_auto_approve_permanent`. The last two are blanket grants, of everything to everyone.
//! The one from the flag is called the *launch grant*.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use adom_owner_api::{GrantDuration, GrantView, Scope};
use adom_protocol::Result;
use parking_lot::Mutex;

use crate::config::ConfigFile;
use crate::journal::Journal;
use crate::permission::{Grant, Holder};
use crate::principal::Principal;
use crate::support::clock::timestamp;
use crate::support::signals::ChangeSignal;

const NEVER_EXPIRES: Option<SystemTime> = None;

/// Every grant that the owner has given.
pub struct Grants {
    /// A copy of the journal's grants. Async code reads it, so its lock is never held during a
    /// write to the journal.
    stored: Mutex<Vec<Grant>>,
    /// Held across each write to the journal, so that writes land in the order of their changes.
    saving: Mutex<()>,
    /// The grant from `--shell-approval`, which is never stored. It overrules every other blanket
    /// grant, even once it has expired.
    launch_grant: Mutex<Option<Grant>>,
    revocation_count: AtomicU64,
    config: Arc<ConfigFile>,
    journal: Arc<Journal>,
    changes: ChangeSignal,
}

impl Grants {
    /// Reads the stored grants. It blocks on the journal.
    pub fn load(
        config: Arc<ConfigFile>,
        journal: Arc<Journal>,
        changes: ChangeSignal,
    ) -> Result<Self> {
        Ok(Self {
            stored: Mutex::new(journal.grants()?),
            saving: Mutex::default(),
            launch_grant: Mutex::default(),
            revocation_count: AtomicU64::new(0),
            config,
            journal,
            changes,
        })
    }

    /// Lists every grant that has not expired.
    pub fn in_force(&self) -> Vec<Grant> {
        let mut grants = self.stored.lock().clone();
        let launch_grant = self.launch_grant.lock().clone();
        if let Some(launch_grant) = launch_grant {
            grants.retain(|grant| !grant.is_blanket());
            grants.push(launch_grant);
        } else if self.config_grants_everything() {
            grants.push(Grant::blanket(NEVER_EXPIRES));
        }

        let now = SystemTime::now();
        grants.retain(|grant| grant.is_in_force(now));
        grants
    }

    /// Lists the grants in force that `principal` may use.
    pub fn held_by(&self, principal: Principal) -> Vec<Grant> {
        let mut grants = self.in_force();
        grants.retain(|grant| grant.holder.includes(principal));
        grants
    }

    /// Describes a grant, naming its holder as the owner knows it.
    pub fn view(&self, grant: &Grant) -> GrantView {
        let config = self.config.last_good();
        let relay = config
            .relay_origins()
            .find(|origin| grant.holder == Holder::One(origin.principal));
        let to = match relay {
            Some(relay) => relay.name,
            None => grant.holder.to_string(),
        };
        GrantView {
            to,
            scope: grant.scope.to_string(),
            expires_at: grant.expires.map(timestamp),
        }
    }

    /// Gives grants, which take effect only once they are stored. It blocks on the journal.
    pub(super) fn add(
        &self,
        holder: Holder,
        scopes: &[Scope],
        duration: GrantDuration,
    ) -> Result<()> {
        let expires = duration.expiry();
        let new_grants: Vec<_> = scopes
            .iter()
            .map(|scope| Grant { holder, scope: scope.clone(), expires })
            .collect();

        let _saving = self.saving.lock();
        let mut to_save = self.stored.lock().clone();
        merge(&mut to_save, &new_grants);
        self.journal.save_grants(&to_save)?;
        // The saved list is not simply kept, since a grant may have been revoked meanwhile.
        merge(&mut self.stored.lock(), &new_grants);

        // The launch grant would otherwise overrule the owner's newer choice.
        if new_grants.iter().any(Grant::is_blanket) {
            self.clear_launch_grant();
        }
        Ok(())
    }

    /// Ends the grants that match, and returns how many were in force. It blocks on the journal.
    ///
    /// They are gone for this run even if this fails because the disk refuses the change.
    pub fn revoke(&self, matches: impl Fn(&Grant) -> bool) -> Result<usize> {
        let revoked_count = self.in_force().iter().filter(|grant| matches(grant)).count();
        let removed_from_stored = self.stored.lock().extract_if(.., |grant| matches(grant)).count();
        // The blanket grants of the flag and the config are not in `stored`, so `matches` is tried
        // on a grant that stands in for them.
        if matches(&Grant::blanket(NEVER_EXPIRES)) {
            self.revoke_unstored_blanket_grants()?;
        }
        self.changes.notify();

        if removed_from_stored > 0 {
            let _saving = self.saving.lock();
            let remaining = self.stored.lock().clone();
            self.journal.save_grants(&remaining)?;
        }
        Ok(revoked_count)
    }

    /// Notes that the owner or an agent has asked to take permissions back, whether or not there was
    /// a grant to end. A job that the owner approved by itself then has to ask for its input.
    pub fn count_revocation(&self) {
        self.revocation_count.fetch_add(1, Ordering::SeqCst);
    }

    /// Returns how often [`Self::count_revocation`] has been called.
    pub fn revocation_count(&self) -> u64 {
        self.revocation_count.load(Ordering::SeqCst)
    }

    /// Ends the blanket grants of the launch flag and the config.
    fn revoke_unstored_blanket_grants(&self) -> Result<()> {
        // A launch grant overrules the config even once it has expired. So if the edit below fails,
        // this one stays, and keeps the config from granting anything in this run.
        let expired_grant = Grant::blanket(Some(SystemTime::UNIX_EPOCH));
        *self.launch_grant.lock() = Some(expired_grant);
        if self.config_grants_everything() {
            self.config.edit(|config| {
                config.preferences.shell_auto_approve_permanent = false;
                Ok(())
            })?;
        }
        self.clear_launch_grant();
        Ok(())
    }

    /// Grants everything to everyone for this run only, as `--shell-approval` asks.
    pub fn set_launch_grant(&self, duration: GrantDuration) {
        *self.launch_grant.lock() = Some(Grant::blanket(duration.expiry()));
    }

    /// Forgets `--shell-approval`, when the owner makes a newer choice or the parent that gave it
    /// has gone.
    pub fn clear_launch_grant(&self) {
        *self.launch_grant.lock() = None;
    }

    /// Returns how much is left of the grant from `--shell-approval`, if it still applies.
    pub fn launch_grant_remaining(&self) -> Option<GrantDuration> {
        let expires = self.launch_grant.lock().as_ref()?.expires;
        let Some(expires) = expires else { return Some(GrantDuration::Always) };
        let remaining = expires.duration_since(SystemTime::now()).unwrap_or_default();
        Some(GrantDuration::For(remaining))
    }

    fn config_grants_everything(&self) -> bool {
        self.config.last_good().preferences.shell_auto_approve_permanent
    }
}

/// Adds each new grant in place of any with its holder and scope, and drops those that expired.
fn merge(grants: &mut Vec<Grant>, new_grants: &[Grant]) {
    let now = SystemTime::now();
    for new in new_grants {
        let is_replaced = |old: &Grant| old.holder == new.holder && old.scope == new.scope;
        grants.retain(|old| old.is_in_force(now) && !is_replaced(old));
        grants.push(new.clone());
    }
}
