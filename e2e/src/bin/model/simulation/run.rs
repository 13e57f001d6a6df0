//! Running many histories, in a private namespace and on several threads.
//!
//! A *history* is one seeded, random sequence of edits and calls.

use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use super::machines::Machines;
use super::steps::play_history;
use super::tally::Tally;

const WORKER_COUNT: usize = 3;
/// The machines are replaced this often, so that the daemon's records fit on their small disk.
const HISTORIES_PER_BATCH: u64 = 40;
/// The environment variable that tells the program that it is already in its namespace.
const IN_NAMESPACE_VARIABLE: &str = "ADOM_MODEL_IN_NAMESPACE";

/// Restarts this program as root of a new user and mount namespace, unless it is already in one.
///
/// There it may mount small disks and trace the daemon, even if an ordinary user runs it.
pub fn enter_namespace() {
    if std::env::var_os(IN_NAMESPACE_VARIABLE).is_some() {
        return;
    }
    let this_program = std::env::current_exe().unwrap();
    let error = Command::new("unshare")
        .args(["--mount", "--map-root-user"])
        // The reference model expects the modes that this umask gives. The last `sh` only fills
        // `$0`, so that `$@` is this program and its arguments.
        .args(["sh", "-c", r#"umask 022 && exec "$@""#, "sh"])
        .arg(this_program)
        .args(std::env::args().skip(1))
        .env(IN_NAMESPACE_VARIABLE, "1")
        .exec();
    panic!("cannot run unshare: {error}");
}

/// Plays one history for each seed, and returns the counts of what they did.
pub fn run_histories(seeds: Range<u64>) -> Tally {
    let next_seed = AtomicU64::new(seeds.start);
    let tally = Tally::default();
    std::thread::scope(|scope| {
        for _ in 0..WORKER_COUNT {
            scope.spawn(|| run_worker(&next_seed, seeds.end, &tally));
        }
    });
    tally
}

/// Takes batches of seeds below `end_seed` until none is left, and plays each on fresh machines.
fn run_worker(next_seed: &AtomicU64, end_seed: u64, tally: &Tally) {
    loop {
        let batch_start = next_seed.fetch_add(HISTORIES_PER_BATCH, Ordering::SeqCst);
        if batch_start >= end_seed {
            return;
        }
        let batch_end = end_seed.min(batch_start + HISTORIES_PER_BATCH);

        let mut machines = Machines::start();
        for seed in batch_start..batch_end {
            play_history(&mut machines, seed, tally);
        }
    }
}
