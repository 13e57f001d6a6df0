//! A gate in a state folder of its own.

use std::sync::Arc;

use adom_os::Home;
use adom_owner_api::{GrantDuration, Scope};
use adom_protocol::Class;
use tempfile::TempDir;

use crate::config::ConfigFile;
use crate::gate::Gate;
use crate::journal::Journal;
use crate::permission::{Holder, Need};
use crate::principal::Principal;
use crate::support::signals::ChangeSignal;

pub const EXECUTE: Need = Need::Class(Class::Execute);

pub struct Fixture {
    pub gate: Arc<Gate>,
    pub config: Arc<ConfigFile>,
    pub journal: Arc<Journal>,
    folder: TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        Self::open(tempfile::tempdir().unwrap())
    }

    fn open(folder: TempDir) -> Self {
        let home = Home::at(folder.path().into());
        let config = Arc::new(ConfigFile::open(home.join("config.json")).unwrap());
        let journal = Arc::new(Journal::open(&home).unwrap());
        let gate = Gate::open(&home, config.clone(), journal.clone(), ChangeSignal::default());
        Self { gate: Arc::new(gate.unwrap()), config, journal, folder }
    }

    /// Closes the gate and opens it again on the same files, as a restart of the daemon does.
    pub fn restart(self) -> Self {
        drop(self.gate);
        drop(self.journal);
        Self::open(self.folder)
    }

    /// Grants the `execute` class to local programs.
    pub fn grant_execute(&self, duration: GrantDuration) {
        let holder = Holder::One(Principal::Local);
        self.gate
            .grant(holder, &[Scope::Class(Class::Execute)], duration)
            .unwrap();
    }

    /// Approves a prompt for its one call, and grants nothing.
    pub fn approve_once(&self, prompt_id: &str) -> adom_protocol::Result<()> {
        let grant_duration = None;
        self.gate.approve(prompt_id, grant_duration)
    }

    pub fn may_execute(&self, principal: Principal) -> bool {
        self.gate.clearance(principal).unwrap().has(&EXECUTE)
    }
}
