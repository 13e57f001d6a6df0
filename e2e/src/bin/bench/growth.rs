//! The table which shows that ten times the work takes about ten times as long.

use std::path::Path;
use std::time::Duration;

use adom_e2e::write_large;

use crate::testbed::Testbed;
use crate::timing::{alternating_medians, verdict};
use crate::transfers::{Direction, SMALL_FILE_COUNT, Transfer, write_small_files};
use crate::tunnels::{open_tunnel, start_download_server, time_download};

const ROUNDS: usize = 3;
/// Ten times the work must take less than this many times as long.
const MAX_RATIO: f64 = 12.0;

/// What a transfer copies.
#[derive(Clone, Copy)]
enum Payload {
    LargeFile,
    SmallFiles,
}

impl Payload {
    fn label(self) -> &'static str {
        match self {
            Self::LargeFile => "100 MiB",
            Self::SmallFiles => "5,000 files",
        }
    }

    /// Writes `scale` times the amount that the label states.
    fn write(self, path: &Path, scale: u32) {
        match self {
            Self::LargeFile => {
                let mebibytes = 100 * scale;
                write_large(path, mebibytes);
            }
            Self::SmallFiles => write_small_files(path, SMALL_FILE_COUNT * scale),
        }
    }
}

/// Prints the table.
pub fn print_table() {
    let testbed = Testbed::on_loopback();
    println!("| Work | Time | Ten times as much | Ratio | Target |");
    println!("|---|---|---|---|---|");
    for direction in [Direction::Pull, Direction::Send] {
        print_transfer_row(&testbed, direction, Payload::LargeFile);
        print_transfer_row(&testbed, direction, Payload::SmallFiles);
    }
    print_tunnel_row(&testbed);
    testbed.print_peak_memory();
}

fn print_transfer_row(testbed: &Testbed, direction: Direction, payload: Payload) {
    let base_scale = 1;
    let tenfold_scale = 10;
    let base = prepare_transfer(testbed, direction, payload, base_scale);
    let tenfold = prepare_transfer(testbed, direction, payload, tenfold_scale);
    print_row(
        &format!("{} {}", direction.label(), payload.label()),
        || base.with_empty_destination(Transfer::time_ours),
        || tenfold.with_empty_destination(Transfer::time_ours),
    );
}

fn prepare_transfer(
    testbed: &Testbed,
    direction: Direction,
    payload: Payload,
    scale: u32,
) -> Transfer<'_> {
    let name = format!("{scale} of {}", payload.label());
    let transfer = Transfer::new(testbed, direction, &name);
    payload.write(&transfer.source, scale);
    transfer
}

fn print_tunnel_row(testbed: &Testbed) {
    let base_mib = 100;
    let tenfold_mib = 10 * base_mib;
    let base_port = open_tunnel(testbed, start_download_server(base_mib));
    let tenfold_port = open_tunnel(testbed, start_download_server(tenfold_mib));
    print_row(
        "100 MiB through a tunnel",
        || time_download(base_port, base_mib),
        || time_download(tenfold_port, tenfold_mib),
    );
}

/// Times some work and ten times that work, and prints the two side by side.
fn print_row(
    name: &str,
    time_base: impl FnMut() -> Duration,
    time_tenfold: impl FnMut() -> Duration,
) {
    let (base, tenfold) = alternating_medians(ROUNDS, time_base, time_tenfold);

    let ratio = tenfold.div_duration_f64(base);
    let verdict = verdict(ratio < MAX_RATIO);
    println!("| {name} | {base:.2?} | {tenfold:.2?} | {ratio:.1} | about 10, {verdict} |");
}
