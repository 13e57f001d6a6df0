//! What a verb declares before it runs: the permissions that it needs, and what the owner is shown.
//!
//! A [`Need`] is one such permission: either a *class*, such as `execute`, or the use of a path.
//! The declarations about paths are in `plan_paths`, and those about input in `plan_input`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use adom_os::path_text;
use adom_platform::Confinement;
use adom_protocol::text::{visible, visible_lines};
use adom_protocol::{Caller, Class, Code, Error, Fields, OfferedFile, Result};

use crate::calls::ActiveCall;
use crate::config::Config;
use crate::gate::Clearance;
use crate::permission::Need;
use crate::principal::Principal;
use crate::services::Services;

/// Collects what one call will do, so that the owner can be asked once, before it does anything.
pub struct Plan<'a> {
    pub(super) services: &'a Arc<Services>,
    pub(super) call: &'a Arc<ActiveCall>,
    caller: &'a Caller,
    /// What the call may already do. While the config is broken this is an error, which fails only
    /// the calls that need a permission or the config.
    clearance: &'a Result<Clearance>,
    offered: &'a [OfferedFile],
    pub(super) outcome: PlanOutcome,
}

/// Everything that a call's plan declared.
#[derive(Default)]
pub(crate) struct PlanOutcome {
    /// The needs that no grant covers, and that the owner is to be asked for.
    pub needs: Vec<Need>,
    /// The needs for paths that the owner is not asked for, because the call needs a permission
    /// class in their place.
    pub waived_needs: Vec<Need>,
    /// The lines that the prompt and the activity log show in place of the arguments.
    pub shown: Vec<String>,
    /// Whether the typed text is known to be a password, so that not even the prompt shows it.
    pub types_password: bool,
    /// The timeout to use in place of the verb's default.
    pub timeout: Option<Duration>,
    /// Whether files will travel to or from the caller.
    pub moves_files: bool,
    /// The windows that the call's input may reach, if it may not reach them all.
    pub confinement: Option<Confinement>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(
        services: &'a Arc<Services>,
        call: &'a Arc<ActiveCall>,
        caller: &'a Caller,
        clearance: &'a Result<Clearance>,
        offered: &'a [OfferedFile],
    ) -> Self {
        Self {
            services,
            call,
            caller,
            clearance,
            offered,
            outcome: PlanOutcome::default(),
        }
    }

    pub(crate) fn into_outcome(self) -> PlanOutcome {
        self.outcome
    }

    /// Adds to what the prompt and the activity log show. By default they show the arguments.
    pub fn show(&mut self, text: &str) {
        self.outcome.shown.push(visible_lines(text));
    }

    /// Adds a line with `label` and a path to what the prompt and the activity log show.
    pub fn show_path(&mut self, label: &str, path: &Path) {
        let path = visible(&path_text::to_text(path));
        self.outcome.shown.push(format!("{label} {path}"));
    }

    /// Declares that the call needs this permission class, besides its verb's own.
    pub fn need(&mut self, class: Class) -> Result<()> {
        if class == Class::Owner && self.principal() != Principal::Owner {
            return Err(Error::new(Code::HUMAN_ONLY, "Only the owner may do this."));
        }
        if class.needs_approval() {
            self.add_need(Need::Class(class))?;
        }
        Ok(())
    }

    /// Declares that all of the call's text goes into a password field, so the prompt masks it.
    pub fn types_password(&mut self) {
        self.outcome.types_password = true;
    }

    /// Declares that the call uses the saved sign-in of this name.
    pub(crate) fn need_credential(&mut self, name: &str) -> Result<()> {
        self.add_need(Need::Credential(name.to_owned()))
    }

    /// Says whether a grant, or an approval that a bridge's callback has inherited, gives `class`.
    pub fn has(&self, class: Class) -> Result<bool> {
        Ok(self.clearance()?.has(&Need::Class(class)))
    }

    /// Says whether the call will have to ask the owner, going by what it has declared so far.
    pub fn will_ask(&self) -> bool {
        !self.outcome.needs.is_empty()
    }

    /// Returns how often permissions have been taken back since the daemon started.
    pub fn revocation_count(&self) -> u64 {
        self.services.gate.grants.revocation_count()
    }

    /// Says whether a private path is among what the call will have to ask for.
    pub(crate) fn will_ask_for_a_path(&self) -> bool {
        self.outcome
            .needs
            .iter()
            .any(|need| matches!(need, Need::Path { .. }))
    }

    /// Replaces the verb's default timeout. The caller's own `timeoutSeconds` still wins.
    pub fn timeout(&mut self, timeout: Duration) {
        self.outcome.timeout = Some(timeout);
    }

    /// Returns who the call is proved to come from.
    pub fn principal(&self) -> Principal {
        self.call.origin.principal
    }

    /// Returns the state that a family of verbs keeps between calls. There is one of each type.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.services.shared()
    }

    /// Lists the files and folders that the caller is ready to send.
    pub fn offered(&self) -> &[OfferedFile] {
        self.offered
    }

    /// Lists the variables to set, or with `None` to remove, so that a program uses this desktop.
    pub fn desktop_env(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.services.desktop_env.iter()
    }

    /// Returns the parts of the daemon that every call uses.
    pub(crate) fn services(&self) -> &Services {
        self.services
    }

    /// Returns the name that the caller gave itself.
    pub(crate) fn caller(&self) -> &Caller {
        self.caller
    }

    /// Returns the call's shared state.
    pub(crate) fn call(&self) -> &ActiveCall {
        self.call
    }

    /// Returns the config that the call is being planned under.
    pub(crate) fn config(&self) -> Result<&Config> {
        Ok(self.clearance()?.config())
    }

    /// Declares that files will travel, so that the caller must stay until the end.
    pub(crate) fn moves_files(&mut self) {
        self.outcome.moves_files = true;
    }

    /// Adds a need to those that the owner is asked for, unless it is covered or there already.
    pub(crate) fn add_need(&mut self, need: Need) -> Result<()> {
        let is_covered = self.clearance()?.has(&need);
        if !is_covered && !self.outcome.needs.contains(&need) {
            self.outcome.needs.push(need);
        }
        Ok(())
    }

    pub(crate) fn clearance(&self) -> Result<&Clearance> {
        self.clearance.as_ref().map_err(Error::clone)
    }
}

/// Writes a call's arguments as the owner sees them, one on each line.
pub(crate) fn describe_arguments(args: &Fields) -> String {
    let lines: Vec<_> = args
        .iter()
        .map(|(name, value)| visible(&format!("{name}: {value}")))
        .collect();
    lines.join("\n")
}
