//! Checking a command line that the system's shell will run.

use std::process::Command;

use adom_daemon::Plan;
use adom_protocol::{Error, Result};

/// Windows' `cmd` takes 8,191 characters, and our own wrapping needs some of them.
const MAX_CMD_LINE: usize = 8000;

/// Shows the owner a command line, and returns the shell command that will run it.
pub fn plan_command_line(line: &str, plan: &mut Plan<'_>) -> Result<Command> {
    if line.trim().is_empty() || line.contains('\0') {
        return Err(Error::invalid("`command` is empty or holds a NUL."));
    }
    if cfg!(windows) && !fits_cmd(line) {
        let message = format!("cmd takes one line of at most {MAX_CMD_LINE} characters.");
        return Err(Error::invalid(message).hint("Use run_script."));
    }
    plan.show(line);

    // `fits_cmd` accepts a trailing newline. cmd takes only one line, so that newline is removed.
    let line = if cfg!(windows) { line.trim_end() } else { line };
    Ok(adom_os::shell(line))
}

fn fits_cmd(line: &str) -> bool {
    let is_one_line = !line.trim_end().contains(['\n', '\r']);
    is_one_line && line.encode_utf16().count() <= MAX_CMD_LINE
}
