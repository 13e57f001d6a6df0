//! What a release consists of, and the handling of its files.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::output;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub const DAEMON: &str = "adom-bridge";
pub const WINDOW: &str = "adom-bridge-window";
pub const CLI: &str = "adom-desktop";
/// The executables that every release holds.
pub const PROGRAMS: [&str; 3] = [DAEMON, WINDOW, CLI];

/// Copies a file, and makes the folders above its destination.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    if let Some(folder) = to.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(())
}

/// Lists the names in a folder, in order.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names)
}

/// Returns a file's SHA-256 as hexadecimal digits.
pub fn sha256(file: &Path) -> Result<String> {
    let mut openssl = Command::new("openssl");
    openssl.args(["dgst", "-sha256", "-r"]).stdin(File::open(file)?);
    let line = output(&mut openssl)?;
    let (digest, _name) = line.split_once(' ').context("openssl printed no digest")?;
    Ok(digest.to_owned())
}

/// Writes `SHA256SUMS` for the archives and packages in `folder` that `is_wanted` picks by name.
pub fn write_checksums(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    let mut lines = String::new();
    for name in names_in(folder)? {
        // The name of every archive and package starts with the daemon's name.
        if name.starts_with(DAEMON) && is_wanted(&name) {
            let digest = sha256(&folder.join(&name))?;
            lines += &format!("{digest}  {name}\n");
        }
    }
    std::fs::write(folder.join("SHA256SUMS"), lines)?;
    Ok(())
}
