//! The state of one process of a bridge, shared by its supervisor and the calls that use it.

use adom_os::processes::Identity;
use adom_protocol::bridge::Health;
use adom_protocol::{Error, secret};
use parking_lot::Mutex;
use tokio::sync::{Notify, SetOnce};

use super::http::Endpoint;

/// One process of a bridge, from the decision to start it until it has gone.
///
/// The stages of its life are `started`, `ready`, `ending` and `gone`, in that order.
#[derive(Default)]
pub struct Process {
    /// The secret by which the process and the daemon know each other.
    pub token: String,
    /// What the process last said of itself.
    pub health: Mutex<Health>,
    /// Wakes the supervisor for a health check, as after a failed call.
    pub check_now: Notify,
    /// Set when the daemon asks for the process to end, which can happen at any stage.
    pub stop_request: SetOnce<StopKind>,
    /// Set once the operating system has started it.
    pub started: SetOnce<Started>,
    /// Set once it has passed its first health check.
    pub ready: SetOnce<()>,
    /// Set once the supervisor has begun to shut it down.
    pub ending: SetOnce<()>,
    /// Set once it has gone. The value is the error for any call that was waiting for it.
    pub gone: SetOnce<Error>,
}

/// A process that the operating system has started.
#[derive(Clone, Copy)]
pub struct Started {
    /// Its id and start time.
    pub identity: Identity,
    /// The loopback port that it was told to listen on.
    pub port: u16,
}

/// Whether a *persistent* bridge is restarted after the daemon has ended its process.
///
/// A bridge is persistent if its manifest asks for it to be restarted whenever it ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StopKind {
    /// A persistent bridge is started again at once.
    Kill,
    /// Even a persistent bridge stays down until a call needs it.
    UntilNextUse,
}

impl Process {
    /// Makes the state of a process that is about to be started, with a new token.
    pub fn with_new_token() -> Self {
        Self { token: secret::random_hex::<32>(), ..Self::default() }
    }

    /// Returns where to send the process a request. The port is 0 until it has started.
    pub fn endpoint(&self) -> Endpoint<'_> {
        let port = self.started.get().map(|started| started.port);
        Endpoint { port: port.unwrap_or(0), token: &self.token }
    }
}
