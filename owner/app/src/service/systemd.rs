//! A systemd user unit.

use std::path::PathBuf;

use adom_os::{Home, store};
use anyhow::{Context, Result};

use super::{Service, stop_daemon, tool, write};

const UNIT: &str = "adom-bridge.service";

/// Not every desktop starts `graphical-session.target`, or tells systemd of its screen.
const AUTOSTART: &str = r#"[Desktop Entry]
Type=Application
Name=Adom Bridge
NoDisplay=true
Exec=sh -c "systemctl --user import-environment DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_SESSION_TYPE; systemctl --user start adom-bridge.service"
"#;
const SCREEN: [&str; 4] = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_SESSION_TYPE"];

/// The unit, and the autostart entry.
fn files() -> Result<[PathBuf; 2]> {
    let config = dirs::config_dir().context("this user has no home folder")?;
    Ok([config.join("systemd/user").join(UNIT), config.join("autostart/adom-bridge.desktop")])
}

fn systemctl(args: &[&str]) -> Result<()> {
    tool("systemctl", &[&["--user"], args].concat()).map(drop)
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

fn unit(service: &Service) -> String {
    let args: String = service
        .args
        .iter()
        .map(|word| format!(" {}", quoted(word).replace('$', "$$")))
        .collect();
    let (program, home) =
        (quoted(&service.program), quoted(&format!("ADOM_HOME={}", service.state_folder)));
    // systemd's own lacks the folders that a login adds, such as ~/.local/bin.
    let path = std::env::var("PATH")
        .ok()
        .filter(|path| !path.contains(char::is_control));
    let path = path.map(|path| quoted(&format!("PATH={path}"))).unwrap_or_default();
    let (order, target) = match service.needs_screen {
        true => (
            "After=graphical-session.target\nPartOf=graphical-session.target\n",
            "graphical-session",
        ),
        false => ("", "default"),
    };
    format!(
        "[Unit]
Description=Adom Bridge
{order}
[Service]
ExecStart={program}{args}
Environment={home} {path}
Restart=on-failure
RestartSec=5
# Applications that an agent opened for the owner may hold unsaved work.
KillMode=process

[Install]
WantedBy={target}.target
"
    )
}

pub fn install(service: &Service, home: &Home) -> Result<()> {
    systemctl(&["show-environment"])
        .context("this session has no systemd; start adom-bridge by its own means")?;
    let [unit_file, autostart] = files()?;
    write(&unit_file, unit(service).as_bytes())?;
    if service.needs_screen {
        write(&autostart, AUTOSTART.as_bytes())?;
        systemctl(&[&["import-environment"], &SCREEN[..]].concat())?;
    } else {
        store::remove(&autostart)?;
        adom_os::say("To keep it running while you are logged out, run: loginctl enable-linger");
    }
    stop_daemon(home)?;
    [&["daemon-reload"][..], &["reenable", UNIT], &["restart", UNIT]]
        .into_iter()
        .try_for_each(systemctl)
}

pub fn uninstall() -> Result<()> {
    let [unit_file, autostart] = files()?;
    store::remove(&autostart)?;
    if unit_file.exists() {
        systemctl(&["disable", "--now", UNIT])?;
        store::remove(&unit_file)?;
        systemctl(&["daemon-reload"])?;
    }
    Ok(())
}
