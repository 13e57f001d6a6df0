//! Telling an answer to the prompt from a click or a keystroke that was on its way to something else.

use std::time::{Duration, Instant};

/// Nobody can have read a prompt sooner.
const READING_TIME: Duration = Duration::from_millis(700);
/// Someone who is typing does not pause this long between keys that make no text.
const LULL: Duration = Duration::from_secs(1);

pub struct Arming {
    shown: Instant,
    /// `None` once the keyboard is known to be meant for the prompt.
    last_stray_key: Option<Instant>,
}

impl Arming {
    /// A prompt has just appeared.
    pub fn new(now: Instant) -> Self {
        Self { shown: now, last_stray_key: Some(now) }
    }

    /// How long until its buttons work.
    pub fn wait(&self, now: Instant) -> Duration {
        READING_TIME.saturating_sub(now - self.shown)
    }

    /// The window has just been given the keyboard, or has been typed into.
    pub fn disturb(&mut self, now: Instant) {
        self.last_stray_key = Some(now);
    }

    /// Whether a key that is pressed now counts. The first that does is Tab, after a lull.
    pub fn admits(&mut self, now: Instant, is_tab: bool) -> bool {
        self.last_stray_key = self
            .last_stray_key
            .filter(|last| !is_tab || now - *last < LULL)
            .map(|_| now);
        self.last_stray_key.is_none()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

        #[test]
        fn keys_count_only_from_a_tab_that_follows_a_lull(keys in prop::collection::vec((0..1500u64, any::<bool>()), 0..30)) {
            let mut now = Instant::now();
            let (mut arming, mut is_meant) = (Arming::new(now), false);
            for (gap, is_tab) in keys {
                now += Duration::from_millis(gap);
                is_meant |= is_tab && gap >= 1000;
                prop_assert_eq!(arming.admits(now, is_tab), is_meant);
            }
            arming.disturb(now);
            prop_assert!(!arming.admits(now + LULL / 2, true));
        }
    }
}
