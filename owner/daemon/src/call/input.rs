//! The one queue for the mouse and keyboard, so that agents' input is never mixed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, OwnedMutexGuard};

#[derive(Default)]
pub struct InputQueue {
    /// When the last turn ended.
    turn: Arc<Mutex<Option<Instant>>>,
    held_until: parking_lot::Mutex<Option<Instant>>,
}

pub struct Turn(OwnedMutexGuard<Option<Instant>>);

impl InputQueue {
    pub async fn take_turn(&self) -> Turn {
        loop {
            let turn = self.turn.clone().lock_owned().await;
            let Some(until) = self.held_until.lock().filter(|until| *until > Instant::now()) else {
                return Turn(turn);
            };
            drop(turn);
            tokio::time::sleep_until(until.into()).await;
        }
    }

    /// No new turn begins for this long.
    pub fn hold(&self, length: Duration) {
        *self.held_until.lock() = Some(Instant::now() + length);
    }

    pub fn used_since(&self, moment: Instant) -> bool {
        self.turn
            .try_lock()
            .map_or(true, |ended| ended.is_some_and(|ended| ended >= moment))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *self.0 = Some(Instant::now());
    }
}
