//! Lets a thread sleep until an application announces a change.

use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::time::Duration;

use adom_accessibility::Subscription;
use adom_daemon::Cx;
use adom_protocol::Result;

use super::service::accessibility;
use crate::errors::Explain;

/// A flag that is raised whenever an application announces a change of any kind.
pub struct ChangeSignal {
    changes: Receiver<()>,
    /// Keeps the channel open if subscribing failed. Otherwise a wait would return at once.
    _sender: SyncSender<()>,
    subscription: Result<Subscription>,
}

impl ChangeSignal {
    /// Starts listening to the process `pid`, or to every application.
    ///
    /// If that fails, the signal is never raised, and [`Self::check_subscribed`] has the cause.
    pub fn subscribe(cx: &Cx, pid: Option<u32>) -> Self {
        let (sender, changes) = mpsc::sync_channel(1);
        let listener_sender = sender.clone();
        let listener = Box::new(move |_event| raise(&listener_sender));
        let subscription = accessibility(cx).watch(pid, listener).explained();
        Self { changes, _sender: sender, subscription }
    }

    /// Returns `true` once there has been a change since the last wait, or `false` on timeout.
    pub fn wait(&self, timeout: Duration) -> bool {
        self.changes.recv_timeout(timeout).is_ok()
    }

    /// Fails if the accessibility service refused the subscription or could not be reached.
    pub fn check_subscribed(&self) -> Result<()> {
        match &self.subscription {
            Ok(_) => Ok(()),
            Err(error) => Err(error.clone()),
        }
    }
}

fn raise(sender: &SyncSender<()>) {
    match sender.try_send(()) {
        // A full channel means that the signal is raised already.
        Ok(()) | Err(TrySendError::Full(())) => {}
        Err(TrySendError::Disconnected(())) => {
            tracing::trace!("a change came after its wait ended");
        }
    }
}
