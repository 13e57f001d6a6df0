//! The table of the bridges that are in use, and of those that could not be loaded.

use std::collections::BTreeMap;
use std::sync::Arc;

use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;

use super::bridge::Bridge;
use crate::verb::BridgeApplications;

const MAX_QUOTED_NAME_BYTES: usize = 80;

/// The bridges, by their names in lower case.
pub struct BridgeTable {
    in_use: Mutex<BTreeMap<String, Arc<Bridge>>>,
    /// The installed bridges that could not be loaded, each with the reason.
    broken: Mutex<BTreeMap<String, String>>,
    /// What the planning of input knows of the bridges that are in use.
    applications: Arc<BridgeApplications>,
}

impl BridgeTable {
    /// Makes an empty table, which keeps `applications` up to date.
    pub(super) fn new(applications: Arc<BridgeApplications>) -> Self {
        Self { in_use: Mutex::default(), broken: Mutex::default(), applications }
    }

    /// Lists the bridges that are in use, in the order of their names.
    pub fn all(&self) -> Vec<Arc<Bridge>> {
        self.in_use.lock().values().cloned().collect()
    }

    /// Finds the bridge in use with this name, in any letter case.
    pub fn get(&self, name: &str) -> Option<Arc<Bridge>> {
        self.in_use.lock().get(&name.to_lowercase()).cloned()
    }

    /// Does what [`Self::get`] does, but fails with the reason why there is no such bridge.
    pub fn require(&self, name: &str) -> Result<Arc<Bridge>> {
        if let Some(bridge) = self.get(name) {
            return Ok(bridge);
        }
        let name = name.to_lowercase();
        if let Some(reason) = self.broken.lock().get(&name) {
            return Err(Error::new(Code::BRIDGE_BROKEN, reason)
                .hint("Install it again, or remove it with bridge_uninstall."));
        }
        let message = format!("No bridge is named {:?}.", clipped(&name, MAX_QUOTED_NAME_BYTES));
        Err(Error::new(Code::BRIDGE_NOT_FOUND, message).hint("bridge_list names them."))
    }

    /// Returns the name of each bridge that could not be loaded, with the reason.
    pub(super) fn broken(&self) -> BTreeMap<String, String> {
        self.broken.lock().clone()
    }

    /// Puts a bridge in use, in place of any other version.
    pub(super) fn insert(&self, bridge: Arc<Bridge>) {
        self.broken.lock().remove(bridge.name());
        let detect = bridge.manifest.detect.clone();
        self.applications.0.lock().insert(bridge.name().to_owned(), detect);
        self.in_use.lock().insert(bridge.name().to_owned(), bridge);
    }

    /// Notes that an installed bridge could not be loaded.
    pub(super) fn mark_broken(&self, name: String, reason: String) {
        self.broken.lock().insert(name, reason);
    }

    /// Forgets a bridge, whether it is in use or broken.
    pub(super) fn remove(&self, name: &str) {
        self.in_use.lock().remove(name);
        self.applications.0.lock().remove(name);
        self.broken.lock().remove(name);
    }
}
