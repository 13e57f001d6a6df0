//! Hydrogen's processes.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Host, Result};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tokio::time::{Instant, sleep};

use crate::PROGRAM;

const GRACE: Duration = Duration::from_millis(600);
const TO_DIE: Duration = Duration::from_secs(10);

/// Gives the ids of the owner's. One with another home folder is somebody else's, even to an administrator.
fn visit(each: impl Fn(&Process)) -> Result<Vec<u32>> {
    let mut system = System::new().map_err(Error::internal)?;
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    let variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    let mut home = OsString::from(format!("{variable}="));
    home.push(std::env::var_os(variable).unwrap_or_default());
    let is_ours = |process: &&Process| {
        Path::new(process.name())
            .file_stem()
            .is_some_and(|name| name == PROGRAM)
            && process.status() != ProcessStatus::Zombie
            && process.environ().contains(&home)
    };
    let ours = system
        .processes()
        .values()
        .filter(is_ours)
        .inspect(|process| each(process));
    Ok(ours.map(|process| process.pid().as_u32()).collect())
}

pub fn running() -> Result<Vec<u32>> {
    visit(|_| ())
}

/// Asks, and then insists. Says whether it was running.
pub async fn stop() -> Result<bool> {
    let (since, asked) = (Instant::now(), running()?);
    asked.iter().for_each(|pid| drop(adom_os::terminate(*pid)));
    loop {
        let left = visit(|process| _ = since.elapsed() > GRACE && process.kill())?;
        if left.is_empty() {
            return Ok(!asked.is_empty());
        } else if since.elapsed() > TO_DIE {
            return Err(Error::new(Code::KILL_FAILED, "Hydrogen cannot be ended.")
                .with("holderPids", left)
                .hint("Ask the owner to quit it."));
        }
        sleep(Duration::from_millis(50)).await;
    }
}

/// What it has printed since it was last started from here.
pub fn output_file(host: &Host) -> PathBuf {
    host.data_folder().join("hydrogen.log")
}

/// It is the owner's from then on, and outlasts the bridge.
pub fn start(host: &Host, executable: &Path, folder: &Path) -> Result<tokio::process::Child> {
    if !executable.is_file() {
        return Err(refusal("binary_missing", format!("There is no {}.", executable.display()))
            .hint("Build it with hd_build_rust or hd_ship."));
    }
    let (mut command, output) = (Command::new(executable), File::create(output_file(host))?);
    command.current_dir(folder).env_remove(adom_os::processes::MARK);
    adom_os::detach(
        command
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output),
    );
    tokio::process::Command::from(command)
        .spawn()
        .map_err(|cause| Error::io(executable.display(), cause))
}

pub fn refusal(reason: &'static str, message: impl Into<String>) -> Error {
    Error::new(Code::new(reason), message).with("reason", reason)
}
