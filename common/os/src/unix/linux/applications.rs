//! Installed applications, which on Linux are all on the `PATH`.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use adom_log::LogError;

/// Finds nothing, since no application lies outside the `PATH`.
pub fn find_application(_name: &str) -> Option<PathBuf> {
    None
}

/// Returns the name of the desktop entry that opens web addresses.
pub fn default_browser() -> Option<String> {
    let output = Command::new("xdg-mime")
        .args(["query", "default", "x-scheme-handler/https"])
        .stdin(Stdio::null())
        .output()
        .or_debug("cannot run xdg-mime")?;
    String::from_utf8(output.stdout).ok()
}
