//! Looking into the thread that made a system call: its memory, its descriptors and its paths.
//!
//! All of this can change while it is read. So it tells only what the caller most likely means, and
//! the confinement never rests on it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use adom_os::seccomp;
use rustix::fs::{Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags};

use super::syscall::PathArgument;

/// Memory is read in pieces that end at a multiple of this, since the next page may not be there.
const PAGE_BYTES: u64 = 4096;
const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;
/// A lookup has to be repeated if anything on the computer is renamed or mounted during it.
const MAX_LOOKUP_ATTEMPTS: usize = 1000;
/// The folders in which a process finds its own descriptors by number.
const DESCRIPTOR_FOLDERS: &[&str] = &["/proc/self/fd", "/proc/thread-self/fd", "/dev/fd"];

/// Whether a link at the end of a path is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LastLink {
    Follow,
    Keep,
}

/// A thread inside the sandbox.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub thread: u32,
    /// The sandbox's root folder.
    pub root: BorrowedFd<'a>,
}

impl Caller<'_> {
    /// Reads a text that ends with a NUL from the caller's memory.
    pub fn read_text(&self, mut address: u64) -> io::Result<OsString> {
        let mut text = Vec::new();
        while text.len() < MAX_PATH_BYTES {
            let mut piece = vec![0; (PAGE_BYTES - address % PAGE_BYTES) as usize];
            seccomp::read_memory(self.thread, address, &mut piece)?;
            if let Some(length) = piece.iter().position(|byte| *byte == 0) {
                text.extend(&piece[..length]);
                return Ok(OsString::from_vec(text));
            }
            address = address.wrapping_add(piece.len() as u64);
            text.extend(piece);
        }
        Err(Errno::NAMETOOLONG.into())
    }

    /// Reads a path, and makes it absolute. No link in it is followed.
    pub fn read_path(&self, argument: PathArgument) -> io::Result<PathBuf> {
        let text = self.read_text(argument.address)?;
        if text.is_empty() {
            return Err(Errno::NOENT.into());
        }
        self.make_absolute(argument.base, Path::new(&text))
    }

    /// Joins a relative path to the folder with the descriptor `base`, or to the working folder.
    pub fn make_absolute(&self, base: i32, path: &Path) -> io::Result<PathBuf> {
        if path.is_absolute() {
            return Ok(path.to_owned());
        }
        let folder = if base == libc::AT_FDCWD {
            std::fs::read_link(format!("/proc/{}/cwd", self.thread))?
        } else {
            self.path_of_descriptor(base)?
        };
        Ok(folder.join(path))
    }

    /// Returns the path of one of the caller's open files. It fails for a pipe or the like.
    pub fn path_of_descriptor(&self, descriptor: i32) -> io::Result<PathBuf> {
        let path = std::fs::read_link(format!("/proc/{}/fd/{descriptor}", self.thread))?;
        if !path.is_absolute() {
            return Err(Errno::NOTDIR.into());
        }
        Ok(path)
    }

    /// Follows the links in an absolute path as the caller would. The last name need not exist.
    pub fn resolve(&self, path: &Path, last_link: LastLink) -> io::Result<PathBuf> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            path = self.without_own_descriptors(path)?;
            let Some((parent, name)) = split_last_name(&path) else {
                return path_of(&self.open_folder(&path)?);
            };
            let folder = self.open_folder(parent)?;
            let real_parent = path_of(&folder)?;

            let target = match last_link {
                LastLink::Follow => rustix::fs::readlinkat(&folder, name, Vec::new()).ok(),
                LastLink::Keep => None,
            };
            let Some(target) = target else { return Ok(real_parent.join(name)) };
            path = real_parent.join(OsStr::from_bytes(target.as_bytes()));
        }
        Err(Errno::LOOP.into())
    }

    /// Says whether the caller finds a folder at this absolute path.
    pub fn can_see(&self, folder: &Path) -> bool {
        self.open_folder(folder).is_ok()
    }

    /// Replaces a start such as `/proc/self/fd/3` by that descriptor's path. Only the caller itself
    /// could follow such a link.
    fn without_own_descriptors(&self, path: PathBuf) -> io::Result<PathBuf> {
        let found = DESCRIPTOR_FOLDERS
            .iter()
            .find_map(|folder| path.strip_prefix(folder).ok());
        let Some(from_number) = found else { return Ok(path) };

        let mut names = from_number.iter();
        let number = names.next().and_then(OsStr::to_str).unwrap_or_default();
        let descriptor = number.parse().map_err(|_| Errno::NOENT)?;
        let mut real_path = self.path_of_descriptor(descriptor)?;
        real_path.extend(names);
        Ok(real_path)
    }

    fn open_folder(&self, path: &Path) -> io::Result<OwnedFd> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        for _ in 0..MAX_LOOKUP_ATTEMPTS {
            match rustix::fs::openat2(self.root, path, flags, Mode::empty(), ResolveFlags::IN_ROOT)
            {
                Err(Errno::AGAIN) => {}
                outcome => return Ok(outcome?),
            }
        }
        Err(Errno::AGAIN.into())
    }

    /// Takes from `mode` the permissions that the caller's umask withholds from a new file.
    pub fn masked(&self, mode: u32) -> io::Result<Mode> {
        let umask = status_field(self.thread, "Umask")?;
        let umask = u32::from_str_radix(&umask, 8).map_err(io::Error::other)?;
        Ok(Mode::from_bits_truncate(mode & !umask))
    }

    /// Makes a descriptor of our own for one of the caller's.
    pub fn copy_descriptor(&self, descriptor: i32) -> io::Result<OwnedFd> {
        let process = open_related_process(self.thread, "Tgid")?;
        Ok(rustix::process::pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty())?)
    }
}

/// Opens the process whose id is in this field of a thread's status, such as `PPid`.
pub fn open_related_process(thread: u32, field: &str) -> io::Result<OwnedFd> {
    let id = status_field(thread, field)?.parse().map_err(io::Error::other)?;
    let id = Pid::from_raw(id).ok_or(Errno::SRCH)?;
    Ok(rustix::process::pidfd_open(id, PidfdFlags::empty())?)
}

fn status_field(thread: u32, field: &str) -> io::Result<String> {
    let status = std::fs::read(format!("/proc/{thread}/status"))?;
    // The thread's name is in there too, and need not be UTF-8.
    for line in String::from_utf8_lossy(&status).lines() {
        if let Some((name, value)) = line.split_once(':')
            && name == field
        {
            return Ok(value.trim().to_owned());
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}

/// Returns `None` for a path that ends in `.` or `..`, and so names no entry of a folder.
fn split_last_name(path: &Path) -> Option<(&Path, &OsStr)> {
    let text = path.as_os_str().as_bytes();
    if text.ends_with(b"/.") || text.ends_with(b"/./") {
        return None;
    }
    Some((path.parent()?, path.file_name()?))
}

/// Returns the path that an open folder has inside the sandbox.
fn path_of(folder: &impl AsFd) -> io::Result<PathBuf> {
    std::fs::read_link(format!("/proc/self/fd/{}", folder.as_fd().as_raw_fd()))
}
