//! `model HISTORIES SEED`: the model test of the file verbs.
//!
//! Each history starts from a random tree on each machine, and makes random writes, appends, moves, deletes, syncs and
//! undos through a real relay and daemon, while the people at both ends edit the files directly. Some calls meet a full
//! disk, and some are killed just before a chosen system call. After each, the trees are compared with a plain reference.

#[cfg(target_os = "linux")]
mod history;
#[cfg(target_os = "linux")]
mod machines;
#[cfg(target_os = "linux")]
mod reference;
#[cfg(target_os = "linux")]
mod tree;

#[cfg(not(target_os = "linux"))]
fn main() {
    panic!("the model test runs on Linux only");
}

#[cfg(target_os = "linux")]
fn main() {
    use std::os::unix::process::CommandExt;
    use std::sync::atomic::{AtomicU64, Ordering};

    /// The machines are made afresh this often, so that the journal and the history fit their small disk.
    const HISTORIES_PER_START: u64 = 40;
    const WORKERS: usize = 3;
    const IN_NAMESPACE: &str = "ADOM_MODEL_IN_NAMESPACE";

    // In a namespace of its own it may mount small disks and trace the daemon, whoever runs it.
    if std::env::var_os(IN_NAMESPACE).is_none() {
        let mut again = std::process::Command::new("unshare");
        again.args(["--mount", "--map-root-user", "sh", "-c", r#"umask 022 && exec "$@""#, "sh"]);
        again
            .arg(std::env::current_exe().unwrap())
            .args(std::env::args().skip(1))
            .env(IN_NAMESPACE, "1");
        panic!("cannot run unshare: {}", again.exec());
    }
    let number = |place| {
        std::env::args()
            .nth(place)
            .and_then(|word| word.parse::<u64>().ok())
            .unwrap()
    };
    let first_seed = number(2);
    let end = first_seed + number(1);

    let next_seed = AtomicU64::new(first_seed);
    let tally = history::Tally::default();
    let work = || {
        loop {
            let start = next_seed.fetch_add(HISTORIES_PER_START, Ordering::SeqCst);
            if start >= end {
                return;
            }
            let mut machines = machines::Machines::start();
            for seed in start..end.min(start + HISTORIES_PER_START) {
                history::play(&mut machines, seed, &tally);
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(work);
        }
    });
    println!("{}", tally.to_json());
}
