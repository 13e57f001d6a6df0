//! The daemon's windows, which run in processes of their own.

mod arming;
mod link;
mod main_window;
mod os;
mod prompt;
mod recorder;
mod script;
mod test_window;
mod theme;
mod widgets;
mod words;

use clap::Parser;

/// Shows a window of Adom Bridge. The daemon starts it; run `adom-bridge` instead.
#[derive(Parser)]
#[command(name = "adom-bridge-window", version)]
enum Role {
    Main,
    Prompt,
    Recorder,
    /// The tray item, notifications and overlays
    Presence,
    /// Starts the daemon without a console window, for Windows's logon task
    Daemon {
        home: std::path::PathBuf,
        #[arg(allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// The window that `desktop_ui_selftest` drives
    Test {
        title: String,
        shade: u8,
    },
}

pub fn run() -> anyhow::Result<()> {
    match Role::parse() {
        Role::Main => main_window::run(),
        Role::Prompt => prompt::run(),
        Role::Recorder => recorder::run(),
        Role::Presence => adom_presence::run(),
        Role::Daemon { home, flags } => {
            let mut daemon =
                std::process::Command::new(adom_os::sibling(adom_os::program()?, "adom-bridge"));
            daemon
                .args(flags)
                .stderr(std::fs::File::create(home.join("daemon.log"))?)
                .env("ADOM_HOME", home);
            adom_os::new_session(&mut daemon);
            Ok(daemon.status().map(drop)?)
        }
        Role::Test { title, shade } => test_window::run(&title, shade),
    }
}
