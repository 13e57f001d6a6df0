use std::time::Duration;

/// Doubling waits between attempts.
#[derive(Debug)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    next: Duration,
}

impl Backoff {
    pub fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, next: first }
    }

    /// Between a desktop's attempts to reach its relay.
    pub fn for_relay() -> Self {
        Self::new(Duration::from_millis(250), Duration::from_secs(30))
    }

    pub fn reset(&mut self) {
        self.next = self.first;
    }

    /// The next wait, shortened at random so that a fleet does not return all at once.
    pub fn wait(&mut self) -> Duration {
        let wait = self.next.mul_f64(0.5 + fastrand::f64() / 2.0);
        self.next = (self.next * 2).min(self.longest);
        wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_the_cap_and_start_over_on_reset() {
        let mut backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(10));
        for _ in 0..2 {
            for ceiling in [2.0, 4.0, 8.0, 10.0, 10.0] {
                assert!((ceiling / 2.0..=ceiling).contains(&backoff.wait().as_secs_f64()));
            }
            backoff.reset();
        }
    }
}
