//! How long an application may take to answer, and a way to stop waiting for it.

use std::pin::pin;
use std::time::Duration;

use async_io::Timer;
use futures_util::future::{Either, select};

/// How long an application may stay silent before it counts as hung.
pub const REPLY_TIMEOUT: Duration = Duration::from_secs(2);
/// How long one silent application may hold up a question that concerns all of them.
pub const SHORT_REPLY_TIMEOUT: Duration = Duration::from_millis(500);

/// Awaits `work`, or returns `None` if it takes longer than `timeout`.
pub async fn within<T>(timeout: Duration, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), Timer::after(timeout)).await {
        Either::Left((outcome, _timer)) => Some(outcome),
        Either::Right(_timed_out) => None,
    }
}
