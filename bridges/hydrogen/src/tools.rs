//! Running the owner's own git, cargo and pnpm.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use tokio::process::Command;

const MAX_QUOTED_STDERR_LENGTH: usize = 1500;

/// Finds a tool on the PATH. On Windows pnpm is a `.cmd` file, which only such a search finds.
pub fn find(program: &str) -> Result<PathBuf> {
    which::which(program).map_err(|_| {
        Error::new(Code::TOOL_NOT_FOUND, format!("{program} is not on the desktop's PATH."))
    })
}

/// Builds a command for a tool, set up to ask no questions and to print without colours.
pub fn command(program: &str, args: &[&str], folder: &Path) -> Result<Command> {
    let mut command = Command::new(find(program)?);
    command.args(args).current_dir(folder).stdin(Stdio::null());
    command.envs([("GIT_TERMINAL_PROMPT", "0"), ("CARGO_TERM_COLOR", "never"), ("NO_COLOR", "1")]);
    Ok(command)
}

/// Runs a tool to its end, and returns what it printed, trimmed.
pub async fn output_of(program: &str, args: &[&str], folder: &Path) -> Result<String> {
    let output = command(program, args, folder)?.kill_on_drop(true).output().await?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let stderr = clipped(String::from_utf8_lossy(&output.stderr).trim(), MAX_QUOTED_STDERR_LENGTH);
    let message = format!("`{program} {}` failed: {stderr}", args.join(" "));
    Err(Error::new(Code::TOOL_FAILED, message))
}
