//! The short files by which a running daemon is found, such as its address and its token.
//!
//! They must be written even on a full disk, or the owner could not reach the daemon. So a daemon
//! that stops renames each file to a *spare*, which the next daemon deletes to free disk space.
//! Where that is not enough, the text goes into the name of an empty *fallback* file, such as
//! `direct-api-port=127.0.0.1_47200`.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use adom_log::LogError;

use crate::store;

/// A fallback's name has this in place of each colon, since Windows allows no colon in a name.
const COLON_STAND_IN: &str = "_";

/// Where [`write()`] was able to put the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// The text is the content of the file that was asked for.
    InFile,
    /// The text is in the name of a fallback file, which only [`read`] knows how to find.
    InName,
}

/// Publishes `text`, which is one line of letters, digits, dots and colons.
pub fn write(path: &Path, text: &str) -> io::Result<Location> {
    // Removing the old files first frees their room for the new one.
    remove(&spare_path(path));
    remove(path);

    let written = store::write(path, text.as_bytes()).or_warn("cannot write a published file");
    if written.is_some() {
        remove_fallbacks(path);
        return Ok(Location::InFile);
    }

    let new_fallback = fallback_path(path, text);
    File::create(&new_fallback).map_err(|error| store::with_path(path, error))?;
    for fallback in list_fallbacks(path) {
        // The other fallbacks hold text that was published earlier.
        if fallback.path != new_fallback {
            remove(&fallback.path);
        }
    }
    Ok(Location::InName)
}

/// Reads the text that was published at `path`, from the file itself or from a fallback.
pub fn read(path: &Path) -> io::Result<String> {
    if let Ok(text) = fs::read_to_string(path) {
        return Ok(text);
    }
    if let Some(fallback) = list_fallbacks(path).pop() {
        return Ok(fallback.text);
    }
    // The daemon may have replaced its fallback with the file itself between the two attempts.
    fs::read_to_string(path).map_err(|error| store::with_path(path, error))
}

/// Withdraws what was published at `path`, so that [`read`] finds nothing.
pub fn withdraw(path: &Path) {
    let renamed = fs::rename(path, spare_path(path));
    if renamed.is_err() {
        remove(path);
    }
    remove_fallbacks(path);
}

/// An empty file whose name holds the published text.
struct Fallback {
    path: PathBuf,
    text: String,
}

fn list_fallbacks(path: &Path) -> Vec<Fallback> {
    let Some(folder) = path.parent() else { return Vec::new() };
    let Ok(entries) = folder.read_dir() else { return Vec::new() };
    let prefix = format!("{}=", path.file_name().unwrap_or_default().display());

    let mut fallbacks = Vec::new();
    for entry in entries.flatten() {
        let name = entry.file_name();
        let Some(name) = name.to_str() else { continue };
        let Some(encoded) = name.strip_prefix(&prefix) else { continue };
        let text = encoded.replace(COLON_STAND_IN, ":");
        fallbacks.push(Fallback { path: entry.path(), text });
    }
    fallbacks
}

fn remove_fallbacks(path: &Path) {
    for fallback in list_fallbacks(path) {
        remove(&fallback.path);
    }
}

fn remove(path: &Path) {
    store::remove(path).or_warn("cannot remove a published file");
}

fn fallback_path(path: &Path, text: &str) -> PathBuf {
    let encoded = text.trim_end().replace(':', COLON_STAND_IN);
    with_suffix(path, &format!("={encoded}"))
}

fn spare_path(path: &Path) -> PathBuf {
    with_suffix(path, ".spare")
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
