//! Distinguishing a real answer to the prompt from a click or a keystroke that was meant for
//! something else.
//!
//! A prompt can appear while the owner is typing or about to click. So its buttons are disabled for
//! a moment, and it ignores the keyboard until the owner pauses and then presses Tab.

use std::time::{Duration, Instant};

use eframe::egui::Key;

/// Nobody can have read a prompt sooner than this.
const READING_TIME: Duration = Duration::from_millis(700);
/// Someone who is typing does not pause this long before a Tab.
const TYPING_PAUSE: Duration = Duration::from_secs(1);

pub struct InputGuard {
    shown_at: Instant,
    keyboard: Keyboard,
}

enum Keyboard {
    /// The owner may still be typing for another window. A pause is measured from `last_key_at`.
    Ignored { last_key_at: Instant },
    /// The owner has shown that their keys are meant for the prompt.
    Accepted,
}

impl InputGuard {
    /// Starts to guard a prompt that has just appeared.
    pub fn new(now: Instant) -> Self {
        Self { shown_at: now, keyboard: Keyboard::Ignored { last_key_at: now } }
    }

    /// Returns how long it is until the prompt's buttons work.
    pub fn time_until_enabled(&self, now: Instant) -> Duration {
        READING_TIME.saturating_sub(now - self.shown_at)
    }

    /// Goes back to ignoring keys, because the window has just got the focus or been typed into.
    pub fn ignore_keys(&mut self, now: Instant) {
        self.keyboard = Keyboard::Ignored { last_key_at: now };
    }

    /// Notes a key press, and says whether the prompt should get it.
    pub fn admit_key(&mut self, now: Instant, key: Key) -> bool {
        let Keyboard::Ignored { last_key_at } = self.keyboard else { return true };
        let is_deliberate = key == Key::Tab && now - last_key_at >= TYPING_PAUSE;
        if is_deliberate {
            self.keyboard = Keyboard::Accepted;
        } else {
            self.ignore_keys(now);
        }
        is_deliberate
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(2),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn keys_count_only_from_a_tab_that_follows_a_pause(
            presses in prop::collection::vec((0..1500u64, any::<bool>()), 0..30),
        ) {
            let mut now = Instant::now();
            let mut guard = InputGuard::new(now);
            let mut should_count = false;
            for (pause_ms, is_tab) in presses {
                now += Duration::from_millis(pause_ms);
                if is_tab && Duration::from_millis(pause_ms) >= TYPING_PAUSE {
                    should_count = true;
                }
                let key = if is_tab { Key::Tab } else { Key::Enter };
                prop_assert_eq!(guard.admit_key(now, key), should_count);
            }

            // After `ignore_keys`, a Tab needs a whole new pause.
            guard.ignore_keys(now);
            prop_assert!(!guard.admit_key(now + TYPING_PAUSE / 2, Key::Tab));
        }
    }
}
