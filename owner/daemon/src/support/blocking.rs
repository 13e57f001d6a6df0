//! Running blocking work on threads of its own, because the runtime's few worker threads also serve
//! the links.

use adom_protocol::{Error, Result};

/// Runs `work` on a thread where it may block, and waits for its result.
///
/// Once started, the work goes on to its end even if this future is dropped.
pub async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}

/// Panics, in a debug build, if the current thread is running async code.
#[track_caller]
pub fn debug_assert_may_block() {
    if cfg!(debug_assertions) {
        // Tokio has no query for this, but its blocking lock makes exactly this check.
        let probe = tokio::sync::Mutex::new(());
        drop(probe.blocking_lock());
    }
}
