//! The one spelling in which paths are compared, and the refusal of names that macOS or Windows
//! would take for something other than an ordinary file.
//!
//! The rules of every system are compiled everywhere, so that they are tested everywhere.

mod macos;
mod refusal;
mod shares;
mod windows;

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

pub use crate::folding::{IS_CASE_INSENSITIVE, fold, fold_path};

/// Returns an absolute path in the one spelling that paths are compared in.
///
/// Fails for a path that does not simply name a file, such as a device or an unknown network share.
pub fn normalize(path: PathBuf) -> io::Result<PathBuf> {
    if cfg!(windows) {
        let text = path.to_str().ok_or_else(|| refusal::because("it is not Unicode"))?;
        let normalized = windows::normalize(text)?;
        if let Some(share) = shares::share_of(&normalized) {
            shares::require_known(share)?;
        }
        Ok(normalized.into())
    } else if cfg!(target_os = "macos") {
        macos::normalize(&path)
    } else {
        Ok(path)
    }
}

/// Refuses the name of a file to be made, if this system would take it for something else.
pub fn check_new_name(name: &OsStr) -> io::Result<()> {
    if cfg!(windows) {
        windows::check_name(&name.to_string_lossy())
    } else {
        Ok(())
    }
}
