//! The two signals by which any part of the daemon can reach the parts above it.

use std::sync::Arc;

use tokio::sync::{Notify, watch};

/// Announces that something which the owner can see may have changed.
///
/// It does not say what, so each listener reads the state again. Clones share their listeners.
#[derive(Clone, Default)]
pub struct ChangeSignal(watch::Sender<()>);

impl ChangeSignal {
    /// Wakes every listener.
    pub fn notify(&self) {
        self.0.send_replace(());
    }

    /// Starts listening for the changes from now on.
    pub fn subscribe(&self) -> ChangeListener {
        ChangeListener(self.0.subscribe())
    }
}

/// Waits for changes to anything that the owner can see.
pub struct ChangeListener(watch::Receiver<()>);

impl ChangeListener {
    /// Resolves once there has been a change since the last time that it resolved.
    pub async fn changed(&mut self) {
        let outcome = self.0.changed().await;
        if outcome.is_err() {
            // The daemon has gone, so nothing will change again.
            std::future::pending::<()>().await;
        }
    }
}

/// Asks the executable's `main` to shut the daemon down. Clones share the one request.
#[derive(Clone, Default)]
pub struct QuitSignal(Arc<Notify>);

impl QuitSignal {
    /// Makes the request, which is kept if nobody is waiting for it yet.
    pub fn request(&self) {
        self.0.notify_one();
    }

    /// Resolves once the request has been made.
    pub async fn requested(&self) {
        self.0.notified().await;
    }
}
