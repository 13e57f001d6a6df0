//! How the daemon identifies itself to relays and callers.

use std::sync::Arc;

use adom_link::handshake::Identity;
use adom_os::{Home, store};
use adom_protocol::secret;

use crate::config::ConfigFile;
use crate::support::system::hostname;

const KEYS_FILE: &str = "identity.json";

/// The daemon's keys, its name, and the id of this run.
pub struct DaemonIdentity {
    /// The key pair by which relays recognize this computer.
    pub keys: Identity,
    /// A random id that differs each time that the daemon starts.
    pub instance: String,
    /// The name from the command line, which wins over the config's.
    name_override: Option<String>,
    config: Arc<ConfigFile>,
}

impl DaemonIdentity {
    /// Reads the keys from the state folder, or makes and stores them on the first run.
    pub fn load(
        home: &Home,
        config: Arc<ConfigFile>,
        name_override: Option<String>,
    ) -> anyhow::Result<Self> {
        let path = home.join(KEYS_FILE);
        let keys = match store::load(&path)? {
            Some(keys) => keys,
            None => {
                let keys = Identity::generate()?;
                store::save(&path, &keys)?;
                keys
            }
        };
        Ok(Self { keys, instance: secret::random_hex::<8>(), name_override, config })
    }

    /// Returns what agents call this computer.
    pub fn name(&self) -> String {
        if let Some(name) = &self.name_override {
            return name.clone();
        }
        let configured = self.config.last_good().preferences.client_name.clone();
        configured.unwrap_or_else(hostname)
    }
}
