//! Making a change for a command, at exactly the path that was judged.
//!
//! Each function reaches its path one folder handle at a time, and follows no link. A failure is
//! the one that the command's own system call would have had.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::Path;

use adom_changes::paths::open_parent;
use adom_log::LogError;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use crate::obstacle::Obstacle;

/// Why a change was not made.
pub enum Failure {
    /// The system refused it, as it would have refused the command.
    System(io::Error),
    /// The confinement refused it.
    Blocked(Obstacle),
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::System(cause)
    }
}

impl From<Errno> for Failure {
    fn from(cause: Errno) -> Self {
        Self::System(cause.into())
    }
}

impl From<Obstacle> for Failure {
    fn from(obstacle: Obstacle) -> Self {
        Self::Blocked(obstacle)
    }
}

/// Opens a regular file with one name, for the command to hold. `mode` is that of a new file.
pub fn open(path: &Path, flags: OFlags, mode: Mode) -> Result<OwnedFd, Failure> {
    let (folder, name) = open_parent(path)?;
    // The file is emptied only once it has passed the checks. Without `NONBLOCK`, opening a pipe
    // would wait for its other end. With `PATH`, a folder could be opened.
    let cautious_flags = (flags - OFlags::TRUNC - OFlags::PATH)
        | (OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC);
    let file = rustix::fs::openat(&folder, name, cautious_flags, mode)?;

    let status = rustix::fs::fstat(&file)?;
    match FileType::from_raw_mode(status.st_mode) {
        FileType::RegularFile => {}
        // A folder that was opened out here would let the command walk up out of the sandbox.
        FileType::Directory => return Err(Errno::ISDIR.into()),
        _ => return Err(Obstacle::SpecialFile(path.to_owned()).into()),
    }
    if status.st_nlink > 1 {
        return Err(Obstacle::HardLinked(path.to_owned()).into());
    }

    rustix::fs::fcntl_setfl(&file, flags)?;
    if flags.contains(OFlags::TRUNC) && status.st_size > 0 {
        rustix::fs::ftruncate(&file, 0)?;
    }
    Ok(file)
}

pub fn make_folder(path: &Path, mode: Mode) -> Result<(), Failure> {
    let (folder, name) = open_parent(path)?;
    Ok(rustix::fs::mkdirat(&folder, name, mode)?)
}

pub fn make_link(path: &Path, target: &Path) -> Result<(), Failure> {
    let (folder, name) = open_parent(path)?;
    Ok(rustix::fs::symlinkat(target, &folder, name)?)
}

pub fn hard_link(from: &Path, to: &Path) -> Result<(), Failure> {
    let (from_folder, from_name) = open_parent(from)?;
    let (to_folder, to_name) = open_parent(to)?;
    Ok(rustix::fs::linkat(&from_folder, from_name, &to_folder, to_name, AtFlags::empty())?)
}

pub fn rename(from: &Path, to: &Path, flags: RenameFlags) -> Result<(), Failure> {
    let (from_folder, from_name) = open_parent(from)?;
    let (to_folder, to_name) = open_parent(to)?;
    Ok(rustix::fs::renameat_with(&from_folder, from_name, &to_folder, to_name, flags)?)
}

pub fn remove(path: &Path, flags: AtFlags) -> Result<(), Failure> {
    let (folder, name) = open_parent(path)?;
    Ok(rustix::fs::unlinkat(&folder, name, flags)?)
}

/// Puts `content` at `path` whole, as a new file that no command has open.
pub fn install(path: &Path, content: &[u8], mode: Mode) -> Result<(), Failure> {
    let (folder, name) = open_parent(path)?;
    let temporary = adom_transfer::temporary_name();
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::openat(&folder, &temporary, flags, mode)?);

    let mut outcome = file.write_all(content);
    if outcome.is_ok() {
        outcome = folder.rename(&temporary, &folder, name);
    }
    if outcome.is_err() {
        folder
            .remove_file(&temporary)
            .or_warn("cannot remove a temporary file");
    }
    Ok(outcome?)
}
