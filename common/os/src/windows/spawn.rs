//! The starting and ending of other processes.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use adom_log::LogError;
use windows::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, HANDLE_FLAGS, SetHandleInformation};
use windows::Win32::Globalization::{CP_OEMCP, MultiByteToWideChar};
use windows::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
};
use windows::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, PROCESS_TERMINATE,
    TerminateProcess,
};

use super::jobs::{self, KILLED_EXIT_CODE};
use super::win32::open_process;
use crate::pipes::PipeHandles;

const UTF8_CODE_PAGE: &str = "65001";

/// Returns the whole path of one of the system's own programs.
///
/// Given a bare name, Windows would prefer a program in the current folder or beside ours.
pub fn system_program(name: &str) -> PathBuf {
    let system_root = std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    Path::new(&system_root).join("System32").join(name)
}

/// Makes a command that runs `command_line` in `cmd`, on a console that speaks UTF-8.
///
/// `cmd` reads the console's code page only as it starts. So an outer `cmd` sets the code page, and
/// then starts an inner `cmd`. Only the inner one must interpret the command line. So the line
/// travels in a variable, which the outer one expands after it has finished parsing.
pub fn shell(command_line: &str) -> Command {
    let cmd = system_program("cmd.exe");
    let chcp = system_program("chcp.com");

    let mut command = Command::new(&cmd);
    // The outer `cmd` skips start-up commands (`/d`), and expands `!NAME!` after parsing (`/v:on`).
    command.args(["/d", "/v:on", "/c"]);
    command.arg(chcp).args([UTF8_CODE_PAGE, "<nul", ">nul", "&"]);
    // The inner `cmd` echoes nothing (`/q`), and strips the quotes around the line (`/s`).
    command
        .arg(cmd)
        .args(["/d", "/q", "/v:off", "/s", "/c", "!ADOM_LINE!"]);
    command
        .env("ADOM_LINE", format!("\"{command_line}\""))
        // `wsl.exe` and Python choose their own encodings, so each is told to use UTF-8.
        .env("WSL_UTF8", "1")
        .env("PYTHONIOENCODING", "utf-8");
    command
}

/// Gives the command a windowless console of its own, so that it cannot read ours or die with it.
pub fn new_session(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW.0);
}

/// Does what [`new_session`] does, and keeps the command from inheriting any pipe that our own
/// caller may be waiting on. If our job object allows it, the command also leaves that job, so that
/// it does not end with the job.
pub fn detach(command: &mut Command) {
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        stop_inheritance(stream).or_debug("cannot keep a standard stream from being inherited");
    }

    let mut flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    if jobs::own_job_allows_breakaway() {
        flags |= CREATE_BREAKAWAY_FROM_JOB;
    }
    command.creation_flags(flags.0);
}

fn stop_inheritance(stream: STD_HANDLE) -> windows::core::Result<()> {
    let cleared = HANDLE_FLAGS(0);
    // SAFETY: the handle is the process's own, and stays open.
    unsafe {
        let handle = GetStdHandle(stream)?;
        SetHandleInformation(handle, HANDLE_FLAG_INHERIT.0, cleared)
    }
}

/// Starts the command on this console. Windows cannot replace a process, so the caller then ends.
pub fn replace_process(command: &mut Command) -> io::Result<()> {
    command.spawn()?;
    Ok(())
}

/// Lets the next child inherit these ends of two pipes, and returns the numbers of their handles.
pub fn inheritable_handles(
    reader: &io::PipeReader,
    writer: &io::PipeWriter,
) -> io::Result<Option<PipeHandles>> {
    let reader_number = allow_inheritance(reader)?;
    let writer_number = allow_inheritance(writer)?;
    Ok(Some(PipeHandles { reader: reader_number, writer: writer_number }))
}

fn allow_inheritance(pipe: &impl AsRawHandle) -> io::Result<usize> {
    let handle = pipe.as_raw_handle();
    // SAFETY: the handle is borrowed from an open pipe.
    unsafe { SetHandleInformation(HANDLE(handle), HANDLE_FLAG_INHERIT.0, HANDLE_FLAG_INHERIT) }?;
    Ok(handle as usize)
}

/// Ends one of our own helper processes at once, since they have nothing to save.
pub fn terminate(pid: u32) -> io::Result<()> {
    let process = open_process(pid, PROCESS_TERMINATE)?;
    // SAFETY: the handle is open.
    unsafe { TerminateProcess(*process, KILLED_EXIT_CODE) }?;
    Ok(())
}

/// Asks an application's windows to close. A program that has no window is not reached.
pub fn ask_to_end(pid: u32) -> io::Result<()> {
    let mut taskkill = Command::new(system_program("taskkill.exe"));
    taskkill.args(["/pid", &pid.to_string()]);
    new_session(&mut taskkill);
    taskkill.output()?;
    Ok(())
}

/// Returns `true`. On Windows only the attempt shows whether a process can be ended.
pub fn may_end(_pid: u32) -> bool {
    true
}

/// Returns `None`, since Windows has no signals.
pub fn signal_of(_status: ExitStatus) -> Option<i32> {
    None
}

/// Decodes a program's output from the console's default code page.
pub(crate) fn decode_console(bytes: &[u8]) -> String {
    // No byte gives more than one UTF-16 unit.
    let mut units = vec![0; bytes.len()];
    // SAFETY: both buffers come with their lengths.
    let count =
        unsafe { MultiByteToWideChar(CP_OEMCP, Default::default(), bytes, Some(&mut units)) };
    units.truncate(usize::try_from(count).unwrap_or(0));
    String::from_utf16_lossy(&units)
}
