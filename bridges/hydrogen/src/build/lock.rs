//! The lock that keeps builds and launches from overlapping.

use adom_bridge_sdk::{Code, Result};
use tokio::sync::{Mutex, MutexGuard};

use crate::errors::refusal;

static LOCK: Mutex<()> = Mutex::const_new(());

/// The sole right to build or launch Hydrogen, for as long as this is held.
pub struct BuildLock {
    _guard: MutexGuard<'static, ()>,
}

impl BuildLock {
    /// Takes the lock, or fails at once if another call has it.
    pub fn acquire() -> Result<Self> {
        let guard = LOCK.try_lock().map_err(|_| {
            refusal(Code::BUILD_IN_PROGRESS, "Hydrogen is being built or started.")
                .hint("Wait until hd_build_status says building:false.")
        })?;
        Ok(Self { _guard: guard })
    }

    /// Says whether some call has the lock.
    pub fn is_held() -> bool {
        LOCK.try_lock().is_err()
    }
}
