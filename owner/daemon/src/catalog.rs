//! Every verb that the daemon has: those compiled into it, and those that its bridges add.

use std::sync::Arc;

use adom_protocol::catalog::unknown_verb;
use adom_protocol::{Result, VerbSpec};

use crate::bridges::BridgeHost;
use crate::verb::{Registry, Verb, VerbSource};

/// The two sources of verbs, seen as one.
pub struct VerbCatalog {
    /// The verbs that are compiled into the daemon. They never change.
    pub registry: Arc<Registry>,
    /// The bridges, whose verbs change as they are installed and removed.
    pub bridges: Arc<BridgeHost>,
}

impl VerbCatalog {
    /// Lists the description of every verb that an agent can call, the daemon's own first.
    pub fn specs(&self) -> Vec<VerbSpec> {
        let mut specs: Vec<_> = self.registry.specs().cloned().collect();
        for bridge in self.bridges.table.all() {
            specs.extend(bridge.specs().cloned());
        }
        specs
    }
}

impl VerbSource for VerbCatalog {
    fn find(&self, name: &str) -> Result<Arc<Verb>> {
        let found = self.registry.get(name).or_else(|| self.bridges.find_verb(name));
        found.ok_or_else(|| unknown_verb(name, &self.specs()))
    }
}
