//! The lock that gives one process at a time the use of a state folder.

use std::io;

use adom_os::{Home, Lock, published};

const LOCK_FILE: &str = "daemon.lock";

/// The right to use a state folder. Dropping it lets another process take over.
pub struct StateLock {
    home: Home,
    _lock: Lock,
}

impl StateLock {
    /// Takes the lock, or returns `None` while another process has it.
    pub fn try_take(home: &Home) -> io::Result<Option<Self>> {
        let path = home.create_folder("")?.join(LOCK_FILE);
        let Some(lock) = Lock::try_take(&path)? else { return Ok(None) };

        // A daemon that was killed leaves its address, where anything may be listening by now.
        published::withdraw(&home.direct_api_file());
        Ok(Some(Self { home: home.clone(), _lock: lock }))
    }

    /// Returns the folder that is locked.
    pub(crate) fn home(&self) -> &Home {
        &self.home
    }
}
