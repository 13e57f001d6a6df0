//! Listing folders that need not exist yet, and removing files that may be gone already.

use std::fs::DirEntry;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use adom_log::LogError;

/// Lists a folder. A missing folder is empty, and what cannot be read is logged and left out.
pub fn entries(folder: &Path) -> Vec<DirEntry> {
    let listing = match folder.read_dir() {
        Ok(listing) => listing,
        Err(error) if error.kind() == ErrorKind::NotFound => return Vec::new(),
        Err(error) => {
            tracing::warn!(%error, "cannot list a folder");
            return Vec::new();
        }
    };
    let mut entries = Vec::new();
    for entry in listing {
        if let Some(entry) = entry.or_warn("cannot read an entry of a folder") {
            entries.push(entry);
        }
    }
    entries
}

/// Lists the paths of the `.json` files in a folder, in the same way as [`entries`].
pub fn json_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = entries(folder).iter().map(DirEntry::path).collect();
    paths.retain(|path| path.extension() == Some("json".as_ref()));
    paths
}

/// Removes a state file if it exists. A failure is only logged.
pub fn remove_file(path: &Path) {
    adom_os::store::remove(path).or_warn("cannot remove a state file");
}
