//! Reaching a relay's machine through a command, such as `ssh vm`.

use std::process::Command;

use anyhow::Context;

const CLI_NAME: &str = "adom-desktop";

/// Builds the command that runs `adom-desktop` with `args` on the machine that `via` reaches.
///
/// If `via` ends with the path of `adom-desktop`, that program is run. This is for a machine where
/// `adom-desktop` is not on the `PATH`.
pub fn via_command(via: &str, args: &[&str]) -> anyhow::Result<Command> {
    // On Windows a backslash separates folders, so it is doubled to keep it from being read as an
    // escape.
    let via = if cfg!(windows) {
        via.replace('\\', r"\\")
    } else {
        via.to_owned()
    };
    let words = shlex::split(&via).unwrap_or_default();
    let (program, via_args) = words
        .split_first()
        .context("--via is empty or has an unclosed quote")?;

    let mut command = Command::new(program);
    command.args(via_args);
    let last_word = via_args.last().unwrap_or(program);
    let already_names_cli = last_word.trim_end_matches(".exe").ends_with(CLI_NAME);
    if !already_names_cli {
        command.arg(CLI_NAME);
    }
    command.args(args);
    Ok(command)
}
