//! The memory, file descriptors and processes that the soak test watches for leaks.

use std::time::{Duration, Instant};

use crate::desktop::Desktop;
use crate::files::{names_in, read, tree};
use crate::procfs::{count_descriptors, data_kb};
use crate::rig::Rig;

/// How long resources may take to be released. This outlasts the two minutes for which the daemon
/// keeps a call whose caller has gone.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(150);
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// How much memory the allocator and the journal's cache may keep.
const MEMORY_ALLOWANCE_KB: u64 = 16_000;

/// The resources that a rig holds at one moment.
#[derive(Debug)]
pub struct Usage {
    daemon: ProcessUsage,
    relay: ProcessUsage,
    /// How many processes run on the desktop, orphans included.
    desktop_processes: usize,
}

impl Usage {
    /// Measures what the rig holds at present.
    pub fn measure(rig: &Rig) -> Self {
        let desktop_processes = count_processes(&rig.desktop);
        Self {
            daemon: ProcessUsage::measure(rig.desktop.pid()),
            relay: ProcessUsage::measure(rig.agent.relay_pid()),
            desktop_processes,
        }
    }

    /// Waits until the rig holds no more than `baseline`, which is its usage before the faults.
    /// Returns what it then holds.
    pub fn wait_for_return_to(baseline: &Self, rig: &Rig) -> Self {
        let started = Instant::now();
        loop {
            let usage = Self::measure(rig);
            if usage.is_within(baseline) {
                return usage;
            }
            if started.elapsed() >= RELEASE_TIMEOUT {
                // Each entry of this folder is a symbolic link to something that the daemon has
                // open.
                let open_files = tree(format!("/proc/{}/fd", rig.desktop.pid()));
                let open_files = open_files.values();
                panic!("it was {baseline:?}, and stays {usage:?}, with {open_files:?} open");
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn is_within(&self, baseline: &Self) -> bool {
        self.daemon.is_within(&baseline.daemon)
            && self.relay.is_within(&baseline.relay)
            && self.desktop_processes <= baseline.desktop_processes
    }
}

/// The resources that one process holds.
#[derive(Debug)]
struct ProcessUsage {
    data_kb: u64,
    descriptors: usize,
}

impl ProcessUsage {
    fn measure(pid: u32) -> Self {
        Self { data_kb: data_kb(pid), descriptors: count_descriptors(pid) }
    }

    fn is_within(&self, baseline: &Self) -> bool {
        self.data_kb <= baseline.data_kb + MEMORY_ALLOWANCE_KB
            && self.descriptors <= baseline.descriptors
    }
}

/// Counts a desktop's processes by their `HOME`, which they keep when their parent dies.
fn count_processes(desktop: &Desktop) -> usize {
    // In `environ`, each variable ends with a NUL.
    let home_variable = format!("HOME={}\0", desktop.path("").display());
    let mut count = 0;
    for pid in names_in("/proc") {
        let environment = read(format!("/proc/{pid}/environ"));
        if environment.contains(&home_variable) {
            count += 1;
        }
    }
    count
}
