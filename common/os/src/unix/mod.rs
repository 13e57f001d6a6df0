//! Linux and macOS.

mod files;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, target_os = "macos"))]
#[cfg_attr(target_os = "linux", allow(dead_code))]
mod macos;
mod trees;

use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};

pub(crate) use files::{apply_extras, path_from_bytes, read_extras};
pub use files::{
    check_folder_writable, copy_access_list, create_unnamed_file, exchange, has_writer, make_link,
    mode_of, name_open_file, set_mode, status_changed,
};
#[cfg(target_os = "linux")]
pub use linux::{
    adopt_login_path, default_browser, find_application, is_same_user, open_for_writing,
};
#[cfg(target_os = "macos")]
pub use macos::{
    adopt_login_path, default_browser, find_application, is_same_user, open_for_writing,
};
use rustix::process::{Pid, Resource, Rlimit, Signal};
use tokio::signal::unix::{SignalKind, signal};
pub use trees::enclose;
pub(crate) use trees::{kill_enclosed, relatives};

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// `None`, since here a child is given descriptors by number.
pub fn inheritable_handles(
    _: &io::PipeReader,
    _: &io::PipeWriter,
) -> io::Result<Option<[usize; 2]>> {
    Ok(None)
}

pub(crate) fn make_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    if folder.metadata()?.mode() & 0o077 != 0 {
        std::fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// A command line for the system's shell.
pub fn shell(command_line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg("--").arg(command_line);
    command
}

/// Starts the command in a session of its own, so that it cannot read our terminal or die with it.
#[allow(unsafe_code)]
pub fn new_session(command: &mut Command) {
    // SAFETY: setsid is async-signal-safe and touches no memory.
    unsafe { command.pre_exec(|| rustix::process::setsid().map(drop).map_err(io::Error::from)) };
}

/// [`new_session`], and it inherits no pipe that our own caller may be waiting on.
pub fn detach(command: &mut Command) {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    new_session(command);
}

/// Becomes the command, keeping this process's number, terminal and place under a service manager.
pub fn replace_process(command: &mut Command) -> io::Result<()> {
    Err(command.exec())
}

/// Puts the file or folder `new` at `path` in one step, and what was there at `old`.
pub fn replace(path: &Path, new: &Path, old: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    if path.is_dir() {
        renameat_with(CWD, new, CWD, path, RenameFlags::EXCHANGE)?;
        return std::fs::rename(new, old);
    }
    std::fs::File::open(new)?.sync_all()?;
    std::fs::hard_link(path, old)?;
    std::fs::rename(new, path)
}

/// The PATH finds it.
pub fn system_program(name: &str) -> std::path::PathBuf {
    name.into()
}

/// Asks a process to end.
pub fn terminate(pid: u32) -> io::Result<()> {
    let pid = i32::try_from(pid)
        .ok()
        .and_then(Pid::from_raw)
        .ok_or(io::ErrorKind::InvalidInput)?;
    Ok(rustix::process::kill_process(pid, Signal::TERM)?)
}

pub use terminate as ask_to_end;

/// Has the Finder show a file or folder selected in its folder, without opening it.
pub fn reveal(path: &Path) -> io::Result<()> {
    let output = Command::new("/usr/bin/open").arg("-R").arg(path).output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr)))
    }
}

/// Network folders are mounted here, and have no paths of their own.
pub(crate) fn mapped_shares() -> Vec<String> {
    Vec::new()
}

pub(crate) fn decode_console(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The signal that ended a process, if one did.
pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Resolves when this process is asked to end. It listens from the moment of this call.
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Lets this process hold `wanted` descriptors, or as near as the system allows.
pub fn raise_open_file_limit(wanted: u64) {
    let Rlimit { current, maximum } = rustix::process::getrlimit(Resource::Nofile);
    // macOS claims no limit, and refuses more than this.
    let wanted = if cfg!(target_os = "macos") {
        wanted.min(10_240)
    } else {
        wanted
    };
    let current = current.map(|current| current.max(wanted.min(maximum.unwrap_or(wanted))));
    // Failing leaves the old limit, which serves all but a large fleet.
    let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

/// Throws away what was typed at the terminal and not yet read.
pub fn discard_typed_ahead() {
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// Has the allocator keep a few megabytes of freed memory. By default glibc hands each burst of buffers back to the
/// kernel, and faulting them in again was a third of a tunnel's time. Call it before any thread allocates.
#[allow(unsafe_code)]
pub fn keep_freed_memory() {
    // SAFETY: mallopt takes the allocator's own lock, and only sets numbers.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
        // Each further arena would keep as much again, where `malloc_trim` does not reach.
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Hands back what [`keep_freed_memory`] has kept, for a process that has fallen idle.
#[allow(unsafe_code)]
pub fn release_freed_memory() {
    // SAFETY: malloc_trim takes the allocator's own locks, and touches only free memory.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
