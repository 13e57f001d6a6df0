//! The identity of a process, which stays unique after the system has reused its id.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, Process, ProcessStatus, System};

use super::snapshot;

/// Linux derives a start time from the time of boot, which moves a little with the clock.
const START_TOLERANCE_SECONDS: u64 = 2;

/// Identifies one process. It does not match a later process that is given the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// The process id, which alone does not identify the process for long.
    pub pid: u32,
    /// The start time in seconds since 1970, or 0 if it could not be read.
    started: u64,
}

impl Identity {
    /// Identifies the process that has the id `pid` at this moment.
    pub fn of(pid: u32) -> Self {
        Self { pid, started: read_start_time(pid).unwrap_or(0) }
    }

    /// Returns when the process started, to the second.
    pub fn started_at(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(self.started)
    }

    /// Says whether the process is still running. A zombie is not.
    pub fn is_alive(&self) -> bool {
        let Some(system) = snapshot::of_one(self.pid) else { return false };
        let Some(process) = self.find_in(&system) else { return false };
        process.status() != ProcessStatus::Zombie
    }

    pub(super) fn find_in<'a>(&self, system: &'a System) -> Option<&'a Process> {
        let process = system.process(Pid::from_u32(self.pid))?;
        let is_same = process.start_time().abs_diff(self.started) <= START_TOLERANCE_SECONDS;
        if is_same { Some(process) } else { None }
    }
}

fn read_start_time(pid: u32) -> Option<u64> {
    let system = snapshot::of_one(pid)?;
    let process = system.process(Pid::from_u32(pid))?;
    Some(process.start_time())
}
