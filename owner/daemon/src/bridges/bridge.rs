//! One version of one bridge, with its verbs.

use std::path::PathBuf;
use std::sync::Arc;

use adom_protocol::VerbSpec;
use adom_protocol::bridge::Manifest;

use super::launcher::{BridgeProgram, Launcher};
use super::log::BridgeLog;
use super::supervisor::Supervisor;
use crate::verb::Verb;

/// A version of a bridge that has been loaded. Its process starts when a call first needs it.
pub struct Bridge {
    /// Its manifest. The declarations of its verbs have been taken out and made into `verbs`.
    pub manifest: Arc<Manifest>,
    /// The folder of its code, or `None` if it is bundled, which means part of the daemon.
    pub folder: Option<PathBuf>,
    /// What its processes have printed.
    pub log: Arc<BridgeLog>,
    /// What starts and stops its process.
    pub supervisor: Arc<Supervisor>,
    verbs: Vec<Arc<Verb>>,
}

impl Bridge {
    pub(super) fn new(program: BridgeProgram, verbs: Vec<Verb>, launcher: Arc<Launcher>) -> Self {
        Self {
            manifest: program.manifest.clone(),
            folder: program.folder.clone(),
            log: program.log.clone(),
            supervisor: Arc::new(Supervisor::new(program, launcher)),
            verbs: verbs.into_iter().map(Arc::new).collect(),
        }
    }

    /// Returns the bridge's name, which is in lower case. Its verbs are listed under that name.
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    /// Lists the descriptions of the verbs that the bridge's manifest names.
    pub fn specs(&self) -> impl Iterator<Item = &VerbSpec> {
        self.verbs.iter().map(|verb| &verb.spec)
    }

    /// Finds a verb that the manifest names, by its name or an alias.
    pub(super) fn listed_verb(&self, name: &str) -> Option<Arc<Verb>> {
        self.verbs.iter().find(|verb| verb.spec.answers_to(name)).cloned()
    }

    /// Says whether the bridge may have a verb of this name that its manifest does not list.
    ///
    /// A bridge that declares its verbs' arguments has no others. Any other bridge may have more
    /// verbs, whose names start with one of its prefixes.
    pub(super) fn may_have_unlisted_verb(&self, name: &str) -> bool {
        let all_verbs_are_undeclared = self.specs().all(|spec| spec.takes_any_args);
        let name_has_bridges_prefix = self.manifest.claims(name);
        all_verbs_are_undeclared && name_has_bridges_prefix
    }
}
