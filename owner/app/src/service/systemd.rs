//! The service on Linux, which is a systemd user unit.

use std::path::PathBuf;

use adom_os::{Home, store};
use anyhow::{Context, Result};

use super::definition::Service;
use super::system::{run_tool, stop_daemon, write_file};

const UNIT: &str = "adom-bridge.service";

/// The `systemctl` command that tells systemd which screen the session has.
const IMPORT_SCREEN: [&str; 5] =
    ["import-environment", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_SESSION_TYPE"];

pub fn install(service: &Service, home: &Home) -> Result<()> {
    // This changes nothing, and only tests that systemd answers.
    systemctl(&["show-environment"])
        .context("this session has no systemd; start adom-bridge by its own means")?;

    write_file(&unit_file()?, unit_text(service).as_bytes())?;
    if service.needs_screen {
        write_file(&autostart_file()?, autostart_entry().as_bytes())?;
        systemctl(&IMPORT_SCREEN)?;
    } else {
        store::remove(&autostart_file()?)?;
        adom_os::print_error(
            "To keep it running while you are logged out, run: loginctl enable-linger",
        );
    }

    stop_daemon(home)?;
    systemctl(&["daemon-reload"])?;
    // Unlike `enable`, this also unlinks the unit from the target of an earlier installation.
    systemctl(&["reenable", UNIT])?;
    systemctl(&["restart", UNIT])
}

pub fn uninstall() -> Result<()> {
    store::remove(&autostart_file()?)?;
    let unit_file = unit_file()?;
    if unit_file.exists() {
        systemctl(&["disable", "--now", UNIT])?;
        store::remove(&unit_file)?;
        systemctl(&["daemon-reload"])?;
    }
    Ok(())
}

fn unit_file() -> Result<PathBuf> {
    Ok(config_folder()?.join("systemd/user").join(UNIT))
}

fn autostart_file() -> Result<PathBuf> {
    Ok(config_folder()?.join("autostart/adom-bridge.desktop"))
}

fn config_folder() -> Result<PathBuf> {
    dirs::config_dir().context("this user has no home folder")
}

fn systemctl(args: &[&str]) -> Result<()> {
    let mut all_args = vec!["--user"];
    all_args.extend(args);
    run_tool("systemctl", &all_args)?;
    Ok(())
}

/// Returns the text of the autostart entry, which starts the unit at login.
///
/// The entry is needed because not every desktop environment starts `graphical-session.target`, or
/// tells systemd about its screen.
fn autostart_entry() -> String {
    let import_screen = IMPORT_SCREEN.join(" ");
    format!(
        r#"[Desktop Entry]
Type=Application
Name=Adom Bridge
NoDisplay=true
Exec=sh -c "systemctl --user {import_screen}; systemctl --user start {UNIT}"
"#
    )
}

fn unit_text(service: &Service) -> String {
    let mut command_line = quoted(&service.program);
    for arg in &service.args {
        // systemd would expand a `$` in an argument.
        command_line += &format!(" {}", quoted(arg).replace('$', "$$"));
    }
    let home = quoted(&format!("ADOM_HOME={}", service.state_folder));
    let path = path_setting();

    let mut ordering = "";
    let mut wanted_by = "default.target";
    if service.needs_screen {
        ordering = "After=graphical-session.target\nPartOf=graphical-session.target\n";
        wanted_by = "graphical-session.target";
    }
    format!(
        "[Unit]
Description=Adom Bridge
{ordering}
[Service]
ExecStart={command_line}
Environment={home} {path}
Restart=on-failure
RestartSec=5
# Applications that an agent opened for the owner may hold unsaved work.
KillMode=process

[Install]
WantedBy={wanted_by}
"
    )
}

/// Passes on this login's PATH, since systemd's own lacks folders such as `~/.local/bin`.
fn path_setting() -> String {
    match std::env::var("PATH") {
        Ok(path) if !path.contains(char::is_control) => quoted(&format!("PATH={path}")),
        _ => String::new(),
    }
}

/// Quotes a word for a unit file, in which `%` would start a placeholder.
fn quoted(word: &str) -> String {
    let escaped = word.replace('\\', r"\\").replace('"', r#"\""#).replace('%', "%%");
    format!(r#""{escaped}""#)
}
