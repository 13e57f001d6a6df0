//! The table that times the product beside the best-known tool for each job.
//!
//! That tool is called the *peer*.

use crate::testbed::Testbed;
use crate::timing::{Comparison, verdict};
use crate::transfers::Direction;
use crate::{browser, calls, transfers, tunnels};

/// One row of the table.
struct Benchmark {
    name: &'static str,
    /// The tool that the product is compared with.
    peer: &'static str,
    /// The highest ratio of the product's time to the peer's that meets the target.
    max_ratio: f64,
    measure: fn(&Testbed) -> Comparison,
}

const SHELL_COMMAND_ROUNDS: usize = 301;

/// The product checks every file's hash, so the peer has to do the same.
const CHECKED_SCP: &str = "scp, and openssl dgst at both ends";

const BENCHMARKS: &[Benchmark] = &[
    Benchmark {
        name: "shell_execute of true",
        peer: "ssh with a ControlMaster",
        max_ratio: 0.6,
        measure: |testbed| calls::compare_shell_command(testbed, SHELL_COMMAND_ROUNDS),
    },
    Benchmark {
        name: "the same, confined to a folder of 5,000 files",
        peer: "ssh with a ControlMaster",
        max_ratio: 3.0,
        measure: |testbed| calls::compare_confined_command(testbed, SHELL_COMMAND_ROUNDS),
    },
    Benchmark {
        name: "pull 1 GiB",
        peer: CHECKED_SCP,
        max_ratio: 0.9,
        measure: |testbed| transfers::compare_large_file(testbed, Direction::Pull),
    },
    Benchmark {
        name: "send 1 GiB",
        peer: CHECKED_SCP,
        max_ratio: 0.9,
        measure: |testbed| transfers::compare_large_file(testbed, Direction::Send),
    },
    Benchmark {
        name: "pull 5,000 files of 4 KiB",
        peer: "rsync over ssh",
        max_ratio: 1.0,
        measure: |testbed| transfers::compare_small_files(testbed, Direction::Pull),
    },
    Benchmark {
        name: "send 5,000 files of 4 KiB",
        peer: "rsync over ssh",
        max_ratio: 1.0,
        measure: |testbed| transfers::compare_small_files(testbed, Direction::Send),
    },
    Benchmark {
        name: "1 GiB through a tunnel",
        peer: "ssh -R",
        max_ratio: 1.0,
        measure: tunnels::compare_download,
    },
    Benchmark {
        name: "1080p screenshot",
        peer: "local scrot",
        max_ratio: 0.5,
        measure: calls::compare_screenshot,
    },
    Benchmark {
        name: "accessibility tree",
        peer: "a pyatspi script",
        max_ratio: 0.4,
        measure: calls::compare_accessibility_tree,
    },
    Benchmark {
        name: "browser snapshot",
        peer: "agent-browser",
        max_ratio: 0.7,
        measure: browser::compare_snapshot,
    },
    Benchmark {
        name: "browser eval",
        peer: "agent-browser",
        max_ratio: 1.25,
        measure: browser::compare_eval,
    },
    Benchmark {
        name: "browser click",
        peer: "agent-browser",
        max_ratio: 1.0,
        measure: browser::compare_click,
    },
    Benchmark {
        name: "browser screenshot",
        peer: "agent-browser",
        max_ratio: 1.0,
        measure: browser::compare_screenshot,
    },
];

/// Prints the rows whose names contain `filter`, or all of them if it is `peers`.
pub fn print_table(filter: &str) {
    let selected: Vec<_> = BENCHMARKS
        .iter()
        .filter(|benchmark| filter == "peers" || benchmark.name.contains(filter))
        .collect();
    if selected.is_empty() {
        return;
    }

    let testbed = Testbed::on_loopback();
    println!("| Work | Ours | Beside | Theirs | Ours over theirs | Target |");
    println!("|---|---|---|---|---|---|");
    for benchmark in selected {
        print_row(&testbed, benchmark);
    }
    testbed.print_peak_memory();
}

fn print_row(testbed: &Testbed, benchmark: &Benchmark) {
    let Benchmark { name, peer, max_ratio, measure } = benchmark;
    let Comparison { ours, theirs } = measure(testbed);

    let ratio = ours.div_duration_f64(theirs);
    let target = format!("{max_ratio:?}, {}", verdict(ratio <= *max_ratio));
    println!("| {name} | {ours:.2?} | {peer} | {theirs:.2?} | {ratio:.2} | {target} |");
}
