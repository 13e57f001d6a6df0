//! Looking at files and folders that may well be absent or unreadable, where that is no failure.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Lists what is in a folder, in no particular order.
///
/// A plain file has nothing in it, and neither has a folder that is missing or unreadable.
pub fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else { return Vec::new() };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// Returns when a file was last modified, or `None` if it is missing or unreadable.
pub fn modified_time(path: &Path) -> Option<SystemTime> {
    let metadata = path.metadata().ok()?;
    metadata.modified().ok()
}
