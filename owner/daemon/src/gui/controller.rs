//! What the GUI needs from the top of the daemon, which it cannot import.

use std::sync::{Arc, OnceLock, Weak};

use adom_log::LogError;
use adom_owner_api::Request;
use adom_owner_api::window::{WindowKind, WindowState};
use adom_protocol::{Error, Reply};
use futures_util::future::BoxFuture;

/// The part of the daemon that knows all of its state, and carries out the owner's requests.
pub trait Controller: Send + Sync {
    /// Returns what the window of this kind is to show now.
    fn window_state(&self, kind: WindowKind) -> WindowState;

    /// Carries out something that the owner asked for in a window or the tray's menu.
    fn perform(&self, request: Request) -> BoxFuture<'_, Reply>;

    /// Says whether another application manages the daemon, and stands in for its tray item.
    fn is_embedded(&self) -> bool;

    /// Says whether the link to any relay is up.
    fn is_connected(&self) -> bool;
}

/// The place of the controller, which is built after the GUI. Clones share the one place.
///
/// The controller owns the GUI, so the reference back to it is weak.
#[derive(Clone, Default)]
pub struct ControllerSlot(Arc<OnceLock<Weak<dyn Controller>>>);

impl ControllerSlot {
    /// Puts the controller in its place.
    pub fn set(&self, controller: Weak<dyn Controller>) {
        self.0.set(controller).or_warn("the GUI has a controller already");
    }

    /// Returns the controller, or `None` once the daemon has gone.
    pub fn get(&self) -> Option<Arc<dyn Controller>> {
        self.0.get()?.upgrade()
    }

    /// Has the controller carry out a request.
    pub async fn perform(&self, request: Request) -> Reply {
        match self.get() {
            Some(controller) => controller.perform(request).await,
            None => Error::internal("the daemon has ended").into(),
        }
    }
}
