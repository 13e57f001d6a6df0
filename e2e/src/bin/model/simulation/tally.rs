//! Counts of each kind of step and outcome, which show that a run tested what it claims to.
//!
//! A *history* is one seeded, random sequence of edits and calls.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::{Value, json};

/// How often each event has happened, over all histories.
#[derive(Default)]
pub struct Tally {
    counts: Mutex<BTreeMap<&'static str, u64>>,
}

impl Tally {
    /// Adds one to the count of an event.
    pub fn count(&self, event: &'static str) {
        let mut counts = self.counts.lock().unwrap();
        *counts.entry(event).or_default() += 1;
    }

    /// Returns the counts as an object that is keyed by event.
    pub fn to_json(&self) -> Value {
        let counts = self.counts.lock().unwrap();
        json!(*counts)
    }
}
