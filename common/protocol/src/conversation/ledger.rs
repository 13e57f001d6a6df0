//! One side's record of a conversation, from which it resumes after the link has dropped.
//!
//! A conversation is the messages that a caller and a desktop exchange during one call. The
//! ledger holds the two kinds that must not be lost: *notes* about the call, and file data.

use std::collections::VecDeque;

use bytes::Bytes;

use super::message::protocol_violation;
use crate::Result;

/// A sender waits once this many of its bytes are unacknowledged.
pub const WINDOW: usize = 4 << 20;

/// A receiver acknowledges each time that it has received this many bytes.
const ACK_INTERVAL: usize = WINDOW / 16;
/// Each message counts as this much longer, so that tiny ones cannot fill memory unnoticed.
const OVERHEAD: usize = 64;

/// Keeps our messages until the peer acknowledges them, and counts the messages that the peer has
/// sent.
///
/// It does no I/O. The code that uses it queues messages, writes what [`Self::next_to_write`]
/// returns, and passes on the counts that the two sides exchange.
#[derive(Debug, Default)]
pub struct Ledger {
    /// Our messages that the peer has not acknowledged, oldest first.
    unacknowledged: VecDeque<Bytes>,
    /// The total [`Self::cost`] of `unacknowledged`.
    unacknowledged_cost: usize,
    /// How many of `unacknowledged` have been written to the present connection.
    written: usize,
    /// How many of our messages the peer has acknowledged in all.
    acknowledged: u64,
    /// How many of the peer's messages we have received in all.
    received: u64,
    /// The total cost of what we have received since we last acknowledged.
    cost_since_ack: usize,
}

impl Ledger {
    /// Returns how much of the [`WINDOW`] a message of `length` bytes takes up.
    pub fn cost(length: usize) -> usize {
        length + OVERHEAD
    }

    /// Says whether another message may be queued without waiting for an acknowledgement.
    pub fn has_room(&self) -> bool {
        self.unacknowledged_cost < WINDOW
    }

    /// Says whether the peer has acknowledged everything that was queued.
    pub fn is_all_acknowledged(&self) -> bool {
        self.unacknowledged.is_empty()
    }

    /// Queues an encoded note or piece of data, and keeps it until it is acknowledged.
    pub fn queue(&mut self, message: Bytes) {
        self.unacknowledged_cost += Self::cost(message.len());
        self.unacknowledged.push_back(message);
    }

    /// Says whether a queued message is still to be written to the present connection.
    pub fn has_unwritten(&self) -> bool {
        self.written < self.unacknowledged.len()
    }

    /// Returns the next message to write, and counts it as written.
    pub fn next_to_write(&mut self) -> Option<Bytes> {
        let message = self.unacknowledged.get(self.written)?.clone();
        self.written += 1;
        Some(message)
    }

    /// Forgets the messages that have arrived, given that the peer has received `total` in all.
    ///
    /// It fails if the peer claims more than was queued, or fewer than it claimed before.
    pub fn acknowledge(&mut self, total: u64) -> Result<()> {
        let total_queued = self.acknowledged + self.unacknowledged.len() as u64;
        if total < self.acknowledged || total > total_queued {
            return Err(protocol_violation("impossible count"));
        }
        let newly_acknowledged = (total - self.acknowledged) as usize;
        for message in self.unacknowledged.drain(..newly_acknowledged) {
            self.unacknowledged_cost -= Self::cost(message.len());
        }
        // After a dropped link, the peer may acknowledge messages that this connection never wrote.
        self.written = self.written.saturating_sub(newly_acknowledged);
        self.acknowledged = total;
        Ok(())
    }

    /// Starts on a new connection, given that the peer has received `total` messages in all. The
    /// later messages will be written again.
    pub fn resume(&mut self, total: u64) -> Result<()> {
        self.acknowledge(total)?;
        self.written = 0;
        Ok(())
    }

    /// Counts a note or piece of data of `length` bytes as received.
    pub fn record_received(&mut self, length: usize) {
        self.received += 1;
        self.cost_since_ack += Self::cost(length);
    }

    /// Says whether enough has been received that the peer should get an acknowledgement.
    pub fn is_ack_due(&self) -> bool {
        self.cost_since_ack >= ACK_INTERVAL
    }

    /// Returns how many messages have been received in all. This side must then send that number to
    /// the peer as an acknowledgement.
    pub fn take_ack(&mut self) -> u64 {
        self.cost_since_ack = 0;
        self.received
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn a_count_that_was_never_sent_is_refused() {
        let mut ledger = Ledger::default();
        ledger.queue(Bytes::new());
        let queued_count = 1;

        assert!(ledger.acknowledge(queued_count + 1).is_err());
        ledger.acknowledge(queued_count).unwrap();
        assert!(ledger.resume(queued_count - 1).is_err());
    }

    #[derive(Clone, Copy, Debug)]
    enum Event {
        Queue,
        Write,
        Deliver,
        Acknowledge,
        Reconnect,
    }

    const EVENTS: &[Event] =
        &[Event::Queue, Event::Write, Event::Deliver, Event::Acknowledge, Event::Reconnect];

    /// Two ledgers with a connection between them.
    #[derive(Default)]
    struct Simulation {
        sender: Ledger,
        receiver: Ledger,
        queued: Vec<Bytes>,
        in_flight: VecDeque<Bytes>,
        delivered: Vec<Bytes>,
    }

    impl Simulation {
        fn apply(&mut self, event: Event) {
            match event {
                Event::Queue => {
                    let message = Bytes::from(self.queued.len().to_string());
                    self.sender.queue(message.clone());
                    self.queued.push(message);
                }
                Event::Write => self.in_flight.extend(self.sender.next_to_write()),
                Event::Deliver => {
                    let Some(message) = self.in_flight.pop_front() else { return };
                    self.receiver.record_received(message.len());
                    self.delivered.push(message);
                }
                Event::Acknowledge => self.sender.acknowledge(self.receiver.take_ack()).unwrap(),
                Event::Reconnect => {
                    self.in_flight.clear();
                    self.sender.resume(self.receiver.take_ack()).unwrap();
                }
            }
        }
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(2),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn dropped_connections_lose_and_repeat_nothing(
            events in prop::collection::vec(prop::sample::select(EVENTS), 0..300),
        ) {
            let mut simulation = Simulation::default();
            for event in &events {
                simulation.apply(*event);
            }

            // Each event queued at most one message, so the rounds below deliver all that are left.
            simulation.apply(Event::Reconnect);
            for _ in 0..events.len() {
                simulation.apply(Event::Write);
                simulation.apply(Event::Deliver);
            }

            prop_assert_eq!(simulation.delivered, simulation.queued);
        }
    }
}
