//! A terminal window in which the owner watches the build's log.

use std::process::Command;

use adom_bridge_sdk::{Code, Error, Host, Result};

use crate::build::LOG_NAME;

/// Each with what comes before the command that it is to run.
const TERMINALS: [(&str, &str); 6] = [
    ("x-terminal-emulator", "-e"),
    ("gnome-terminal", "--"),
    ("konsole", "-e"),
    ("xfce4-terminal", "-x"),
    ("foot", "--"),
    ("xterm", "-e"),
];

/// Gives the command that opens it. The script lies beside the log, so that no path is written into it.
pub fn prepare(host: &Host, linger: u32) -> Result<Command> {
    let (folder, closing) =
        (host.data_folder(), format!("This window closes in {linger} seconds."));
    let mut command;
    if cfg!(windows) {
        let script = format!(
            "Get-Content -Wait -Encoding UTF8 {LOG_NAME} | ForEach-Object {{
    $_
    if ($_ -cmatch '^BUILD_(OK|FAILED)') {{ '{closing}'; Start-Sleep {linger}; exit }}
}}\n"
        );
        std::fs::write(folder.join("watch.ps1"), script)?;
        command = Command::new(adom_os::system_program("cmd.exe"));
        command.args(
            "/c start powershell -NoProfile -ExecutionPolicy Bypass -File watch.ps1".split(' '),
        );
    } else {
        let script = format!(
            r#"#!/bin/sh
cd "$(dirname "$0")"
printf '\033]0;Hydrogen build\007'
tail -n +1 -f {LOG_NAME} &
until tail -n 1 {LOG_NAME} | grep -q '^BUILD_'; do sleep 1; done
echo '{closing}'
sleep {linger}
kill $!
"#
        );
        let file = folder.join("watch.command");
        adom_os::store::write(&file, script.as_bytes())?;
        adom_os::set_mode(&std::fs::File::open(&file)?, 0o700)?;
        let installed = TERMINALS.into_iter().find(|(name, _)| which::which(name).is_ok());
        let (terminal, flag) = (cfg!(target_os = "macos").then_some(("open", "-g")).or(installed))
            .ok_or_else(|| {
                Error::new(Code::NO_TERMINAL, "The desktop has no terminal for `show`.")
            })?;
        command = Command::new(terminal);
        command.arg(flag).arg(file);
    }
    command.current_dir(folder);
    Ok(command)
}
