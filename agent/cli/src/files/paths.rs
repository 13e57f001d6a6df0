//! Reading the paths that a caller gives for this machine.

use std::path::PathBuf;

use adom_os::{Home, path_text};
use adom_protocol::{Error, Result};

/// Returns the absolute form of a path. It expands `~`, since no shell does that inside JSON.
pub fn local_path(text: &str) -> Result<PathBuf> {
    let path = match text.strip_prefix("~/") {
        Some(rest) => Home::of_user()?.join(path_text::to_path(rest)),
        None if text == "~" => Home::of_user()?,
        None => path_text::to_path(text),
    };
    let absolute =
        std::path::absolute(path).map_err(|cause| Error::io(format!("{text:?}"), cause))?;
    // Rebuilding the path from its components drops a trailing separator.
    Ok(absolute.components().collect())
}
