//! One relay with thousands of desktops.

use std::time::{Duration, Instant};

use adom_e2e::{Agent, Fleet, cpu_seconds, data_kb, wait_until};

use crate::stage::{timed, verdict};

const SIZES: [usize; 4] = [500, 5000, 10_000, 19_000];
const LONGEST: Duration = Duration::from_secs(180);
/// Two heartbeats.
const REST: Duration = Duration::from_secs(12);

/// `None` if they do not all come.
fn time_to_gather(fleet: &Fleet, size: usize) -> Option<Duration> {
    let since = Instant::now();
    while fleet.connected() < size {
        std::thread::sleep(Duration::from_millis(20));
        if since.elapsed() > LONGEST {
            return None;
        }
    }
    Some(since.elapsed())
}

pub fn report() {
    let mut agent = Agent::serving();
    let (mut fleet, empty) = (Fleet::of(&agent), data_kb(agent.relay_pid()));
    println!(
        "| Desktops | Relay memory for each | Idle, of one core | `--target all ping` | All back after a restart | Target |"
    );
    println!("|---|---|---|---|---|---|");
    for size in SIZES {
        fleet.grow_to(size);
        if time_to_gather(&fleet, size).is_none() {
            return println!("\nOnly {} of {size} connected.", fleet.connected());
        }
        // The CLI fails unless every desktop answers.
        assert_eq!(agent.connected().len(), size);
        let mut pings = [(); 3].map(|()| timed(&mut agent.cli(&["--target", "all", "ping"])));
        pings.sort();
        let (each, before) =
            ((data_kb(agent.relay_pid()) - empty) / size as u64, cpu_seconds(agent.relay_pid()));
        std::thread::sleep(REST);
        let load = 100.0 * (cpu_seconds(agent.relay_pid()) - before) / REST.as_secs_f64();

        let killed = Instant::now();
        agent.kill_relay();
        wait_until("the desktops to notice", || fleet.connected() == 0);
        agent.start_relay();
        let Some(back) = time_to_gather(&fleet, size).map(|_| killed.elapsed()) else {
            return println!("\nOnly {} of {size} came back.", fleet.connected());
        };
        let is_met = each < 100 && pings[1].as_secs() < 2 && back.as_secs() < 60;
        let target = if size == 5000 {
            format!("100 KB, 2s and 60s, {}", verdict(is_met))
        } else {
            String::new()
        };
        println!("| {size} | {each} KB | {load:.0}% | {:.2?} | {back:.1?} | {target} |", pings[1]);
    }
}
