//! Finding and starting the application that a bridge is for.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use adom_protocol::{Error, Result};
use tokio::process::Child;

/// Returns the existing paths that match this operating system's patterns.
///
/// `patterns_by_os` pairs a name such as `linux` with patterns like a manifest's `detect.paths`.
pub fn find_installed(patterns_by_os: &[(&str, &[&str])]) -> Vec<PathBuf> {
    patterns_by_os
        .iter()
        .filter(|(os, _)| *os == std::env::consts::OS)
        .flat_map(|(_, patterns)| *patterns)
        .flat_map(|pattern| adom_os::applications::matching_glob(pattern))
        .collect()
}

/// Starts an application that belongs to the owner from then on, and so outlives the bridge.
pub fn start_for_owner(mut command: Command) -> Result<Child> {
    // When the bridge ends, the daemon ends every process that has inherited this variable.
    command.env_remove(adom_os::processes::JOB_VARIABLE);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    adom_os::detach(&mut command);

    let program = command.get_program().display().to_string();
    let child = tokio::process::Command::from(command).spawn();
    child.map_err(|cause| Error::io(program, cause))
}
