//! Waiting for effects. macOS gives no receipt for an event, and announces no change to a window.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::Result;

/// Events that come faster than this are merged or dropped.
pub const EVENT_GAP: Duration = Duration::from_millis(4);
/// The time that an application gets to act on an event.
pub const DELIVERY_TIME: Duration = Duration::from_millis(30);

const MIN_POLL_INTERVAL: Duration = Duration::from_micros(250);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Checks `condition` ever less often, and says whether it came true within `timeout`.
pub fn poll_until(timeout: Duration, mut condition: impl FnMut() -> Result<bool>) -> Result<bool> {
    let started = Instant::now();
    loop {
        let is_true = condition()?;
        if is_true {
            return Ok(true);
        }
        let elapsed = started.elapsed();
        if elapsed >= timeout {
            return Ok(false);
        }
        // Pausing for a quarter of the time so far means that a quick effect is noticed soon, and
        // that a slow effect costs few checks.
        sleep((elapsed / 4).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL));
    }
}
