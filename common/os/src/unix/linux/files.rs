//! The operations on files that Linux does its own way.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use adom_log::LogError;
use cap_std::fs::Dir;
use libc::c_int;
use rustix::fs::{Mode, OFlags};

use crate::probe::paths_in;

/// The `fcntl` command that chooses the signal for a broken lease. The `libc` crate lacks it.
const F_SETSIG: c_int = 10;
const USER_WRITE_BIT: u32 = 0o200;
/// The mode of any new file, before the umask is applied.
const NEW_FILE_MODE: u32 = 0o666;

/// Gives `new` the access control list of `old`.
///
/// On Linux that list is part of [`crate::OwnerAndAttributes`], so nothing is left to do.
pub fn copy_access_list(_old: &File, _new: &File) -> io::Result<()> {
    Ok(())
}

/// Makes a file that has no name, and so leaves nothing behind after a crash.
///
/// Only some of Linux's file systems can do this.
pub fn create_unnamed_file(folder: &Dir) -> io::Result<File> {
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let descriptor = rustix::fs::openat(folder, ".", flags, Mode::from_raw_mode(NEW_FILE_MODE))?;
    Ok(descriptor.into())
}

/// Says whether any program has this file open for writing. `file` must be open for reading only.
///
/// It finds out by asking for a *read lease*, which the kernel refuses if the file has a writer.
/// That is far quicker than looking at every process.
pub fn has_writer(file: &File) -> bool {
    // If a writer opens the file during the lease, the kernel signals us. The default signal would
    // end this process, so this chooses `SIGURG`, which is ignored.
    let made_harmless = fcntl(file, F_SETSIG, libc::SIGURG);
    if made_harmless.is_err() {
        return false;
    }
    if let Err(error) = fcntl(file, libc::F_SETLEASE, libc::F_RDLCK) {
        // Only `EAGAIN` means a writer. Any other error means that leases cannot be used here.
        return error.raw_os_error() == Some(libc::EAGAIN);
    }
    fcntl(file, libc::F_SETLEASE, libc::F_UNLCK).or_debug("cannot give up a file's lease");
    false
}

/// Runs `F_SETSIG` or `F_SETLEASE`.
#[allow(unsafe_code)]
fn fcntl(file: &File, command: c_int, argument: c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open, and both commands that this module uses take a number.
    let status = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
    if status != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Returns those of `paths` that some program of this user has open for writing.
pub fn open_for_writing<'a>(paths: impl IntoIterator<Item = &'a Path>) -> HashSet<&'a Path> {
    let candidates: HashSet<_> = paths.into_iter().collect();
    let mut written = HashSet::new();
    if candidates.is_empty() {
        return written;
    }

    for process in paths_in(Path::new("/proc")) {
        for descriptor in paths_in(&process.join("fd")) {
            let Ok(target) = descriptor.read_link() else { continue };
            let Some(&path) = candidates.get(target.as_path()) else { continue };
            if is_writable(&descriptor) {
                written.insert(path);
            }
        }
    }
    written
}

/// Reads a descriptor's link in `/proc`, whose permission bits show how the file was opened.
fn is_writable(descriptor: &Path) -> bool {
    let Ok(link) = descriptor.symlink_metadata() else { return false };
    link.mode() & USER_WRITE_BIT != 0
}
