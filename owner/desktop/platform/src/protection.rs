//! Keeps input away from the daemon's own windows, in which the owner approves an agent's requests.

use std::sync::{Mutex, MutexGuard, PoisonError};

use adom_log::LogError;

use crate::adapter::Adapter;
use crate::{Error, ErrorKind, Point, Result, WindowId};

/// Where an action would land.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    /// The action is aimed at this window, and reaches no other.
    Window(WindowId),
    /// The action reaches whichever window is at this point.
    Point(Point),
    /// The action reaches whichever window has the keyboard focus.
    Focus,
}

/// The ids of the processes whose windows no action may reach.
#[derive(Default)]
pub(crate) struct ProtectedProcesses(Mutex<Vec<u32>>);

impl ProtectedProcesses {
    /// Protects a process's windows.
    pub fn add(&self, pid: u32) {
        let mut pids = self.lock();
        if !pids.contains(&pid) {
            pids.push(pid);
        }
    }

    /// Ends the protection of a process's windows.
    pub fn remove(&self, pid: u32) {
        self.lock().retain(|protected| *protected != pid);
    }

    /// Fails if this process is protected. A `pid` of `None`, for an unknown process, passes.
    pub fn check_process(&self, pid: Option<u32>) -> Result<()> {
        let Some(pid) = pid else { return Ok(()) };
        let is_protected = self.lock().contains(&pid);
        if !is_protected {
            return Ok(());
        }
        let message = "that is Adom Bridge's own window, which only the owner may use";
        Err(Error::new(ErrorKind::Protected, message)
            .with_remedy("Aim at another window, or wait until they have closed it."))
    }

    /// Fails if the target is a protected window. It costs nothing while no process is protected.
    pub fn check_target(&self, adapter: &dyn Adapter, target: Target) -> Result<()> {
        let is_nothing_protected = self.lock().is_empty();
        if is_nothing_protected {
            return Ok(());
        }

        let found = match target {
            Target::Window(id) => Ok(Some(id)),
            Target::Point(point) => adapter.window_at(point),
            Target::Focus => adapter.focused(),
        };
        // A desktop that hides its windows, as GNOME on Wayland does, cannot be checked.
        let found = found.or_debug("cannot tell which window an action would reach");
        let Some(id) = found.flatten() else { return Ok(()) };

        let windows = adapter.list()?;
        match windows.iter().find(|window| window.id == id) {
            Some(window) => self.check_process(window.pid),
            None => Ok(()),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
