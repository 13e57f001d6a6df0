//! The steps that every way of starting a process shares.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use adom_daemon::Cx;
use adom_protocol::{Code, Error, Result};

use super::stage::{NO_EXIT_CODE, Stage};

/// No pipe holds more than this, so output beyond it was written after the process ended.
pub const MAX_PIPE_BYTES: usize = 1 << 20;

/// Shells report a process that a signal ended as this plus the signal's number.
const SIGNAL_EXIT_BASE: i32 = 128;

/// Gives a command its working folder, the desktop's environment and a session of its own.
///
/// It also sets the call's mark, an environment variable by which the command's descendants are
/// found when they have to be killed.
pub fn prepare(cx: &Cx, command: &mut Command, cwd: &Path) -> Result<()> {
    check_is_folder(cwd)?;
    // A network folder's path looks like `\\server\share`.
    let is_network_folder = cwd.to_string_lossy().starts_with(r"\\");
    if is_run_by_cmd(command) && is_network_folder {
        // cmd would run in the Windows folder instead, and say so only in passing.
        return Err(Error::invalid("cmd cannot work in a network folder.")
            .hint("Use a mapped drive, or run_script with PowerShell."));
    }

    command
        .current_dir(cwd)
        .env(adom_os::processes::JOB_VARIABLE, cx.mark());
    adom_os::set_env(command, cx.desktop_env());
    adom_os::new_session(command);
    Ok(())
}

/// Fails unless there is a folder at `cwd`.
pub fn check_is_folder(cwd: &Path) -> Result<()> {
    if cwd.is_dir() {
        return Ok(());
    }
    let error = Error::new(Code::NOT_FOUND, format!("cwd {} is not a folder.", cwd.display()))
        .hint("Make it first, or leave out `cwd`.");
    Err(Stage::Spawn.fail(error))
}

/// Says whether Windows' `cmd` interprets the command's arguments.
fn is_run_by_cmd(command: &Command) -> bool {
    if !cfg!(windows) {
        return false;
    }
    let program = lower_case_program(command);
    is_batch_file(command) || program.file_stem().is_some_and(|stem| stem == "cmd")
}

/// Says whether the command runs a Windows batch file.
pub fn is_batch_file(command: &Command) -> bool {
    if !cfg!(windows) {
        return false;
    }
    let program = lower_case_program(command);
    program
        .extension()
        .is_some_and(|extension| extension == "bat" || extension == "cmd")
}

fn lower_case_program(command: &Command) -> PathBuf {
    command.get_program().to_ascii_lowercase().into()
}

/// Builds the error for a command that the system could not start.
pub fn spawn_error(command: &Command, cause: io::Error) -> Error {
    let hint = if cause.kind() == io::ErrorKind::ArgumentListTooLong {
        "Use run_script for long text."
    } else {
        "Check that it is installed on the desktop."
    };
    let program = command.get_program().display();
    let error = Error::io(format_args!("Cannot start {program}"), cause);
    Stage::Spawn.fail(error).hint(hint)
}

/// Returns the exit code that a shell would report for `status`.
pub fn exit_code(status: ExitStatus) -> i32 {
    if let Some(code) = status.code() {
        return code;
    }
    match adom_os::signal_of(status) {
        Some(signal) => SIGNAL_EXIT_BASE + signal,
        None => NO_EXIT_CODE,
    }
}
