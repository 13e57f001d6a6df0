//! The Python tools, which live in a virtual environment in the build folder.
//!
//! They are the linters, and the libraries that the end-to-end tests check our output with.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::process::run;
use crate::workspace::{root, target_folder};

const TOOLS: [&str; 5] =
    ["ruff==0.17.8", "mypy==2.5.0", "mcp==2.4.1", "gerbonara==1.5.0", "pyyaml==6.0.5"];

/// Returns the virtual environment's folder.
pub fn folder() -> PathBuf {
    target_folder().join("python")
}

/// Starts a command line for one of the tools, in the repository's root.
pub fn tool(name: &str) -> Command {
    let mut command = Command::new(folder().join("bin").join(name));
    command.current_dir(root());
    command
}

/// Returns the path of the empty file that marks a finished install. Its name lists the tools'
/// versions, so changing a version causes a new install.
fn receipt() -> PathBuf {
    folder().join(TOOLS.join(" "))
}

pub(super) fn is_installed() -> bool {
    receipt().exists()
}

pub(super) fn description() -> String {
    format!("With pip, in {}: {}", folder().display(), TOOLS.join(" "))
}

pub(super) fn install() -> Result<()> {
    run(Command::new("/usr/bin/python3")
        .args(["-m", "venv", "--clear"])
        .arg(folder()))?;
    run(tool("pip").args(["install", "--quiet"]).args(TOOLS))?;
    std::fs::write(receipt(), "")?;
    Ok(())
}
