//! Ways to wait that have no error to handle.

use std::time::Duration;

use adom_log::LogError;
use tokio::sync::watch;

/// Waits until the value that `sender` holds meets a condition, which it may do already.
pub async fn wait_until<T>(sender: &watch::Sender<T>, is_met: impl FnMut(&T) -> bool) {
    let mut receiver = sender.subscribe();
    // This fails only when the sender has gone, and it cannot go while it is borrowed here.
    receiver.wait_for(is_met).await.or_warn("a watched value has gone");
}

/// Waits for `future` for at most `timeout`, and returns its output if it came in time.
pub async fn wait_at_most<T>(timeout: Duration, future: impl Future<Output = T>) -> Option<T> {
    tokio::time::timeout(timeout, future).await.ok()
}
