//! The list of the daemon's parts, for the layers at the top that use several of them.

use std::sync::{Arc, OnceLock};

use crate::bridges::{BridgeHost, BridgeInstaller};
use crate::catalog::VerbCatalog;
use crate::connections::Connections;
use crate::dispatch::Dispatcher;
use crate::embedding::Embedding;
use crate::services::Services;
use crate::tunnels::{AgentLoopbacks, OwnPorts, Tunnels};
use crate::update::Updater;

/// Every part of the daemon. It has no behaviour of its own, and no part refers back to it.
///
/// Only the built-in verbs, the owner's API, the direct API and the daemon itself see this.
pub struct Parts {
    /// What every call uses: the config, the journal, the gate, the GUI and the calls in progress.
    pub services: Arc<Services>,
    /// Every verb, the bridges' included.
    pub catalog: Arc<VerbCatalog>,
    /// The one way to a verb.
    pub dispatcher: Arc<Dispatcher>,
    /// The bridges and their processes.
    pub bridges: Arc<BridgeHost>,
    /// What installs, updates and removes bridges.
    pub bridge_installer: Arc<BridgeInstaller>,
    /// The links to the relays.
    pub connections: Arc<Connections>,
    /// The open tunnels.
    pub tunnels: Arc<Tunnels>,
    /// The bridges' routes to agents' loopback ports.
    pub loopbacks: Arc<AgentLoopbacks>,
    /// The ports that the daemon listens on.
    pub own_ports: Arc<OwnPorts>,
    /// Whether a parent application manages the daemon.
    pub embedding: Arc<Embedding>,
    /// What fetches the daemon's next version.
    pub updater: Arc<Updater>,
    /// The port of the direct API, once it listens.
    pub direct_port: Arc<OnceLock<u16>>,
}
