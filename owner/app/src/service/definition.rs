//! What the system is to start at login, in terms that suit every system.

use std::path::Path;

use adom_os::Home;
use anyhow::{Context, Result, ensure};

use crate::options::DaemonOptions;

pub struct Service {
    /// The path of the daemon's executable.
    pub program: String,
    pub args: Vec<String>,
    /// The path that `ADOM_HOME` is set to.
    pub state_folder: String,
    /// Whether the daemon has to wait for the owner's graphical session.
    pub needs_screen: bool,
}

impl Service {
    /// Describes this executable, started with `options`.
    pub fn of(home: &Home, options: &DaemonOptions) -> Result<Self> {
        let program = as_text(adom_os::current_executable()?)?;
        // The empty name stands for the state folder itself.
        let state_folder = as_text(&home.create_folder("")?)?;
        let args = options.to_flags();
        // A line break would start a new setting in the service's file.
        for text in args.iter().chain([&program, &state_folder]) {
            ensure!(!text.contains(char::is_control), "a flag or path has a control character");
        }
        let needs_screen = !options.headless && options.virtual_display.is_none();
        Ok(Self { program, args, state_folder, needs_screen })
    }

    /// Returns a service whose paths and flags hold characters that have to be quoted.
    #[cfg(test)]
    pub fn with_awkward_names() -> Self {
        Self {
            program: "/A & B/adom-bridge".into(),
            args: vec!["--client-name=<é>".into()],
            state_folder: "/my state".into(),
            needs_screen: true,
        }
    }
}

fn as_text(path: &Path) -> Result<String> {
    let text = path.to_str().context("its path is not Unicode")?;
    Ok(text.to_owned())
}
