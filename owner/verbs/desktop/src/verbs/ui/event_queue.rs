//! The bounded queue in which a watch keeps its events until they are read.
//!
//! A *watch* records the changes that applications announce, for one agent.

use std::collections::VecDeque;
use std::time::Duration;

use adom_accessibility::Event;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::timeout;

const MAX_QUEUED_EVENTS: usize = 500;
const MAX_EVENTS_PER_BATCH: usize = 50;

/// A queue that holds each event at most once, and drops its oldest event when it is full.
#[derive(Default)]
pub struct EventQueue {
    contents: Mutex<Contents>,
    event_arrived: Notify,
    reader_arrived: Notify,
}

#[derive(Default)]
struct Contents {
    events: VecDeque<Event>,
    /// How many events have been dropped since the last batch was taken.
    dropped: usize,
}

/// The oldest events of a queue.
pub struct Batch {
    /// The events, oldest first.
    pub events: Vec<Event>,
    /// Whether the queue still holds newer events.
    pub has_more: bool,
    /// How many older events the queue had no room for.
    pub dropped: usize,
}

impl EventQueue {
    /// Adds an event, unless an equal one is waiting.
    pub fn push(&self, event: Event) {
        let mut contents = self.contents.lock();
        if contents.events.contains(&event) {
            return;
        }
        if contents.events.len() >= MAX_QUEUED_EVENTS {
            contents.events.pop_front();
            contents.dropped += 1;
        }
        contents.events.push_back(event);
        self.event_arrived.notify_one();
    }

    /// Waits until the queue has an event, or until `max_wait` has passed.
    ///
    /// This counts as a read for [`Self::wait_until_idle`].
    pub async fn wait_for_event(&self, max_wait: Duration) {
        self.reader_arrived.notify_one();
        let first_event = async {
            while self.is_empty() {
                self.event_arrived.notified().await;
            }
        };
        tokio::select! {
            () = first_event => {}
            () = tokio::time::sleep(max_wait) => {}
        }
    }

    /// Returns once nobody has started to read the queue for `idle_time`.
    pub async fn wait_until_idle(&self, idle_time: Duration) {
        loop {
            let next_read = timeout(idle_time, self.reader_arrived.notified()).await;
            let has_timed_out = next_read.is_err();
            if has_timed_out {
                return;
            }
        }
    }

    /// Removes and returns as many of the oldest events as fit in one reply.
    pub fn take_batch(&self) -> Batch {
        let mut contents = self.contents.lock();
        let count = contents.events.len().min(MAX_EVENTS_PER_BATCH);
        let events = contents.events.drain(..count).collect();
        let dropped = std::mem::take(&mut contents.dropped);
        Batch { events, has_more: !contents.events.is_empty(), dropped }
    }

    fn is_empty(&self) -> bool {
        self.contents.lock().events.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use adom_accessibility::{EventKind, NodeId};

    use super::*;

    fn change_of_control(number: usize) -> Event {
        Event { kind: EventKind::Value, source: NodeId(number.to_string()), pid: None }
    }

    #[test]
    fn a_full_queue_drops_its_oldest_events_and_counts_them_once() {
        let queue = EventQueue::default();
        let excess = 3;
        for number in 0..MAX_QUEUED_EVENTS + excess {
            // The second push is a repeat, which must take no room.
            queue.push(change_of_control(number));
            queue.push(change_of_control(number));
        }

        let batch = queue.take_batch();
        assert_eq!(batch.dropped, excess);
        assert_eq!(batch.events[0], change_of_control(excess));
        assert_eq!(batch.events.len(), MAX_EVENTS_PER_BATCH);
        assert!(batch.has_more);
        assert_eq!(queue.take_batch().dropped, 0);
    }
}
