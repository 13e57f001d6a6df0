//! Ending a command together with everything that it started.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;

use serde::{Deserialize, Serialize};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use crate::native;
pub use crate::native::enclose;

/// The variable that marks a command's processes. They inherit it even when they leave its session.
pub const MARK: &str = "ADOM_JOB";

/// Sweeps end when one finds nothing. This bounds them against a process that cannot be killed.
const MAX_SWEEPS: usize = 20;

/// One process, and no later one that is given its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    started: u64,
}

impl Identity {
    pub fn of(pid: u32) -> Self {
        let started = survey(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]))
            .and_then(|system| Some(system.process(Pid::from_u32(pid))?.start_time()));
        Self { pid, started: started.unwrap_or_default() }
    }

    /// To the second.
    pub fn started_at(&self) -> std::time::SystemTime {
        std::time::UNIX_EPOCH + std::time::Duration::from_secs(self.started)
    }

    fn find<'a>(&self, system: &'a System) -> Option<&'a Process> {
        // Linux works a start time out from the time of boot, which moves a little with the clock.
        system
            .process(Pid::from_u32(self.pid))
            .filter(|process| process.start_time().abs_diff(self.started) <= 2)
    }

    pub fn is_alive(&self) -> bool {
        survey(ProcessesToUpdate::Some(&[Pid::from_u32(self.pid)])).is_some_and(|system| {
            self.find(&system)
                .is_some_and(|process| process.status() != ProcessStatus::Zombie)
        })
    }
}

fn survey(which: ProcessesToUpdate<'_>) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, ProcessRefreshKind::nothing().without_tasks());
    Some(system)
}

/// Kills a process and its descendants, less those that `spared` lists and theirs. With `None`, all are spared.
/// Says whether it was running.
pub fn kill_family(head: Identity, spared: impl FnOnce() -> Option<Vec<u32>>) -> bool {
    let Some(system) = survey(ProcessesToUpdate::All) else { return false };
    let Some(head) = head.find(&system) else { return false };
    kill_down_from(&system, vec![head], spared());
    true
}

/// The same, for what is left in the session of a leader that has just ended. Windows has no sessions.
pub fn kill_orphans(leader: u32, spared: impl FnOnce() -> Option<Vec<u32>>) {
    let Some(system) = survey(ProcessesToUpdate::All) else { return };
    let is_member =
        |process: &&Process| native::relatives(process)[1] == Some(Pid::from_u32(leader));
    let is_orphan = |process: &&Process| {
        !process
            .parent()
            .and_then(|parent| system.process(parent))
            .iter()
            .any(is_member)
    };
    let mut orphans: Vec<_> = system
        .processes()
        .values()
        .filter(is_member)
        .filter(is_orphan)
        .collect();
    let spared = if orphans.is_empty() { None } else { spared() };
    orphans.retain(|orphan| may_be_killed(orphan, spared.as_deref()));
    kill_down_from(&system, orphans, spared);
}

fn may_be_killed(process: &Process, spared: Option<&[u32]>) -> bool {
    spared.is_some_and(|spared| !spared.contains(&process.pid().as_u32()))
}

fn kill_down_from<'a>(system: &'a System, mut family: Vec<&'a Process>, spared: Option<Vec<u32>>) {
    let mut killed = HashSet::new();
    while let Some(parent) = family.pop() {
        let is_child = |child: &&Process| {
            child.parent() == Some(parent.pid()) && child.start_time() >= parent.start_time()
        };
        if killed.insert(parent.pid()) {
            family.extend(
                system
                    .processes()
                    .values()
                    .filter(is_child)
                    .filter(|child| may_be_killed(child, spared.as_deref())),
            );
            parent.kill();
        }
    }
}

/// Kills the processes that carry one of `marks` or were [`enclose`]d with it, and on Unix those of `leader`'s
/// session and all their descendants.
/// Says how many of the marks were found.
pub fn kill_marked(marks: &[String], leader: Option<u32>) -> io::Result<usize> {
    let entry = |mark: &String| OsString::from(format!("{MARK}={mark}"));
    let mut found: HashSet<_> = marks
        .iter()
        .filter(|mark| native::kill_enclosed(mark))
        .map(entry)
        .collect();
    let marks: HashSet<_> = marks.iter().map(entry).collect();
    let own = Pid::from_u32(std::process::id());
    let mut system = System::new().map_err(io::Error::other)?;
    let mut doomed: HashSet<Pid> = leader.map(Pid::from_u32).into_iter().collect();
    let mut signalled = HashSet::new();
    for _ in 0..MAX_SWEEPS {
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let others: Vec<_> = system
            .processes()
            .values()
            .filter(|process| process.pid() != own)
            .collect();
        for process in &others {
            if let Some(mark) = process.environ().iter().find_map(|entry| marks.get(entry)) {
                doomed.insert(process.pid());
                found.insert(mark.clone());
            }
        }

        let relatives: Vec<_> = others
            .iter()
            .map(|process| (process.pid(), native::relatives(process)))
            .collect();
        loop {
            let known = doomed.len();
            for (pid, relatives) in &relatives {
                if relatives.iter().flatten().any(|relative| doomed.contains(relative)) {
                    doomed.insert(*pid);
                }
            }
            if doomed.len() == known {
                break;
            }
        }

        let alive = others
            .iter()
            .filter(|process| process.status() != ProcessStatus::Zombie);
        let fresh: Vec<_> = alive
            .filter(|process| doomed.contains(&process.pid()) && signalled.insert(process.pid()))
            .collect();
        if fresh.is_empty() {
            break;
        }
        for process in fresh {
            process.kill();
        }
    }
    Ok(found.len())
}
