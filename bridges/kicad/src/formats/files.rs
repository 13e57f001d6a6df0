//! Reading KiCad's text files, and small helpers for their paths.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Error, Result};

const MAX_FILE_MIB: u64 = 1024;
const MAX_FILE_BYTES: u64 = MAX_FILE_MIB << 20;
const BYTE_ORDER_MARK: &str = "\u{feff}";
/// The prefixes of two kinds of file name: macOS's metadata files, and KiCad's automatic saves.
const TEMPORARY_PREFIXES: [&str; 2] = ["._", "_autosave-"];

/// Reads a UTF-8 file exactly as it is on the disk, including any byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let io_error = |error| Error::io(path.display(), error);

    let metadata = path.metadata().map_err(io_error)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        let message = format!("{} is not a file of at most {MAX_FILE_MIB} MiB.", path.display());
        return Err(Error::new(Code::TOO_LARGE, message));
    }

    let bytes = std::fs::read(path).map_err(io_error)?;
    String::from_utf8(bytes).map_err(|_| {
        let message = format!("{} is not UTF-8, as KiCad's files are.", path.display());
        Error::new(Code::INVALID_FILE, message)
    })
}

/// Returns `text` without the byte-order mark that it may start with.
pub fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches(BYTE_ORDER_MARK)
}

/// Fails if a file starts with a byte-order mark. KiCad cannot load such a file, and does not say
/// why. A file that cannot be read passes, and is left for KiCad to report.
pub fn require_no_byte_order_mark(path: &Path) -> Result<()> {
    let mut start = [0; BYTE_ORDER_MARK.len()];
    let Ok(mut file) = File::open(path) else { return Ok(()) };
    let Ok(()) = file.read_exact(&mut start) else { return Ok(()) };
    if start != BYTE_ORDER_MARK.as_bytes() {
        return Ok(());
    }

    let message =
        format!("{} starts with a byte-order mark, which KiCad cannot read.", path.display());
    Err(Error::new(Code::INVALID_FILE, message).hint("Save it as UTF-8 with no mark."))
}

/// Lists a folder in order of name, without temporary files. A missing or unreadable folder is
/// empty.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = adom_os::paths_in(folder);
    files.retain(|file| !is_temporary(file));
    files.sort();
    files
}

fn is_temporary(file: &Path) -> bool {
    let stem = stem(file);
    TEMPORARY_PREFIXES.iter().any(|prefix| stem.starts_with(prefix))
}

/// Returns a file's name without its extension.
pub fn stem(path: impl AsRef<Path>) -> String {
    path.as_ref()
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Returns a file's name with its extension.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Returns the folder that a file is in, with a separator at its end.
pub fn folder_of(file: &Path) -> PathBuf {
    file.with_file_name("")
}

/// Returns a path as text with forward slashes, as KiCad writes paths on every system.
pub fn with_forward_slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// Returns whether a file has one of `extensions`, in any letter case.
pub fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    let Some(actual) = path.as_ref().extension() else { return false };
    extensions
        .iter()
        .any(|extension| actual.eq_ignore_ascii_case(extension))
}

/// Returns whether two paths lead to the same existing file.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    let Ok(first) = first.canonicalize() else { return false };
    let Ok(second) = second.canonicalize() else { return false };
    first == second
}
