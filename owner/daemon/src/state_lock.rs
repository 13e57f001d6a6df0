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
        // The empty name stands for the state folder itself.
        let path = home.create_folder("")?.join(LOCK_FILE);
        let Some(lock) = Lock::try_take(&path)? else { return Ok(None) };

        // A daemon that was killed leaves the file with its address behind. Any program may be
        // listening at that address by now, so the file is removed.
        published::withdraw(&home.direct_api_file());
        Ok(Some(Self { home: home.clone(), _lock: lock }))
    }

    /// Returns the folder that is locked.
    pub(crate) fn home(&self) -> &Home {
        &self.home
    }
}
