//! Finding, starting and stopping Hydrogen's process.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Host, Result};
use adom_log::LogError;
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tokio::process::Child;
use tokio::time::{Instant, sleep};

use crate::errors::refusal;

/// The name of Hydrogen's executable, of its Cargo package and of its settings folder.
pub const PROGRAM: &str = "adom-hydrogen";

/// How long Hydrogen has to end by itself before it is killed.
const GRACE_PERIOD: Duration = Duration::from_millis(600);
const STOP_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Returns the ids of the owner's Hydrogen processes.
pub fn running_pids() -> Result<Vec<u32>> {
    let system = read_processes()?;
    Ok(pids_of(&owners_processes(&system)))
}

/// Asks Hydrogen to end, kills it if it does not, and says whether it was running.
pub async fn stop() -> Result<bool> {
    let started = Instant::now();
    let initial_pids = running_pids()?;
    for &pid in &initial_pids {
        tracing::info!(pid, "stopping Hydrogen");
        adom_os::terminate(pid).or_debug("cannot ask Hydrogen to end");
    }

    loop {
        let system = read_processes()?;
        let survivors = owners_processes(&system);
        if survivors.is_empty() {
            return Ok(!initial_pids.is_empty());
        }
        if started.elapsed() > GRACE_PERIOD {
            for process in &survivors {
                process.kill();
            }
        }
        if started.elapsed() > STOP_TIMEOUT {
            return Err(Error::new(Code::KILL_FAILED, "Hydrogen cannot be ended.")
                .with("holderPids", pids_of(&survivors))
                .hint("Ask the owner to quit it."));
        }
        sleep(POLL_INTERVAL).await;
    }
}

fn read_processes() -> Result<System> {
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_environ(UpdateKind::Always);
    let mut system = System::new().map_err(Error::internal)?;
    let remove_dead_processes = true;
    system.refresh_processes_specifics(ProcessesToUpdate::All, remove_dead_processes, details);
    Ok(system)
}

/// Picks out the owner's Hydrogen processes, by the home folder in their environment. An
/// administrator can see other users' processes too, and those must be left out.
fn owners_processes(system: &System) -> Vec<&Process> {
    let variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    let mut home_entry = OsString::from(format!("{variable}="));
    home_entry.push(std::env::var_os(variable).unwrap_or_default());

    system
        .processes()
        .values()
        .filter(|process| is_live_hydrogen(process) && process.environ().contains(&home_entry))
        .collect()
}

fn is_live_hydrogen(process: &Process) -> bool {
    let name = Path::new(process.name()).file_stem();
    name.is_some_and(|name| name == PROGRAM) && process.status() != ProcessStatus::Zombie
}

fn pids_of(processes: &[&Process]) -> Vec<u32> {
    processes.iter().map(|process| process.pid().as_u32()).collect()
}

/// Returns the file that holds what Hydrogen has printed since this bridge last started it.
pub fn output_file(host: &Host) -> PathBuf {
    host.data_folder().join("hydrogen.log")
}

/// Starts Hydrogen in `folder`. It belongs to the owner from then on, and outlives the bridge.
pub fn start(host: &Host, executable: &Path, folder: &Path) -> Result<Child> {
    if !executable.is_file() {
        let message = format!("There is no {}.", executable.display());
        return Err(
            refusal(Code::BINARY_MISSING, message).hint("Build it with hd_build_rust or hd_ship.")
        );
    }

    let output = File::create(output_file(host))?;
    let mut command = Command::new(executable);
    command
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(output);
    // When the bridge ends, the daemon ends every process that has inherited this variable.
    command.env_remove(adom_os::processes::JOB_VARIABLE);
    adom_os::detach(&mut command);

    let spawned = tokio::process::Command::from(command).spawn();
    let child = spawned.map_err(|cause| Error::io(executable.display(), cause))?;
    tracing::info!(pid = child.id(), "started Hydrogen");
    Ok(child)
}
