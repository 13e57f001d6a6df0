//! Exponential backoff between retries.

use std::time::Duration;

/// A series of delays, each twice the one before, up to a maximum.
#[derive(Debug)]
pub struct Backoff {
    first_delay: Duration,
    max_delay: Duration,
    next_delay: Duration,
}

impl Backoff {
    /// Makes a series that starts at `first_delay` and stops growing at `max_delay`.
    pub fn new(first_delay: Duration, max_delay: Duration) -> Self {
        Self { first_delay, max_delay, next_delay: first_delay }
    }

    /// Makes the series that a desktop uses between its attempts to reach a relay.
    pub fn for_relay() -> Self {
        Self::new(Duration::from_millis(250), Duration::from_secs(30))
    }

    /// Starts the series again from its first delay.
    pub fn reset(&mut self) {
        self.next_delay = self.first_delay;
    }

    /// Returns how long to wait before the next attempt.
    ///
    /// The delay is shortened by up to half, at random, so that many clients that lost their
    /// server together do not all retry together.
    pub fn next_delay(&mut self) -> Duration {
        let share_to_wait = 0.5 + fastrand::f64() / 2.0;
        let delay = self.next_delay.mul_f64(share_to_wait);
        self.next_delay = (self.next_delay * 2).min(self.max_delay);
        delay
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_up_to_the_maximum_and_start_over_on_reset() {
        let mut backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(10));

        for _round in 0..2 {
            for full_seconds in [2.0, 4.0, 8.0, 10.0, 10.0] {
                let seconds = backoff.next_delay().as_secs_f64();
                assert!(seconds >= full_seconds / 2.0);
                assert!(seconds <= full_seconds);
            }
            backoff.reset();
        }
    }
}
