//! The table of calls and transfers over a slow, distant link, beside ssh over the same link.

use std::process::Command;
use std::time::Duration;

use adom_e2e::write_large;

use crate::calls::{compare_shell_command, scrot_command, time_screenshot};
use crate::slow_link::{self, ROUND_TRIP, transmission_time};
use crate::testbed::Testbed;
use crate::timing::{Comparison, compare, time_command, verdict};
use crate::transfers::{Direction, Transfer};

const COMMAND_ROUNDS: usize = 21;
const SCREENSHOT_ROUNDS: usize = 11;
const FILE_MIB: u32 = 48;

/// A transfer must use at least this much of the link's bandwidth.
const MIN_LINK_PERCENT: f64 = 90.0;
/// During a transfer, 99 pings in 100 must take less than this.
const MAX_PING_P99: Duration = Duration::from_millis(250);

/// How a transfer shared the link with small calls.
struct LoadResult {
    /// How much of the link's bandwidth the transfer used.
    link_percent: f64,
    /// The 99th percentile of the times of the calls that were made meanwhile.
    ping_p99: Duration,
}

/// Prints the table.
pub fn print_table() {
    let testbed = Testbed::through(slow_link::start_proxy);
    println!("| Work | Ours | ssh | Target |");
    println!("|---|---|---|---|");
    print_command_row(&testbed);

    let _application = testbed.open_widget_factory();
    print_screenshot_row(&testbed);
    print_transfer_rows(&testbed, Direction::Pull);
    print_transfer_rows(&testbed, Direction::Send);
}

fn print_command_row(testbed: &Testbed) {
    let comparison = compare_shell_command(testbed, COMMAND_ROUNDS);

    let ours = describe_in_round_trips(comparison.ours);
    let theirs = describe_in_round_trips(comparison.theirs);
    let verdict = verdict(is_one_round_trip(comparison.ours));
    println!("| a command | {ours} | {theirs} | one round trip, {verdict} |");
}

fn print_screenshot_row(testbed: &Testbed) {
    let bytes = screenshot_bytes(testbed);
    let mut scrot = scrot_command(testbed);
    // With `-`, scrot writes the picture to its output, which ssh carries back over the link.
    let remote_scrot = format!("{}scrot -", shell_assignments(&scrot));
    // This untimed run checks that scrot works on the desktop.
    time_command(&mut scrot);

    let Comparison { ours, theirs } = compare(
        SCREENSHOT_ROUNDS,
        || time_screenshot(testbed),
        || time_command(&mut testbed.ssh_command(&remote_scrot)),
    );

    let kilobytes = bytes / 1000;
    let latency = ours.saturating_sub(transmission_time(bytes));
    let verdict = verdict(is_one_round_trip(latency));
    let latency_text = describe_in_round_trips(latency);
    println!(
        "| a screenshot of {kilobytes} KB \
         | {ours:.0?}; less its bytes, {latency_text} \
         | {theirs:.0?}, with scrot \
         | one round trip plus its bytes, {verdict} |"
    );
}

fn print_transfer_rows(testbed: &Testbed, direction: Direction) {
    let transfer = Transfer::new(testbed, direction, "large");
    write_large(&transfer.source, FILE_MIB);
    std::fs::create_dir_all(&transfer.destination).unwrap();

    let ours = measure_under_load(|| transfer.time_ours(), || testbed.agent.cli(&["ping"]));
    let theirs = measure_under_load(|| transfer.time_scp(), || testbed.ssh_command("true"));

    println!(
        "| {} {FILE_MIB} MiB: share of the link | {:.0}% | {:.0}% | {MIN_LINK_PERCENT}%, {} |",
        direction.label(),
        ours.link_percent,
        theirs.link_percent,
        verdict(ours.link_percent >= MIN_LINK_PERCENT)
    );
    println!(
        "| p99 of a ping meanwhile | {:.0?} | {:.0?} | {MAX_PING_P99:?}, {} |",
        ours.ping_p99,
        theirs.ping_p99,
        verdict(ours.ping_p99 < MAX_PING_P99)
    );
}

/// Runs a transfer, and times one ping after another until it ends.
fn measure_under_load(
    time_transfer: impl FnOnce() -> Duration + Send,
    ping_command: impl Fn() -> Command,
) -> LoadResult {
    let mut ping_times = Vec::new();
    let transfer_time = std::thread::scope(|scope| {
        let transfer = scope.spawn(time_transfer);
        while !transfer.is_finished() {
            ping_times.push(time_command(&mut ping_command()));
        }
        transfer.join().unwrap()
    });

    let file_bytes = u64::from(FILE_MIB) << 20;
    let ideal_time = transmission_time(file_bytes);
    let link_percent = 100.0 * ideal_time.div_duration_f64(transfer_time);

    LoadResult { link_percent, ping_p99: percentile_99(ping_times) }
}

/// Returns the time within which 99 in 100 of `times` fall.
fn percentile_99(mut times: Vec<Duration>) -> Duration {
    times.sort();
    let count_within = (times.len() * 99).div_ceil(100);
    times[count_within - 1]
}

/// Takes a screenshot, and returns the total size of the two images that it delivers: the full-size
/// one, and the "safe" one that is reduced for a model to read.
fn screenshot_bytes(testbed: &Testbed) -> u64 {
    let reply = testbed.agent.run(&["desktop_screenshot_screen"]).ok();
    let full_image = std::fs::metadata(reply.text("localFullPath")).unwrap();
    let safe_image = std::fs::metadata(reply.text("localSafePath")).unwrap();
    full_image.len() + safe_image.len()
}

/// Returns a command's environment as `NAME='value' ` pairs, to go before a command line.
fn shell_assignments(command: &Command) -> String {
    let mut assignments = String::new();
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            assignments.push_str(&format!("{}='{}' ", name.display(), value.display()));
        }
    }
    assignments
}

/// Returns whether a time is nearer to one round trip than to two.
fn is_one_round_trip(time: Duration) -> bool {
    time < ROUND_TRIP * 3 / 2
}

fn describe_in_round_trips(time: Duration) -> String {
    let round_trips = time.div_duration_f64(ROUND_TRIP);
    format!("{time:.0?}, {round_trips:.1} round trips")
}
