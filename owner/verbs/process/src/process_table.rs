//! The list of the processes that are running on the computer.

use adom_protocol::text::clipped;
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// Linux cuts the name of a process to this many bytes.
const LINUX_NAME_BYTES: usize = 15;
const MAX_COMMAND_LINE_LENGTH: usize = 500;
const BYTES_PER_MEGABYTE: u64 = 1_000_000;

/// A running process.
#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Process {
    /// The process id.
    pub pid: u32,
    /// The program's name.
    pub name: String,
    /// The id of the process that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_pid: Option<u32>,
    /// The resident memory, in megabytes.
    pub memory_mb: u64,
    /// The command line, if commandLines was set.
    #[serde(skip_serializing_if = "Option::is_none")]
    command_line: Option<String>,
    /// The start time, which tells this process from a later one with the same id.
    #[serde(skip)]
    start_time: u64,
}

/// Whether to read the processes' command lines, which can hold passwords.
#[derive(Clone, Copy, PartialEq)]
pub enum CommandLines {
    Include,
    Omit,
}

/// The processes that were running at one moment, without the kernel's own.
pub struct ProcessTable {
    system: System,
    pub processes: Vec<Process>,
}

impl ProcessTable {
    /// Asks the system for its processes. This blocks.
    pub fn read(command_lines: CommandLines) -> Result<Self> {
        let mut details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_memory()
            .with_exe(UpdateKind::Always);
        if command_lines == CommandLines::Include {
            details = details.with_cmd(UpdateKind::Always);
        }
        let mut system = System::new().map_err(Error::internal)?;
        let remove_dead_processes = true;
        system.refresh_processes_specifics(ProcessesToUpdate::All, remove_dead_processes, details);

        let processes = system
            .processes()
            .values()
            .filter(|process| is_live_user_process(process))
            .map(|process| describe(process, command_lines))
            .collect();
        Ok(Self { system, processes })
    }

    /// Says whether `wanted` is still running. A later process with the same id does not count.
    pub fn contains(&self, wanted: &Process) -> bool {
        self.processes
            .iter()
            .any(|process| process.pid == wanted.pid && process.start_time == wanted.start_time)
    }

    /// Kills a process outright. Only a later table shows whether that worked.
    pub fn kill(&self, pid: u32) {
        if let Some(process) = self.system.process(Pid::from_u32(pid)) {
            process.kill();
        }
    }
}

fn is_live_user_process(process: &sysinfo::Process) -> bool {
    // A zombie has already ended. An entry with a thread kind is a thread, such as the kernel's.
    process.status() != ProcessStatus::Zombie && process.thread_kind().is_none()
}

fn describe(process: &sysinfo::Process, command_lines: CommandLines) -> Process {
    let command_line = match command_lines {
        CommandLines::Include => Some(command_line_of(process)),
        CommandLines::Omit => None,
    };
    Process {
        pid: process.pid().as_u32(),
        name: full_name(process),
        parent_pid: process.parent().map(Pid::as_u32),
        memory_mb: process.memory().div_ceil(BYTES_PER_MEGABYTE),
        command_line,
        start_time: process.start_time(),
    }
}

/// Returns the name of a process, completed from its executable's name if Linux has cut it.
fn full_name(process: &sysinfo::Process) -> String {
    let name = process.name().to_string_lossy();
    let Some(file_name) = process.exe().and_then(|path| path.file_name()) else {
        return name.into_owned();
    };
    let file_name = file_name.to_string_lossy();
    let was_cut = name.len() == LINUX_NAME_BYTES && file_name.starts_with(&*name);
    if was_cut {
        file_name.into_owned()
    } else {
        name.into_owned()
    }
}

fn command_line_of(process: &sysinfo::Process) -> String {
    let args: Vec<_> = process.cmd().iter().map(|arg| arg.to_string_lossy()).collect();
    clipped(&args.join(" "), MAX_COMMAND_LINE_LENGTH)
}
