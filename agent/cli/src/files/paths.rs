//! Reading the paths that a caller gives for this machine.

use std::path::PathBuf;

use adom_os::path_text;
use adom_protocol::{Error, Result};

/// Returns the absolute form of a path. It expands `~`, since no shell does that inside JSON.
pub fn local_path(text: &str) -> Result<PathBuf> {
    let path = match text.strip_prefix("~/") {
        Some(rest) => adom_os::user_home_dir()?.join(path_text::to_path(rest)),
        None if text == "~" => adom_os::user_home_dir()?,
        None => path_text::to_path(text),
    };
    let absolute =
        std::path::absolute(path).map_err(|cause| Error::io(format!("{text:?}"), cause))?;
    // Rebuilding the path from its components drops a trailing separator.
    Ok(absolute.components().collect())
}
