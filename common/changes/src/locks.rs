//! The paths that this process is changing, so that two calls never interleave on one.

use std::path::{Path, PathBuf};

use parking_lot::{Condvar, Mutex};

static BUSY: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static FREED: Condvar = Condvar::new();

/// Some paths, which no other thread can lock until this is dropped.
pub(crate) struct PathLock(Vec<PathBuf>);

impl PathLock {
    /// Takes all of `paths` at once, so that two holders cannot wait on each other.
    pub fn take(paths: &[&Path]) -> Self {
        let wanted: Vec<_> = paths.iter().map(|path| path.to_path_buf()).collect();
        let mut busy = BUSY.lock();
        while wanted.iter().any(|path| busy.contains(path)) {
            FREED.wait(&mut busy);
        }
        busy.extend(wanted.iter().cloned());
        Self(wanted)
    }
}

impl Drop for PathLock {
    fn drop(&mut self) {
        BUSY.lock().retain(|path| !self.0.contains(path));
        FREED.notify_all();
    }
}
