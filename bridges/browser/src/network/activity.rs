//! The record of what a browser has tried to reach, which verbs report to the agent.

use std::collections::BTreeSet;
use std::fmt::Display;

use adom_bridge_sdk::text::clipped;
use parking_lot::Mutex;

const MAX_HOSTS: usize = 200;
const MAX_FAILURES: usize = 10;
const MAX_ADDRESS_LENGTH: usize = 200;
/// The entry that ends a full list, to show that further entries were left out.
const MORE: &str = "…";

/// The hosts that one browser has asked for, and its requests that have failed.
#[derive(Default)]
pub struct Activity {
    hosts: Mutex<BTreeSet<String>>,
    failures: Mutex<Vec<String>>,
}

impl Activity {
    /// Records that the browser asked for a `host:port`.
    pub fn record_host(&self, host: &str) {
        let mut hosts = self.hosts.lock();
        let has_room = hosts.len() < MAX_HOSTS || hosts.contains(host);
        let entry = if has_room { host } else { MORE };
        hosts.insert(entry.to_owned());
    }

    /// Returns every `host:port` that the browser has asked for, sorted.
    pub fn hosts(&self) -> Vec<String> {
        self.hosts.lock().iter().cloned().collect()
    }

    /// Records that a request for `address` was refused or failed.
    pub fn record_failure(&self, address: &str, cause: impl Display) {
        let failure = format!("{}: {cause}", clipped(address, MAX_ADDRESS_LENGTH));
        let mut failures = self.failures.lock();
        if failures.contains(&failure) {
            return;
        }
        if failures.len() < MAX_FAILURES {
            failures.push(failure);
        } else if failures.len() == MAX_FAILURES {
            failures.push(MORE.to_owned());
        }
    }

    /// Returns the failures since the last call of this function, oldest first.
    pub fn take_failures(&self) -> Vec<String> {
        std::mem::take(&mut *self.failures.lock())
    }
}
