//! Exclusive locks between processes.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// A lock on a file. The system releases it when this is dropped or the process ends in any way.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Takes the lock, or returns `None` at once if another process holds it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file = open_or_create(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Waits until the lock is free, and takes it.
    pub fn take(path: &Path) -> io::Result<Self> {
        let file = open_or_create(path)?;
        file.lock()?;
        Ok(Self { _file: file })
    }
}

fn open_or_create(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).read(true).open(path)
}
