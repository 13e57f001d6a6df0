//! The starting and ending of other processes.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use rustix::process::{Pid, Signal};

use crate::pipes::PipeHandles;

/// The first descriptor after standard input, output and error.
const FIRST_EXTRA_DESCRIPTOR: i32 = 3;

/// Returns what to run for one of the system's own programs. Here the `PATH` finds it by name.
pub fn system_program(name: &str) -> PathBuf {
    name.into()
}

/// Makes a command that runs `command_line` in the system's shell.
pub fn shell(command_line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg("--").arg(command_line);
    command
}

/// Gives the command a session of its own, so that it cannot read our terminal or die with it.
#[allow(unsafe_code)]
pub fn new_session(command: &mut Command) {
    // SAFETY: `start_session` makes one async-signal-safe call, and allocates nothing.
    unsafe { command.pre_exec(start_session) };
}

fn start_session() -> io::Result<()> {
    rustix::process::setsid()?;
    Ok(())
}

/// Does what [`new_session`] does, and keeps the command from inheriting any pipe that our own
/// caller may be waiting on.
pub fn detach(command: &mut Command) {
    let still_inherited = &[];
    close_fds::set_fds_cloexec_threadsafe(FIRST_EXTRA_DESCRIPTOR, still_inherited);
    new_session(command);
}

/// Becomes the command, which keeps this process's id, terminal and place under a service manager.
pub fn replace_process(command: &mut Command) -> io::Result<()> {
    Err(command.exec())
}

/// Returns `None`. Only on Windows does a child need to be told the handles of its pipes.
pub fn inheritable_handles(
    _reader: &io::PipeReader,
    _writer: &io::PipeWriter,
) -> io::Result<Option<PipeHandles>> {
    Ok(None)
}

/// Ends one of our own helper processes, by sending it `SIGTERM`.
pub fn terminate(pid: u32) -> io::Result<()> {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    let pid = pid.ok_or(io::ErrorKind::InvalidInput)?;
    rustix::process::kill_process(pid, Signal::TERM)?;
    Ok(())
}

/// Asks an application to end. Here that is the same as [`terminate`].
pub fn ask_to_end(pid: u32) -> io::Result<()> {
    terminate(pid)
}

/// Says whether the system lets this user end a process.
pub fn may_end(pid: u32) -> bool {
    let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) else { return false };
    rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::PERM)
}

/// Returns the signal that ended a process, if one did.
pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Decodes a program's output as the terminal would, which here is as UTF-8.
pub(crate) fn decode_console(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
