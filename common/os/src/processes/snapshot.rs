//! A reading of the system's process table.

use adom_log::LogError;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// Reads the parent, status and start time of every process.
pub fn of_all() -> Option<System> {
    read(ProcessesToUpdate::All)
}

/// Reads the parent, status and start time of one process.
pub fn of_one(pid: u32) -> Option<System> {
    read(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]))
}

fn read(selection: ProcessesToUpdate<'_>) -> Option<System> {
    let mut system = System::new().or_warn("cannot read the process table")?;
    // The parent, status and start time are read even when no detail is asked for.
    let details = ProcessRefreshKind::nothing().without_tasks();
    let forget_ended = true;
    system.refresh_processes_specifics(selection, forget_ended, details);
    Some(system)
}
