//! The one queue for the mouse and keyboard, so that two agents' input is never mixed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, OwnedMutexGuard};

/// Hands out turns at the mouse and keyboard, one at a time and in order of arrival.
#[derive(Default)]
pub struct InputQueue {
    /// When the last turn ended. Whoever holds this lock has the turn.
    last_turn_ended: Arc<Mutex<Option<Instant>>>,
    /// No new turn begins before this time.
    suspended_until: parking_lot::Mutex<Option<Instant>>,
}

/// The sole right to send input, which ends when this is dropped.
pub struct InputTurn {
    /// The queue's lock, in which this turn leaves the time of its end.
    ended: OwnedMutexGuard<Option<Instant>>,
}

impl InputQueue {
    /// Waits for the earlier turns, and for the end of any suspension.
    pub async fn take_turn(&self) -> InputTurn {
        loop {
            let guard = self.last_turn_ended.clone().lock_owned().await;
            let suspended_until = *self.suspended_until.lock();
            match suspended_until {
                Some(end) if end > Instant::now() => {
                    // The lock is released for the sleep, because `was_used_since` treats a held
                    // lock as an agent's turn.
                    drop(guard);
                    tokio::time::sleep_until(end.into()).await;
                }
                _ => return InputTurn { ended: guard },
            }
        }
    }

    /// Lets no new turn begin for `duration`, so that the owner can use the daemon's windows with
    /// no agent's input in between.
    pub fn suspend(&self, duration: Duration) {
        *self.suspended_until.lock() = Some(Instant::now() + duration);
    }

    /// Says whether an agent has had a turn at any time since `moment`.
    pub fn was_used_since(&self, moment: Instant) -> bool {
        match self.last_turn_ended.try_lock() {
            Ok(ended) => ended.is_some_and(|ended| ended >= moment),
            // An agent has the turn right now.
            Err(_) => true,
        }
    }
}

impl Drop for InputTurn {
    fn drop(&mut self) {
        *self.ended = Some(Instant::now());
    }
}
