//! Telling the caller, on standard error, that a call is waiting for the owner's approval.

use std::time::{Duration, Instant};

use crate::output::print_hint;

/// A reminder can only be printed when a message arrives, and an idle desktop sends one every 5
/// seconds. This is just under 15 seconds, so every third message brings a reminder.
const REMINDER_INTERVAL: Duration = Duration::from_millis(14_500);

pub struct ApprovalReminder {
    waiting_since: Instant,
    last_printed: Instant,
}

impl ApprovalReminder {
    /// Says that the owner of `desktop` has been asked.
    pub fn start(desktop: &str, prompt_id: &str) -> Self {
        print_hint(&format!("Waiting for the owner of {desktop} to approve (prompt {prompt_id})."));
        let now = Instant::now();
        Self { waiting_since: now, last_printed: now }
    }

    /// Says that the owner has still not answered, unless that was said a short while ago.
    pub fn print_if_due(&mut self) {
        if self.last_printed.elapsed() < REMINDER_INTERVAL {
            return;
        }
        let seconds = self.waiting_since.elapsed().as_secs();
        print_hint(&format!("Still waiting for approval after {seconds} s."));
        self.last_printed = Instant::now();
    }
}
