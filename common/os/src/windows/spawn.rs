//! Starting and ending processes.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use windows::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, HANDLE_FLAGS, SetHandleInformation};
use windows::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
};
use windows::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOBOBJECT_BASIC_LIMIT_INFORMATION,
    JobObjectBasicLimitInformation,
};
use windows::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess,
    PROCESS_TERMINATE, TerminateProcess,
};
use windows::core::Owned;

use super::trees::ask_job;

/// By its whole path, since a program of that name in the current folder, or beside ours, would be preferred.
pub fn system_program(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into()))
        .join("System32")
        .join(name)
}

/// A command line for `cmd`, on a console that speaks UTF-8.
///
/// `cmd` fixes its code page as it starts, so an outer one sets that first. The line passes it in a variable that is
/// expanded after parsing, and so is read only by the inner one.
pub fn shell(command_line: &str) -> Command {
    let [cmd, chcp] = ["cmd.exe", "chcp.com"].map(system_program);
    let mut command = Command::new(&cmd);
    command
        .args(["/d", "/v:on", "/c"])
        .arg(chcp)
        .args(["65001", "<nul", ">nul", "&"])
        .arg(cmd)
        .args(["/d", "/q", "/v:off", "/s", "/c", "!ADOM_LINE!"]);
    command
        .env("ADOM_LINE", format!("\"{command_line}\""))
        .env("WSL_UTF8", "1")
        .env("PYTHONIOENCODING", "utf-8");
    command
}

/// Gives the command a console of its own that has no window, so that it cannot read ours or die with it.
pub fn new_session(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW.0);
}

/// [`new_session`], and it inherits no pipe that our own caller may be waiting on, nor a job that would end it.
pub fn detach(command: &mut Command) {
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: the handles are the process's own, and stay open.
        let _ = unsafe {
            GetStdHandle(stream).and_then(|handle| {
                SetHandleInformation(handle, HANDLE_FLAG_INHERIT.0, HANDLE_FLAGS(0))
            })
        };
    }
    let limits = ask_job::<JOBOBJECT_BASIC_LIMIT_INFORMATION>(None, JobObjectBasicLimitInformation);
    let may_leave =
        limits.is_some_and(|limits| limits.LimitFlags.contains(JOB_OBJECT_LIMIT_BREAKAWAY_OK));
    command.creation_flags(
        (CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP).0
            | if may_leave { CREATE_BREAKAWAY_FROM_JOB.0 } else { 0 },
    );
}

/// Starts the command on this console. Windows cannot replace a process, so the caller is then to end.
pub fn replace_process(command: &mut Command) -> io::Result<()> {
    command.spawn().map(drop)
}

/// Lets the next child have these ends of two pipes, and gives the numbers that it will know them by.
pub fn inheritable_handles(
    reader: &io::PipeReader,
    writer: &io::PipeWriter,
) -> io::Result<Option<[usize; 2]>> {
    let handles = [reader.as_raw_handle(), writer.as_raw_handle()];
    for handle in handles {
        // SAFETY: the handle is borrowed from an open pipe.
        unsafe {
            SetHandleInformation(HANDLE(handle), HANDLE_FLAG_INHERIT.0, HANDLE_FLAG_INHERIT)
        }?;
    }
    Ok(Some(handles.map(|handle| handle as usize)))
}

/// Ends one of our own helper processes, which have nothing to save.
pub fn terminate(pid: u32) -> io::Result<()> {
    // SAFETY: the handle is new, and is closed when it is dropped.
    unsafe { Ok(TerminateProcess(*Owned::new(OpenProcess(PROCESS_TERMINATE, false, pid)?), 1)?) }
}

/// Asks an application's windows to close. A program that has none is not reached.
pub fn ask_to_end(pid: u32) -> io::Result<()> {
    let mut taskkill = Command::new(system_program("taskkill.exe"));
    new_session(taskkill.args(["/pid", &pid.to_string()]));
    taskkill.output().map(drop)
}

/// Windows has no signals.
pub fn signal_of(_status: ExitStatus) -> Option<i32> {
    None
}
