//! A terminal window in which the owner watches the build's log.
//!
//! The window runs a script that lies beside the log, so that no path has to be written into it.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use adom_bridge_sdk::{Code, Error, Host, Result};

use super::log::FILE_NAME;

/// Linux terminals, each with its option for running a command.
const TERMINALS: [(&str, &str); 6] = [
    ("x-terminal-emulator", "-e"),
    ("gnome-terminal", "--"),
    ("konsole", "-e"),
    ("xfce4-terminal", "-x"),
    ("foot", "--"),
    ("xterm", "-e"),
];

/// Writes the script, and returns the command that opens the window.
///
/// The window closes `linger_seconds` after the build has ended.
pub fn prepare(host: &Host, linger_seconds: u32) -> Result<Command> {
    let folder = host.data_folder();
    let mut command = if cfg!(windows) {
        prepare_powershell(folder, linger_seconds)?
    } else {
        prepare_sh(folder, linger_seconds)?
    };
    command.current_dir(folder);
    Ok(command)
}

fn prepare_powershell(folder: &Path, linger_seconds: u32) -> Result<Command> {
    let notice = closing_notice(linger_seconds);
    let script = format!(
        "Get-Content -Wait -Encoding UTF8 {FILE_NAME} | ForEach-Object {{
    $_
    if ($_ -cmatch '^BUILD_(OK|FAILED)') {{ '{notice}'; Start-Sleep {linger_seconds}; exit }}
}}
"
    );
    std::fs::write(folder.join("watch.ps1"), script)?;

    let mut command = Command::new(adom_os::system_program("cmd.exe"));
    command.args(["/c", "start", "powershell"]);
    command.args(["-NoProfile", "-ExecutionPolicy", "Bypass", "-File", "watch.ps1"]);
    Ok(command)
}

/// Writes a script that titles the window, and shows the log until its last line is `BUILD_OK` or
/// `BUILD_FAILED`. Returns the command that runs the script in a terminal.
fn prepare_sh(folder: &Path, linger_seconds: u32) -> Result<Command> {
    let notice = closing_notice(linger_seconds);
    let script = format!(
        r#"#!/bin/sh
cd "$(dirname "$0")"
printf '\033]0;Hydrogen build\007'
tail -n +1 -f {FILE_NAME} &
until tail -n 1 {FILE_NAME} | grep -q '^BUILD_'; do sleep 1; done
echo '{notice}'
sleep {linger_seconds}
kill $!
"#
    );
    // On macOS, this extension makes `open` run the file in Terminal.
    let script_path = folder.join("watch.command");
    adom_os::store::write(&script_path, script.as_bytes())?;
    adom_os::set_mode(&File::open(&script_path)?, 0o700)?;

    let (terminal, option) = find_terminal()?;
    let mut command = Command::new(terminal);
    command.arg(option).arg(script_path);
    Ok(command)
}

/// Returns a program that opens a terminal, and the option to put before the script's path.
fn find_terminal() -> Result<(&'static str, &'static str)> {
    if cfg!(target_os = "macos") {
        // `-g` opens Terminal without bringing it to the front.
        return Ok(("open", "-g"));
    }
    for (terminal, option) in TERMINALS {
        if which::which(terminal).is_ok() {
            return Ok((terminal, option));
        }
    }
    Err(Error::new(Code::NO_TERMINAL, "The desktop has no terminal for `show`."))
}

fn closing_notice(linger_seconds: u32) -> String {
    format!("This window closes in {linger_seconds} seconds.")
}
