//! The token with which the portal grants again what the owner has granted before.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use tempfile::NamedTempFile;

const FILE: &str = "portal-token";

fn state_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("ADOM_HOME").filter(|folder| !folder.is_empty());
    chosen
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".adom")))
}

/// Removes it too: a token serves once, and a damaged one would make the portal refuse every session.
pub fn take() -> Option<String> {
    let path = state_folder()?.join(FILE);
    let token = fs::read_to_string(&path).ok();
    let _ = fs::remove_file(path);
    token.filter(|token| !token.is_empty() && token.chars().all(|c| c.is_ascii_graphic()))
}

pub fn keep(token: &str) -> io::Result<()> {
    let folder = state_folder().ok_or(io::ErrorKind::NotFound)?;
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    // A temporary file is closed to other users from the start.
    let mut file = NamedTempFile::new_in(&folder)?;
    file.write_all(token.as_bytes())?;
    file.persist(folder.join(FILE))?;
    Ok(())
}
