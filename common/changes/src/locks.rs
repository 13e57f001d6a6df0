//! Locks on the paths that this process is changing, so that two calls never interleave on one.

use std::path::{Path, PathBuf};

use parking_lot::{Condvar, Mutex};

static LOCKED_PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static RELEASED: Condvar = Condvar::new();

/// A lock on some paths, which no other thread can lock until this is dropped.
pub struct PathLock {
    paths: Vec<PathBuf>,
}

impl PathLock {
    /// Waits until all of `paths` are free and locks them at once, so that there is no deadlock.
    pub fn acquire(paths: &[&Path]) -> Self {
        let paths: Vec<_> = paths.iter().map(|path| path.to_path_buf()).collect();
        let mut locked = LOCKED_PATHS.lock();
        while paths.iter().any(|path| locked.contains(path)) {
            RELEASED.wait(&mut locked);
        }
        locked.extend_from_slice(&paths);
        Self { paths }
    }
}

impl Drop for PathLock {
    fn drop(&mut self) {
        LOCKED_PATHS.lock().retain(|path| !self.paths.contains(path));
        RELEASED.notify_all();
    }
}
