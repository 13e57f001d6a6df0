//! What the bridge keeps for a browser that it launched, as opposed to the owner's everyday one.
//!
//! Such a browser is called *isolated*. Its *guard* decides which addresses and files its pages may
//! reach.

use std::sync::Arc;

use super::downloads::Downloads;
use crate::network::Guard;
use crate::signal::Signal;

/// The network guard, the downloads and the process of an isolated browser.
pub struct Isolation {
    pub guard: Arc<Guard>,
    pub downloads: Arc<Downloads>,
    /// The name under which its sign-ins are kept. Without a name, they are lost when the browser
    /// closes.
    pub profile: Option<String>,
    pub is_headless: bool,
    /// The id of its main process.
    pub pid: u32,
    /// The signal that asks the browser to exit.
    pub stop_requested: Signal,
    /// The signal that the browser has exited and the cleanup is done, so its profile is free.
    pub exited: Signal,
}
