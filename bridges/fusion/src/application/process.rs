//! Starting Fusion's process, and checking whether it is running.

use std::path::Path;
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use adom_bridge_sdk::{Code, Error, Result};
use adom_log::LogError;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};
use tokio::process::Child;

/// The names that Fusion's process and windows have had.
pub const NAMES: [&str; 4] = ["Fusion360", "Fusion", "Autodesk Fusion", "Autodesk Fusion 360"];

/// How far off the system's record of a process's start time may be.
const START_TIME_TOLERANCE_SECONDS: u64 = 60;

/// Says whether a process with one of Fusion's names is running.
pub fn exists() -> bool {
    any_live_process(ProcessesToUpdate::All, has_fusions_name)
}

/// Says whether the process `pid` is still the Fusion that was running at `moment`.
///
/// Another program that started later may have been given the same id. So the process counts only
/// if it had started by `moment`, or if it has one of Fusion's names.
pub fn has_run_since(pid: u32, moment: SystemTime) -> bool {
    let moment_seconds = moment.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let latest_start = moment_seconds + START_TIME_TOLERANCE_SECONDS;
    any_live_process(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), |process| {
        process.start_time() <= latest_start || has_fusions_name(process)
    })
}

fn any_live_process(candidates: ProcessesToUpdate, test: impl Fn(&Process) -> bool) -> bool {
    let Some(mut system) = System::new().or_warn("cannot list processes") else {
        return false;
    };
    let details = ProcessRefreshKind::nothing().without_tasks();
    let remove_dead_processes = true;
    system.refresh_processes_specifics(candidates, remove_dead_processes, details);

    let mut processes = system.processes().values();
    processes.any(|process| process.status() != ProcessStatus::Zombie && test(process))
}

fn has_fusions_name(process: &Process) -> bool {
    NAMES.contains(&process.name().to_string_lossy().trim_end_matches(".exe"))
}

/// Starts Fusion's launcher or macOS bundle, as a program of the owner's that outlives the bridge.
pub fn launch(program: &Path) -> Result<Child> {
    let is_macos_bundle = program.is_dir();
    let mut command = if is_macos_bundle {
        // A macOS bundle is started through `open`, because as our child it would share our
        // permissions to see and control the screen.
        let mut open = Command::new("/usr/bin/open");
        open.arg(program);
        open
    } else {
        Command::new(program)
    };
    command.current_dir(dirs::home_dir().unwrap_or_default());

    let child = adom_bridge_sdk::start_for_owner(command)?;
    tracing::info!(pid = child.id(), "started Fusion");
    Ok(child)
}

/// Builds the error for a verb that needs Fusion to be running.
pub fn not_running_error() -> Error {
    Error::new(Code::FUSION_NOT_RUNNING, "Fusion is not running.").hint("fusion_start starts it.")
}
