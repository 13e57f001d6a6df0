//! The killing of a command's processes, found by a mark in their environment.
//!
//! A mark is a random value that is given to one command, and that all its processes inherit. A
//! sweep is one reading of the process table, followed by the killing of what it found.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use crate::native;

/// The environment variable that marks a command's processes.
///
/// They inherit it even when they leave the command's session.
pub const JOB_VARIABLE: &str = "ADOM_JOB";

/// The sweeps normally end when one of them finds nothing new. This limit ends them even if a
/// process that cannot be killed keeps starting others.
const MAX_SWEEPS: usize = 20;

/// Kills the processes that carry one of `marks`, and returns how many of the marks were found.
///
/// On Windows, it also kills each mark's job object, which [`put_in_job`](super::put_in_job) made.
///
/// `leader` is the id of a command's first process, which is killed too. On Unix, this also kills
/// the members of the leader's session, and the descendants of all these processes.
pub fn kill_marked(marks: &[String], leader: Option<u32>) -> io::Result<usize> {
    let mut search = Search::default();
    for mark in marks {
        let entry = OsString::from(format!("{JOB_VARIABLE}={mark}"));
        let was_running = native::kill_job(mark);
        if was_running {
            search.found_entries.insert(entry.clone());
        }
        search.wanted_entries.insert(entry);
    }
    if let Some(leader) = leader {
        search.targets.insert(Pid::from_u32(leader));
    }

    // A process may start another between the reading and the kill, so the search is repeated.
    let mut system = System::new().map_err(io::Error::other)?;
    for _ in 0..MAX_SWEEPS {
        let processes = read_other_processes(&mut system);
        search.add_marked(&processes);
        search.add_relatives(&processes);
        let killed_count = search.kill_new_targets(&processes);
        if killed_count == 0 {
            break;
        }
    }
    Ok(search.found_entries.len())
}

/// Reads every process other than this one, with its environment.
fn read_other_processes(system: &mut System) -> Vec<&Process> {
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_environ(UpdateKind::Always);
    let forget_ended = true;
    system.refresh_processes_specifics(ProcessesToUpdate::All, forget_ended, details);

    let own_pid = Pid::from_u32(std::process::id());
    system
        .processes()
        .values()
        .filter(|process| process.pid() != own_pid)
        .collect()
}

/// What the sweeps have learned so far.
#[derive(Default)]
struct Search {
    /// The `NAME=value` entries that mark a process's environment.
    wanted_entries: HashSet<OsString>,
    /// The wanted entries for which a process or a job was found.
    found_entries: HashSet<OsString>,
    /// The processes to kill, including those that have been killed.
    targets: HashSet<Pid>,
    killed: HashSet<Pid>,
}

impl Search {
    fn add_marked(&mut self, processes: &[&Process]) {
        for process in processes {
            let marking_entry = process
                .environ()
                .iter()
                .find(|entry| self.wanted_entries.contains(*entry));
            if let Some(entry) = marking_entry {
                self.targets.insert(process.pid());
                self.found_entries.insert(entry.clone());
            }
        }
    }

    /// Adds each process whose parent or session leader is a target, and repeats until that
    /// adds nothing.
    fn add_relatives(&mut self, processes: &[&Process]) {
        // Reading a session takes a system call, so it is done once for each process.
        let all_relatives: Vec<_> =
            processes.iter().map(|process| Relatives::of(process)).collect();
        loop {
            let count_before = self.targets.len();
            for relatives in &all_relatives {
                if self.is_target(relatives.parent) || self.is_target(relatives.session_leader) {
                    self.targets.insert(relatives.pid);
                }
            }
            if self.targets.len() == count_before {
                return;
            }
        }
    }

    fn is_target(&self, pid: Option<Pid>) -> bool {
        pid.is_some_and(|pid| self.targets.contains(&pid))
    }

    /// Kills the running targets that no earlier sweep has killed, and returns their number.
    fn kill_new_targets(&mut self, processes: &[&Process]) -> usize {
        let mut count = 0;
        for process in processes {
            let pid = process.pid();
            let is_running = process.status() != ProcessStatus::Zombie;
            let is_new_target = self.targets.contains(&pid) && !self.killed.contains(&pid);
            if is_running && is_new_target {
                self.killed.insert(pid);
                process.kill();
                count += 1;
            }
        }
        count
    }
}

/// A process with its parent and its session leader. If either of those two is a target, the
/// process becomes a target too.
struct Relatives {
    pid: Pid,
    parent: Option<Pid>,
    session_leader: Option<Pid>,
}

impl Relatives {
    fn of(process: &Process) -> Self {
        Self {
            pid: process.pid(),
            parent: native::trusted_parent_of(process),
            session_leader: native::session_of(process),
        }
    }
}
