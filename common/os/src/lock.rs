use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// A lock on a file, which the operating system lets go when its holder ends, however it ends.
#[derive(Debug)]
pub struct Lock(#[allow(dead_code, reason = "held for its effect")] File);

impl Lock {
    /// `None` when another process holds it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    /// Waits until it is free.
    pub fn take(path: &Path) -> io::Result<Self> {
        let file = Self::open(path)?;
        file.lock()?;
        Ok(Self(file))
    }

    fn open(path: &Path) -> io::Result<File> {
        File::options().create(true).append(true).read(true).open(path)
    }
}
