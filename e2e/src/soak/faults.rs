//! The faults of the soak test: which comes next, and how each is injected.

use std::time::Duration;

use fastrand::Rng;

use super::bridge::wait_for_bridge;
use super::workload::Workload;
use crate::process::signal;
use crate::proxy::Proxy;
use crate::rig::Rig;

const SLOW_LINK_DELAY: Duration = Duration::from_millis(20);

const ALL_FAULTS: [Fault; 6] =
    [Fault::Cut, Fault::Stall, Fault::Slow, Fault::KillBridge, Fault::KillRelay, Fault::KillDaemon];

/// The faults that the relay and the daemon both survive.
const SURVIVABLE_FAULTS: [Fault; 4] = [Fault::Cut, Fault::Stall, Fault::Slow, Fault::KillBridge];

/// One way in which the system breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The link's connection closes.
    Cut,
    /// The link carries nothing for a while.
    Stall,
    /// The link is slow for a while.
    Slow,
    /// The bridge's process is killed.
    KillBridge,
    /// The relay is killed, and starts again after a pause.
    KillRelay,
    /// The daemon is killed, and starts again at once.
    KillDaemon,
}

impl Fault {
    /// Chooses the fault at position `index` in a run of `total` faults.
    pub fn choose(index: usize, total: usize, random: &mut Rng) -> Self {
        // The last third spares the relay and the daemon, so that their leaks have time to show.
        let is_last_third = index >= total * 2 / 3;
        let candidates: &[Self] = if is_last_third { &SURVIVABLE_FAULTS } else { &ALL_FAULTS };
        let drawn = candidates[random.usize(..candidates.len())];

        // A run opens with one fault of each kind, whatever was drawn.
        if index < ALL_FAULTS.len() {
            ALL_FAULTS[index]
        } else {
            drawn
        }
    }

    /// Injects the fault, and returns once it is over. `duration` is the length of a stall or a
    /// slow period. A killed relay stays down for a quarter of that.
    pub fn inject(self, rig: &mut Rig, workload: &Workload, duration: Duration) {
        match self {
            Self::Cut => rig.proxy.cut(),
            Self::Stall => {
                // Every chunk that enters during the fault is held until the fault is over.
                let delay = duration * 2;
                delay_link(&rig.proxy, delay, duration);
            }
            Self::Slow => delay_link(&rig.proxy, SLOW_LINK_DELAY, duration),
            Self::KillBridge => {
                let pid = wait_for_bridge(&rig.agent);
                signal(pid, "KILL");
            }
            Self::KillRelay => {
                rig.agent.kill_relay();
                std::thread::sleep(duration / 4);
                rig.agent.start_relay();
            }
            Self::KillDaemon => {
                rig.desktop.kill();
                rig.desktop.start(&[]);
                // The tunnel died with the daemon.
                workload.open_tunnel(&rig.agent);
            }
        }
    }
}

/// Delays each chunk on the link by `delay`, for the next `duration`.
fn delay_link(proxy: &Proxy, delay: Duration, duration: Duration) {
    proxy.delay(delay);
    std::thread::sleep(duration);
    proxy.delay(Duration::ZERO);
}
