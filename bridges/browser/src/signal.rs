//! An event that happens once, such as a browser's exit.

use adom_log::LogError;
use tokio::sync::SetOnce;

/// A flag that starts lowered, is raised at most once, and can be waited for by many tasks.
#[derive(Default)]
pub struct Signal(SetOnce<()>);

impl Signal {
    /// Raises the flag and wakes the tasks that wait for it. Raising it again changes nothing.
    pub fn raise(&self) {
        self.0.set(()).or_debug("a signal was raised again");
    }

    /// Says whether the flag has been raised.
    pub fn is_raised(&self) -> bool {
        self.0.initialized()
    }

    /// Waits until the flag is raised, or returns at once if it has been.
    pub async fn wait(&self) {
        self.0.wait().await;
    }
}
