//! The short files by which a running daemon is found, such as its address and its token.
//!
//! They must be written even on a full disk, or the owner could not reach the daemon. So a withdrawn file keeps its
//! room for the next start, and where that is not enough the text goes into the name of an empty file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::store;

/// Writes `text`, one line of letters, digits, dots and colons. It gives false if only [`read`] will find it.
pub fn write(path: &Path, text: &str) -> io::Result<bool> {
    let _ = fs::remove_file(spare(path));
    let _ = fs::remove_file(path);
    let named = with_suffix(path, &format!("={}", text.trim_end().replace(':', "_")));
    let is_in_place = store::write(path, text.as_bytes()).is_ok();
    if !is_in_place {
        File::create(&named).map_err(|cause| store::naming(path, cause))?;
    }
    for (old, _) in named_forms(path) {
        if is_in_place || old != named {
            let _ = fs::remove_file(old);
        }
    }
    Ok(is_in_place)
}

pub fn read(path: &Path) -> io::Result<String> {
    if let Ok(text) = fs::read_to_string(path) {
        return Ok(text);
    }
    match named_forms(path).pop() {
        Some((_, text)) => Ok(text),
        // It may have just taken its usual form.
        None => fs::read_to_string(path).map_err(|cause| store::naming(path, cause)),
    }
}

/// Makes [`read`] find nothing.
pub fn withdraw(path: &Path) {
    if fs::rename(path, spare(path)).is_err() {
        let _ = fs::remove_file(path);
    }
    for (named, _) in named_forms(path) {
        let _ = fs::remove_file(named);
    }
}

fn spare(path: &Path) -> PathBuf {
    with_suffix(path, ".spare")
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The empty files that stand in for `path`, each with the text in its name.
fn named_forms(path: &Path) -> Vec<(PathBuf, String)> {
    let prefix = format!("{}=", path.file_name().unwrap_or_default().display());
    let Some(Ok(entries)) = path.parent().map(Path::read_dir) else {
        return Vec::new();
    };
    let with_text = |entry: fs::DirEntry| {
        let text = entry.file_name().to_str()?.strip_prefix(&prefix)?.replace('_', ":");
        Some((entry.path(), text))
    };
    entries.flatten().filter_map(with_text).collect()
}
