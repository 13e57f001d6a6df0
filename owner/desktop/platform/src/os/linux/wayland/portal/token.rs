//! Stores the token with which the portal grants again what the owner has granted before.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use adom_log::LogError;
use tempfile::NamedTempFile;

const FILE_NAME: &str = "portal-token";

/// Returns the stored token, if there is a plausible one, and removes it.
///
/// A token serves only once, and a damaged one would make the portal refuse every session.
pub fn take() -> Option<String> {
    let path = state_folder()?.join(FILE_NAME);
    let content = fs::read_to_string(path).or_debug("cannot read a stored portal token");
    forget();
    content.filter(|token| is_plausible(token))
}

/// Removes the stored token, so that the owner is asked the next time.
pub fn forget() {
    let Some(folder) = state_folder() else { return };
    fs::remove_file(folder.join(FILE_NAME)).or_debug("cannot remove a stored portal token");
}

/// Stores a token where only this user can read it.
pub fn store(token: &str) -> io::Result<()> {
    let folder = state_folder().ok_or(io::ErrorKind::NotFound)?;
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;

    // A temporary file is closed to other users from the start.
    let mut file = NamedTempFile::new_in(&folder)?;
    file.write_all(token.as_bytes())?;
    file.persist(folder.join(FILE_NAME))?;
    Ok(())
}

fn is_plausible(token: &str) -> bool {
    !token.is_empty() && token.chars().all(|character| character.is_ascii_graphic())
}

/// Returns the folder in which the daemon keeps its state.
fn state_folder() -> Option<PathBuf> {
    match std::env::var_os("ADOM_HOME") {
        Some(folder) if !folder.is_empty() => Some(folder.into()),
        _ => Some(std::env::home_dir()?.join(".adom")),
    }
}
