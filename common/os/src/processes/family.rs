//! The killing of a process's descendants, found by the links from parent to child.

use std::collections::HashSet;

use sysinfo::{Pid, Process, System};

use super::identity::Identity;
use super::snapshot;
use crate::native;

/// The processes to leave running.
enum Spared {
    Only(Vec<u32>),
    All,
}

impl Spared {
    /// Spares every process if it is not known which ones to spare.
    fn from_ids(ids: Option<Vec<u32>>) -> Self {
        match ids {
            Some(ids) => Self::Only(ids),
            None => Self::All,
        }
    }

    fn includes(&self, process: &Process) -> bool {
        match self {
            Self::Only(ids) => ids.contains(&process.pid().as_u32()),
            Self::All => true,
        }
    }
}

/// Kills `head` and its descendants, and says whether `head` was running.
///
/// `list_spared` returns the ids of descendants to leave running, along with their own descendants.
/// It returns `None` if it cannot tell which to spare, and then every descendant is spared.
pub fn kill_family(head: Identity, list_spared: impl FnOnce() -> Option<Vec<u32>>) -> bool {
    let Some(system) = snapshot::of_all() else { return false };
    let Some(head) = head.find_in(&system) else { return false };

    let spared = Spared::from_ids(list_spared());
    kill_with_descendants(&system, vec![head], &spared);
    true
}

/// Kills what is left in the session of `leader`, a process that has just ended.
///
/// `list_spared` works as in [`kill_family`]. This does nothing on Windows, which has no sessions.
pub fn kill_orphans(leader: u32, list_spared: impl FnOnce() -> Option<Vec<u32>>) {
    let Some(system) = snapshot::of_all() else { return };
    let session = Pid::from_u32(leader);
    let mut orphans: Vec<_> = system
        .processes()
        .values()
        .filter(|process| is_orphan_in(session, process, &system))
        .collect();
    if orphans.is_empty() {
        return;
    }

    let spared = Spared::from_ids(list_spared());
    orphans.retain(|orphan| !spared.includes(orphan));
    kill_with_descendants(&system, orphans, &spared);
}

/// Says whether `process` is in the session while its parent is not.
fn is_orphan_in(session: Pid, process: &Process, system: &System) -> bool {
    let is_member = |process: &Process| native::session_of(process) == Some(session);
    let parent = process.parent().and_then(|pid| system.process(pid));
    is_member(process) && !parent.is_some_and(is_member)
}

fn kill_with_descendants<'a>(system: &'a System, mut pending: Vec<&'a Process>, spared: &Spared) {
    let mut killed = HashSet::new();
    while let Some(parent) = pending.pop() {
        let is_new = killed.insert(parent.pid());
        if !is_new {
            continue;
        }
        for process in system.processes().values() {
            if is_child_of(parent, process) && !spared.includes(process) {
                pending.push(process);
            }
        }
        parent.kill();
    }
}

fn is_child_of(parent: &Process, process: &Process) -> bool {
    // Process ids are reused. If `process` is older than `parent`, its real parent was an earlier
    // process with the same id.
    process.parent() == Some(parent.pid()) && process.start_time() >= parent.start_time()
}
