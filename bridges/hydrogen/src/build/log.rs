//! The log of the last build, which holds all that its steps printed.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use adom_bridge_sdk::{Host, Result};
use adom_log::LogError;

/// The log's name in the bridge's data folder.
pub const FILE_NAME: &str = "hd-build.log";

/// How many of a log's last lines a reply shows, to explain a failure.
pub const SUMMARY_LINES: usize = 40;

/// Returns the log's path.
pub fn path(host: &Host) -> PathBuf {
    host.data_folder().join(FILE_NAME)
}

/// Returns the names of the crates that Cargo says in the log that it compiled.
pub fn compiled_crates(host: &Host) -> Result<Vec<String>> {
    let log = BufReader::new(File::open(path(host))?);
    let mut crates = Vec::new();
    for line in log.split(b'\n') {
        let Some(line) = line.or_warn("cannot read the build's log") else { break };
        if let Some(name) = compiled_crate(&line) {
            crates.push(name.to_owned());
        }
    }
    Ok(crates)
}

/// Takes the crate's name from a line such as `Compiling serde v1.0.0`.
fn compiled_crate(line: &[u8]) -> Option<&str> {
    let line = str::from_utf8(line).ok()?.trim_start();
    let (name, _version) = line.strip_prefix("Compiling ")?.split_once(" v")?;
    Some(name)
}
