//! `model HISTORIES SEED` runs the model test of the file verbs. `cargo xtask model` runs this.
//!
//! Each history starts from a random tree of files on each machine. It makes random writes,
//! appends, moves, deletes, syncs and undos through a real relay and daemon, while the people at
//! both ends edit the files directly. Some calls meet a full disk, and some are killed just before
//! a chosen system call. After each call, the trees are compared with a simple reference model.
//!
//! The histories have consecutive seeds from `SEED`, so `model 1 N` replays history N.

#[cfg(target_os = "linux")]
mod simulation;

#[cfg(target_os = "linux")]
fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [history_count, first_seed] = args.as_slice() else {
        panic!("usage: model HISTORIES SEED");
    };
    let history_count: u64 = history_count.parse().expect("HISTORIES must be a number");
    let first_seed: u64 = first_seed.parse().expect("SEED must be a number");

    // In a user and mount namespace of its own, the test can mount small disks without being root.
    simulation::enter_namespace();
    let tally = simulation::run_histories(first_seed..first_seed + history_count);
    println!("{}", tally.to_json());
}

#[cfg(not(target_os = "linux"))]
fn main() {
    panic!("the model test runs on Linux only");
}
