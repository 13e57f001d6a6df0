//! Limiting how often the GUI's background tasks react to changes.

use std::time::{Duration, Instant};

use crate::support::signals::ChangeListener;

/// The changes that come within this time are handled together.
const MIN_INTERVAL: Duration = Duration::from_millis(50);

/// Waits a moment, and then for the next change or until `deadline`, whichever comes first.
pub async fn next_change(changes: &mut ChangeListener, deadline: Option<Instant>) {
    tokio::time::sleep(MIN_INTERVAL).await;
    let Some(deadline) = deadline else { return changes.changed().await };
    tokio::select! {
        () = changes.changed() => {}
        () = tokio::time::sleep_until(deadline.into()) => {}
    }
}
