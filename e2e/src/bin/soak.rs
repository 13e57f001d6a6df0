//! `soak FAULTS SEED` runs the soak test, and prints its report. `cargo xtask soak` runs this.

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [fault_count, seed] = args.as_slice() else {
        panic!("usage: soak FAULTS SEED");
    };
    let fault_count = fault_count.parse().expect("FAULTS must be a number");
    let seed = seed.parse().expect("SEED must be a number");

    let report = adom_e2e::soak(seed, fault_count);
    println!("{report}");
}
