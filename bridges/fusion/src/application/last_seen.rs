//! What verbs last found out about Fusion, kept for health checks, which have no time to look.

use adom_bridge_sdk::Host;
use parking_lot::Mutex;

/// The latest findings of any verb.
#[derive(Clone, Copy, Default)]
pub struct LastSeen {
    /// Whether Fusion was installed, or `None` if no verb has looked.
    pub is_installed: Option<bool>,
    pub is_running: bool,
}

impl LastSeen {
    /// Returns the latest findings.
    pub fn get(host: &Host) -> Self {
        *host.state::<Mutex<Self>>().lock()
    }

    /// Records a new finding.
    pub fn update(host: &Host, change: impl FnOnce(&mut Self)) {
        change(&mut host.state::<Mutex<Self>>().lock());
    }
}
