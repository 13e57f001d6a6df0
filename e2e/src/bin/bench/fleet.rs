//! The table of how one relay copes with thousands of desktops.

use std::time::{Duration, Instant};

use adom_e2e::{Agent, Fleet, cpu_seconds, data_kb, wait_until};

use crate::timing::{median, time_command, verdict};

const FLEET_SIZES: [usize; 4] = [500, 5000, 10_000, 19_000];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(180);
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How long the idle relay is watched, which covers two heartbeats.
const IDLE_PERIOD: Duration = Duration::from_secs(12);
const PING_ROUNDS: usize = 3;

/// The size of fleet to which the three targets below apply.
const TARGET_SIZE: usize = 5000;
const MAX_KB_PER_DESKTOP: u64 = 100;
const MAX_PING_TIME: Duration = Duration::from_secs(2);
const MAX_RECONNECT_TIME: Duration = Duration::from_secs(60);

/// The measurements for one size of fleet.
struct Row {
    size: usize,
    kb_per_desktop: u64,
    idle_cpu_percent: f64,
    ping_time: Duration,
    reconnect_time: Duration,
}

/// Prints the table. It stops early at a size that the machine cannot connect.
pub fn print_table() {
    let mut agent = Agent::with_relay();
    let mut fleet = Fleet::new(&agent);
    let empty_relay_kb = data_kb(agent.relay_pid());
    println!(
        "| Desktops | Relay memory for each | Idle, of one core | `--target all ping` \
         | All back after a restart | Target |"
    );
    println!("|---|---|---|---|---|---|");

    for size in FLEET_SIZES {
        fleet.grow_to(size);
        let have_all_connected = wait_for_connections(&fleet, size);
        if !have_all_connected {
            println!("\nOnly {} of {size} connected.", fleet.connected());
            return;
        }
        assert_eq!(agent.connected().len(), size);

        let ping_time = time_ping_of_all(&agent);
        let kb_per_desktop = (data_kb(agent.relay_pid()) - empty_relay_kb) / size as u64;
        let idle_cpu_percent = measure_idle_cpu_percent(agent.relay_pid());
        let Some(reconnect_time) = time_restart(&mut agent, &fleet, size) else {
            println!("\nOnly {} of {size} came back.", fleet.connected());
            return;
        };
        print_row(Row { size, kb_per_desktop, idle_cpu_percent, ping_time, reconnect_time });
    }
}

fn print_row(row: Row) {
    let Row { size, kb_per_desktop, idle_cpu_percent, ping_time, reconnect_time } = row;

    let target = if size == TARGET_SIZE {
        let is_met = kb_per_desktop < MAX_KB_PER_DESKTOP
            && ping_time < MAX_PING_TIME
            && reconnect_time < MAX_RECONNECT_TIME;
        let verdict = verdict(is_met);
        format!("{MAX_KB_PER_DESKTOP} KB, {MAX_PING_TIME:?} and {MAX_RECONNECT_TIME:?}, {verdict}")
    } else {
        String::new()
    };
    println!(
        "| {size} | {kb_per_desktop} KB | {idle_cpu_percent:.0}% | {ping_time:.2?} \
         | {reconnect_time:.1?} | {target} |"
    );
}

/// Waits until `size` desktops are connected, and returns false if that times out.
fn wait_for_connections(fleet: &Fleet, size: usize) -> bool {
    let started = Instant::now();
    while fleet.connected() < size {
        std::thread::sleep(POLL_INTERVAL);
        if started.elapsed() > CONNECT_TIMEOUT {
            return false;
        }
    }
    true
}

/// Returns the median time of a ping to every desktop. The CLI fails unless all of them answer.
fn time_ping_of_all(agent: &Agent) -> Duration {
    let mut times = Vec::new();
    for _ in 0..PING_ROUNDS {
        times.push(time_command(&mut agent.cli(&["--target", "all", "ping"])));
    }
    median(times)
}

/// Returns how much of one core the relay uses while no call is made.
fn measure_idle_cpu_percent(relay_pid: u32) -> f64 {
    let seconds_before = cpu_seconds(relay_pid);
    std::thread::sleep(IDLE_PERIOD);
    let seconds_used = cpu_seconds(relay_pid) - seconds_before;
    100.0 * seconds_used / IDLE_PERIOD.as_secs_f64()
}

/// Kills and restarts the relay, and returns the time until every desktop is back, if they all are.
fn time_restart(agent: &mut Agent, fleet: &Fleet, size: usize) -> Option<Duration> {
    let started = Instant::now();
    agent.kill_relay();
    wait_until("the desktops to notice", || fleet.connected() == 0);
    agent.start_relay();

    let are_all_back = wait_for_connections(fleet, size);
    if are_all_back { Some(started.elapsed()) } else { None }
}
