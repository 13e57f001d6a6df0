//! Timing whole processes, and comparing two pieces of work fairly.
//!
//! A *peer* is another tool that does the same job as the product.

use std::process::Command;
use std::time::{Duration, Instant};

/// The median times of the product and of a peer, for the same work.
pub struct Comparison {
    pub ours: Duration,
    pub theirs: Duration,
}

/// Runs a command, asserts that it succeeds, and returns how long it took.
pub fn time_command(command: &mut Command) -> Duration {
    let started = Instant::now();
    let output = command.output().unwrap();
    let elapsed = started.elapsed();

    assert!(output.status.success(), "{command:?}: {output:?}");
    elapsed
}

/// Times the product and a peer in turn. Each closure does the work once and returns its time.
pub fn compare(
    rounds: usize,
    time_ours: impl FnMut() -> Duration,
    time_theirs: impl FnMut() -> Duration,
) -> Comparison {
    let (ours, theirs) = alternating_medians(rounds, time_ours, time_theirs);
    Comparison { ours, theirs }
}

/// Returns the median times of two pieces of work.
///
/// The two take turns, so that changes in the machine's load fall on both.
pub fn alternating_medians(
    rounds: usize,
    mut time_first: impl FnMut() -> Duration,
    mut time_second: impl FnMut() -> Duration,
) -> (Duration, Duration) {
    // This round warms up, so its times are discarded.
    time_first();
    time_second();

    let mut first_times = Vec::new();
    let mut second_times = Vec::new();
    for _ in 0..rounds {
        first_times.push(time_first());
        second_times.push(time_second());
    }
    (median(first_times), median(second_times))
}

/// Returns the middle one of an odd number of times.
pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Returns the word that a table uses for whether a target is met.
pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}
