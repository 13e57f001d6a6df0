//! The links between a command's processes, which here are their parents and their sessions.
//!
//! The two functions about jobs exist for Windows, where each command has a job object. A command's
//! mark is its value of [`JOB_VARIABLE`](crate::processes::JOB_VARIABLE).

use sysinfo::{Pid, Process};

/// Does nothing, since here a command's processes are grouped by their session.
pub fn put_in_job(_mark: &str, _pid: u32) {}

/// Kills nothing and returns `false`, since there are no job objects.
pub(crate) fn kill_job(_mark: &str) -> bool {
    false
}

/// Returns the parent, which is always current because an orphan is given a new parent.
pub(crate) fn trusted_parent_of(process: &Process) -> Option<Pid> {
    process.parent()
}

/// Returns the id of the process's session, which is the process id of the session's leader.
pub(crate) fn session_of(process: &Process) -> Option<Pid> {
    process.session_id()
}
