//! Windows that no input may reach, because they speak for the owner.

use std::sync::{Mutex, PoisonError};

use crate::adapter::Adapter;
use crate::{Error, ErrorKind, Result, WindowId};

/// The processes whose windows those are.
#[derive(Default)]
pub(crate) struct Protected(Mutex<Vec<u32>>);

impl Protected {
    pub fn set(&self, pid: u32, is_protected: bool) {
        let mut pids = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pids.retain(|other| *other != pid);
        pids.extend(is_protected.then_some(pid));
    }

    fn pids(&self) -> Vec<u32> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn refuse_process(&self, pid: Option<u32>) -> Result<()> {
        if pid.is_some_and(|pid| self.pids().contains(&pid)) {
            return Err(Error::new(
                ErrorKind::Protected,
                "that is Adom Bridge's own window, which only the owner may use",
            )
            .with_remedy("Aim at another window, or wait until they have closed it."));
        }
        Ok(())
    }

    /// `target` is asked for only while something is protected. A desktop that hides its windows cannot be checked.
    pub fn refuse(
        &self,
        adapter: &dyn Adapter,
        target: impl FnOnce() -> Result<Option<WindowId>>,
    ) -> Result<()> {
        let Some(Ok(Some(id))) = (!self.pids().is_empty()).then(target) else { return Ok(()) };
        self.refuse_process(
            adapter
                .list()?
                .into_iter()
                .find(|window| window.id == id)
                .and_then(|window| window.pid),
        )
    }
}
