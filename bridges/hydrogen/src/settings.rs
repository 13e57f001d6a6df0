//! The keys of the owner's `config.json` that this bridge reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// The owner's settings for Hydrogen.
#[derive(Deserialize)]
pub struct Settings {
    hd_repo: Option<PathBuf>,
    hd_log_file: Option<PathBuf>,
    /// The CSS selector of each region that the owner has added or corrected.
    #[serde(default, rename = "hd_regions")]
    pub regions: BTreeMap<String, String>,
}

impl Settings {
    /// Returns the folder of the owner's clone of Hydrogen, if they have named one.
    pub fn repository(&self) -> Option<PathBuf> {
        self.hd_repo.as_deref().map(in_home)
    }

    /// Returns Hydrogen's log file, if the owner has named one.
    pub fn log_file(&self) -> Option<PathBuf> {
        self.hd_log_file.as_deref().map(in_home)
    }
}

/// Resolves a path against the owner's home folder, unless it is absolute.
pub fn in_home(path: &Path) -> PathBuf {
    let without_tilde = path.strip_prefix("~").unwrap_or(path);
    dirs::home_dir().unwrap_or_default().join(without_tilde)
}
