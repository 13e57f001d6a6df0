//! Holds bulk data in flight near the path's bandwidth-delay product.
//!
//! TCP would fill every buffer on the way, and each call would then queue behind seconds of file data.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use crate::frame::MAX_PAYLOAD;

const SMALLEST_WINDOW: u64 = 32 << 10;
const FIRST_WINDOW: u64 = 256 << 10;
const LARGEST_WINDOW: u64 = 16 << 20;
/// The queueing that is accepted, on top of a quarter of the round trip, to keep the path full.
const QUEUE_ALLOWED: Duration = Duration::from_millis(30);

#[derive(Debug)]
struct Sample {
    sent_through: u64,
    delivered_before: u64,
    at: Instant,
}

#[derive(Debug)]
pub struct Pacer {
    window: u64,
    sent: u64,
    delivered: u64,
    samples: VecDeque<Sample>,
    quickest: Duration,
}

impl Pacer {
    pub fn new() -> Self {
        Self {
            window: FIRST_WINDOW,
            sent: 0,
            delivered: 0,
            samples: VecDeque::new(),
            quickest: Duration::MAX,
        }
    }

    pub fn has_room(&self) -> bool {
        self.sent - self.delivered < self.window
    }

    /// Smaller on a slow path, where one full frame would be a long wait for a call behind it.
    pub fn frame_size(&self) -> usize {
        MAX_PAYLOAD.min(self.window as usize / 4)
    }

    pub fn sending(&mut self, bytes: usize, now: Instant) {
        self.sent += bytes as u64;
        self.samples.push_back(Sample {
            sent_through: self.sent,
            delivered_before: self.delivered,
            at: now,
        });
    }

    pub fn delivered(&mut self, total: u64, now: Instant) {
        self.delivered = total.clamp(self.delivered, self.sent);
        let arrived = self
            .samples
            .partition_point(|sample| sample.sent_through <= self.delivered);
        let Some(sample) = self.samples.drain(..arrived).next_back() else { return };

        let round_trip = now.duration_since(sample.at).max(Duration::from_micros(1));
        // At the smallest window nothing queues, so a long round trip there means that the path has changed.
        self.quickest = if self.window == SMALLEST_WINDOW {
            round_trip
        } else {
            self.quickest.min(round_trip)
        };
        let goal = self.quickest + self.quickest / 4 + QUEUE_ALLOWED;
        let rate = (self.delivered - sample.delivered_before) as f64 / round_trip.as_secs_f64();
        let fitting = (rate * goal.as_secs_f64()) as u64;
        // A sender with little to send measures a low rate. Only real queueing shrinks the window.
        let window = if round_trip <= goal {
            self.window.max(fitting)
        } else {
            fitting
        };
        self.window = window.clamp(SMALLEST_WINDOW, LARGEST_WINDOW);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Sends flat out through a bottleneck with an endless buffer. Gives the share of the bandwidth used and the
    /// longest queue, both over the second half.
    fn simulate(
        pacer: &mut Pacer,
        start: Instant,
        bytes_per_second: f64,
        round_trip: Duration,
    ) -> (f64, Duration) {
        let half = Duration::from_secs(15);
        let (mut now, mut free_at, mut acks) = (start, start, VecDeque::new());
        let (mut carried, mut longest_queue) = (0, Duration::ZERO);
        while now < start + 2 * half {
            while pacer.has_room() {
                let size = pacer.frame_size();
                pacer.sending(size, now);
                free_at =
                    free_at.max(now) + Duration::from_secs_f64(size as f64 / bytes_per_second);
                acks.push_back((free_at + round_trip, pacer.sent));
                if now > start + half {
                    carried += size;
                    longest_queue = longest_queue.max(free_at - now);
                }
            }
            let (at, total) = acks.pop_front().unwrap();
            now = at;
            pacer.delivered(total, now);
        }
        acks.into_iter().for_each(|(at, total)| pacer.delivered(total, at));
        (carried as f64 / half.as_secs_f64() / bytes_per_second, longest_queue)
    }

    #[test]
    fn it_recovers_when_the_path_grows_longer() {
        let (mut pacer, start) = (Pacer::new(), Instant::now());
        simulate(&mut pacer, start, 2.5e6, Duration::from_millis(5));
        let (used, _) = simulate(
            &mut pacer,
            start + Duration::from_secs(60),
            2.5e6,
            Duration::from_millis(200),
        );
        assert!(used > 0.9, "{used}");
    }

    proptest! {
        #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

        #[test]
        fn it_fills_the_path_and_keeps_the_queue_short(megabits in 5.0..200.0f64, round_trip_ms in 1..200u64) {
            let round_trip = Duration::from_millis(round_trip_ms);
            let (used, queue) = simulate(&mut Pacer::new(), Instant::now(), megabits * 125e3, round_trip);
            prop_assert!(used > 0.95, "used {used}");
            prop_assert!(queue < Duration::from_millis(250), "queue {queue:?}");
        }
    }
}
