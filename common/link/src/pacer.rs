//! Limits a link's bulk data in flight to about the path's bandwidth-delay product.
//!
//! Left alone, TCP fills every buffer on the way, and each call then queues behind seconds of file
//! data. The *window* is the number of bytes that may be in flight. The pacer measures the path
//! from the peer's delivery reports, and keeps the window just large enough to fill that path.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use crate::frame::MAX_PAYLOAD_BYTES;

const MIN_WINDOW_BYTES: u64 = 32 << 10;
const INITIAL_WINDOW_BYTES: u64 = 256 << 10;
const MAX_WINDOW_BYTES: u64 = 16 << 20;
/// Frames are kept small enough for the window to hold this many.
const MIN_FRAMES_PER_WINDOW: usize = 4;
/// How long data may wait in queues on even the shortest path. Some queueing keeps the path full.
const MIN_ALLOWED_QUEUE_DELAY: Duration = Duration::from_millis(30);
/// A shorter round trip counts as this, so that a rate can always be calculated.
const CLOCK_RESOLUTION: Duration = Duration::from_micros(1);

/// The state of the link at the moment when one frame was sent.
#[derive(Debug)]
struct SentFrame {
    /// The total of the bytes sent, including this frame.
    total_sent: u64,
    /// The total of the bytes that the peer had reported by then.
    total_delivered: u64,
    sent_at: Instant,
}

/// The congestion window of one direction of a link.
#[derive(Debug)]
pub struct Pacer {
    window_bytes: u64,
    total_sent: u64,
    total_delivered: u64,
    /// The frames that the peer has not reported yet, oldest first.
    in_flight: VecDeque<SentFrame>,
    /// The estimate of the round trip when nothing is queued on the path.
    base_round_trip: Duration,
}

impl Pacer {
    pub fn new() -> Self {
        Self {
            window_bytes: INITIAL_WINDOW_BYTES,
            total_sent: 0,
            total_delivered: 0,
            in_flight: VecDeque::new(),
            base_round_trip: Duration::MAX,
        }
    }

    /// Says whether another frame may be sent now.
    pub fn has_room(&self) -> bool {
        self.total_sent - self.total_delivered < self.window_bytes
    }

    /// Returns the largest payload to put in one frame.
    ///
    /// It is smaller on a slow path, where a call would wait a long time behind one full frame.
    pub fn max_payload_bytes(&self) -> usize {
        MAX_PAYLOAD_BYTES.min(self.window_bytes as usize / MIN_FRAMES_PER_WINDOW)
    }

    /// Records that a frame with a payload of `bytes` is being sent.
    pub fn record_sent(&mut self, bytes: usize, now: Instant) {
        self.total_sent += bytes as u64;
        self.in_flight.push_back(SentFrame {
            total_sent: self.total_sent,
            total_delivered: self.total_delivered,
            sent_at: now,
        });
    }

    /// Records the peer's report that `total` bytes have arrived, and resizes the window.
    pub fn record_delivered(&mut self, total: u64, now: Instant) {
        self.total_delivered = total.clamp(self.total_delivered, self.total_sent);
        let arrived_count = self
            .in_flight
            .partition_point(|frame| frame.total_sent <= self.total_delivered);
        let newest_arrived = self.in_flight.drain(..arrived_count).next_back();
        let Some(frame) = newest_arrived else { return };

        let round_trip = now.duration_since(frame.sent_at).max(CLOCK_RESOLUTION);
        let delivered_meanwhile = self.total_delivered - frame.total_delivered;
        let bytes_per_second = delivered_meanwhile as f64 / round_trip.as_secs_f64();
        self.update_base_round_trip(round_trip);
        self.resize_window(round_trip, bytes_per_second);
    }

    fn update_base_round_trip(&mut self, round_trip: Duration) {
        // At the smallest window nothing waits in a queue. So a longer round trip at that size
        // means that the network path has changed.
        let is_smallest_window = self.window_bytes == MIN_WINDOW_BYTES;
        if is_smallest_window || round_trip < self.base_round_trip {
            self.base_round_trip = round_trip;
        }
    }

    fn resize_window(&mut self, round_trip: Duration, bytes_per_second: f64) {
        let allowed_queue_delay = MIN_ALLOWED_QUEUE_DELAY + self.base_round_trip / 4;
        let target_round_trip = self.base_round_trip + allowed_queue_delay;
        let target_window = (bytes_per_second * target_round_trip.as_secs_f64()) as u64;

        // The window shrinks only when data is queueing. A low rate alone is no reason to shrink
        // it, because the sender may just have had little to send.
        let is_queueing = round_trip > target_round_trip;
        let window = if is_queueing {
            target_window
        } else {
            self.window_bytes.max(target_window)
        };
        self.window_bytes = window.clamp(MIN_WINDOW_BYTES, MAX_WINDOW_BYTES);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const WARM_UP: Duration = Duration::from_secs(15);
    const MEASURED_TIME: Duration = Duration::from_secs(15);
    const BYTES_PER_MEGABIT: f64 = 125_000.0;

    /// A network path whose bottleneck has an endless buffer.
    struct Path {
        bytes_per_second: f64,
        round_trip: Duration,
    }

    struct Measurement {
        /// The share of the path's bandwidth that was used.
        utilization: f64,
        max_queue_delay: Duration,
    }

    /// Sends as fast as the pacer allows, and measures the path once the warm-up is over.
    fn simulate(pacer: &mut Pacer, start: Instant, path: &Path) -> Measurement {
        let measure_from = start + WARM_UP;
        let mut now = start;
        let mut bottleneck_free_at = start;
        let mut pending_reports = VecDeque::new();
        let mut measured_bytes = 0;
        let mut max_queue_delay = Duration::ZERO;

        while now < measure_from + MEASURED_TIME {
            while pacer.has_room() {
                let bytes = pacer.max_payload_bytes();
                pacer.record_sent(bytes, now);
                let time_to_send = Duration::from_secs_f64(bytes as f64 / path.bytes_per_second);
                bottleneck_free_at = bottleneck_free_at.max(now) + time_to_send;
                let reported_at = bottleneck_free_at + path.round_trip;
                pending_reports.push_back((reported_at, pacer.total_sent));
                if now > measure_from {
                    measured_bytes += bytes;
                    max_queue_delay = max_queue_delay.max(bottleneck_free_at - now);
                }
            }
            let (reported_at, total) = pending_reports.pop_front().unwrap();
            now = reported_at;
            pacer.record_delivered(total, now);
        }
        // This leaves nothing in flight, so that the pacer can be used on another path.
        for (reported_at, total) in pending_reports {
            pacer.record_delivered(total, reported_at);
        }

        let capacity_bytes = path.bytes_per_second * MEASURED_TIME.as_secs_f64();
        Measurement { utilization: measured_bytes as f64 / capacity_bytes, max_queue_delay }
    }

    fn repeatable_config() -> Config {
        Config {
            cases: 40,
            rng_seed: RngSeed::Fixed(4),
            failure_persistence: None,
            ..Config::default()
        }
    }

    #[test]
    fn the_pacer_recovers_when_the_path_grows_longer() {
        let short_path = Path { bytes_per_second: 2.5e6, round_trip: Duration::from_millis(5) };
        let long_path = Path { round_trip: Duration::from_millis(200), ..short_path };
        let mut pacer = Pacer::new();
        let start = Instant::now();

        simulate(&mut pacer, start, &short_path);
        // The first simulation takes about 30 seconds, so this one starts well after it.
        let measured = simulate(&mut pacer, start + Duration::from_secs(60), &long_path);

        assert!(measured.utilization > 0.9, "{}", measured.utilization);
    }

    proptest! {
        #![proptest_config(repeatable_config())]

        #[test]
        fn the_pacer_fills_the_path_and_keeps_the_queue_short(
            megabits_per_second in 5.0..200.0f64,
            round_trip_ms in 1..200u64,
        ) {
            let path = Path {
                bytes_per_second: megabits_per_second * BYTES_PER_MEGABIT,
                round_trip: Duration::from_millis(round_trip_ms),
            };

            let Measurement { utilization, max_queue_delay } =
                simulate(&mut Pacer::new(), Instant::now(), &path);

            prop_assert!(utilization > 0.95, "used {utilization}");
            prop_assert!(max_queue_delay < Duration::from_millis(250), "{max_queue_delay:?}");
        }
    }
}
