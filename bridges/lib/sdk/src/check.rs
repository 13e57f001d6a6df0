//! Telling the daemon that a call cannot work, so that the owner is not asked about it.

use adom_log::LogError;
use adom_protocol::Fields;
use adom_protocol::bridge::CheckRequest;
use serde::de::DeserializeOwned;

use crate::Host;

/// A call about which the owner is about to be asked. Its arguments fit its verb.
///
/// Nothing has been permitted yet, so a check may not change anything, open a path in the
/// arguments, or call the daemon back.
pub struct ProposedCall {
    /// The bridge's link to the daemon, and its state.
    pub host: Host,
    /// The verb's main name.
    pub verb: String,
    /// The call's arguments.
    pub args: Fields,
    /// The caller's authenticated identity.
    pub principal: String,
    /// The name that the caller gave its thread.
    pub thread: Option<String>,
    settings: Fields,
}

impl ProposedCall {
    pub(crate) fn new(host: Host, request: CheckRequest) -> Self {
        let CheckRequest { command, args, principal, thread, settings } = request;
        Self { host, verb: command, args, principal, thread, settings }
    }

    /// Returns the bridge's keys in the owner's config, or `None` if one is wrong. The call itself
    /// then reports which.
    pub fn settings<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_value(self.settings.clone().into()).or_debug("a setting is wrong")
    }
}
