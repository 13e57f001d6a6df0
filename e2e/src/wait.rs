//! Waiting for a condition, which tests do in place of sleeping.

use std::time::{Duration, Instant};

/// How long a test waits before it fails. This allows for a busy machine, so a passing test needs
/// far less.
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(90);

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(5);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Calls `probe` until it returns a value, and returns that value.
///
/// On a timeout it panics with "gave up waiting for `description`".
#[track_caller]
pub fn wait_for<T>(description: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(started.elapsed() < WAIT_TIMEOUT, "gave up waiting for {description}");

        // Polling slows down, so that a short wait ends promptly and a long one costs little.
        let interval = started.elapsed() / 10;
        std::thread::sleep(interval.clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL));
    }
}

/// Calls `condition` until it returns true. It times out as [`wait_for`] does.
#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    wait_for(description, || if condition() { Some(()) } else { None });
}
