//! A command's processes, as their parents and sessions show them.

use sysinfo::{Pid, Process};

/// Its session already marks a new process out.
pub fn enclose(_mark: &str, _pid: u32) {}

pub(crate) fn kill_enclosed(_mark: &str) -> bool {
    false
}

/// The processes whose end is also this one's.
pub(crate) fn relatives(process: &Process) -> [Option<Pid>; 2] {
    [process.parent(), process.session_id()]
}
