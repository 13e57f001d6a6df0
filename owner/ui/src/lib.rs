//! The daemon's windows, on the owner's computer.
//!
//! The daemon loads no graphics. It starts `adom-bridge-window` once for each window, with the
//! window's kind as the argument, and exchanges lines of JSON with it over its pipes (`daemon`).
//!
//! The windows are `main_window`, `prompt`, `recorder` and `test_window`. They are drawn with egui,
//! from the parts in `widgets` and `text_view` and the colours in `theme`.

mod daemon;
mod format;
mod input_guard;
mod main_window;
mod os;
mod prompt;
mod recorder;
mod test_window;
mod text_view;
mod theme;
mod widgets;
mod window;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;

/// Shows a window of Adom Bridge. The daemon starts it; run `adom-bridge` instead.
#[derive(Parser)]
#[command(name = "adom-bridge-window", version)]
enum Mode {
    /// The window with the activity, the permissions and the settings
    Main,
    /// The question that is waiting for the owner
    Prompt,
    /// The indicator that an agent may be recording the screen
    Recorder,
    /// The tray item, notifications and overlays
    Presence,
    /// Starts the daemon without a console window, for Windows's logon task
    Daemon {
        /// The daemon's state folder
        home: PathBuf,
        /// The daemon's own flags
        #[arg(allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// The window that `desktop_ui_selftest` drives
    Test {
        /// The window's title
        title: String,
        /// The green in its magenta pad, by which a screenshot tells two such windows apart
        shade: u8,
    },
}

/// Runs the mode that the command line names, until its window closes.
pub fn run() -> anyhow::Result<()> {
    adom_log::to_stderr();
    match Mode::parse() {
        Mode::Main => main_window::run(),
        Mode::Prompt => prompt::run(),
        Mode::Recorder => recorder::run(),
        Mode::Presence => adom_presence::run(),
        Mode::Daemon { home, flags } => run_daemon(&home, &flags),
        Mode::Test { title, shade } => test_window::run(&title, shade),
    }
}

fn run_daemon(home: &Path, flags: &[String]) -> anyhow::Result<()> {
    let executable = adom_os::sibling_executable(adom_os::current_executable()?, "adom-bridge");
    let errors = File::create(home.join("daemon.log"))?;
    let mut daemon = Command::new(executable);
    daemon.args(flags).stderr(errors).env("ADOM_HOME", home);
    adom_os::new_session(&mut daemon);
    daemon.status()?;
    Ok(())
}
