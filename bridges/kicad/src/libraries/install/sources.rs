//! Listing every file in a caller's sources. A source is a file, a folder or a vendor's archive.

use std::fs::File;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Error, Result};
use adom_fetch::Limits;
use walkdir::{DirEntry, WalkDir};

use crate::formats::files::has_extension;

/// The extension of symbol libraries up to KiCad 5. Other programs use it too.
pub const LEGACY_SYMBOLS_EXTENSION: &str = "lib";
const MAX_FILES: usize = 20_000;
const ARCHIVE_LIMITS: Limits = Limits { bytes: 1 << 30, entries: MAX_FILES, allows_links: false };

/// Returns every file in `sources`. Archives are unpacked into `scratch` first. It blocks.
pub fn list_files(sources: &[PathBuf], scratch: &Path) -> Result<Vec<PathBuf>> {
    let mut all_files = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let mut files = if has_extension(source, &["zip"]) {
            let folder = scratch.join(format!("archive-{index}"));
            unpack(source, &folder)?;
            files_under(&folder)?
        } else {
            files_under(source)?
        };

        // A vendor's archive often has its symbol in both formats. Then the current one is used.
        let has_current_symbols = files.iter().any(|file| has_extension(file, &["kicad_sym"]));
        files.retain(|file| {
            if !has_extension(file, &[LEGACY_SYMBOLS_EXTENSION]) {
                return true;
            }
            !has_current_symbols && holds_legacy_symbols(file)
        });
        all_files.extend(files);
    }
    Ok(all_files)
}

/// Reads a vendor's text file, which may be UTF-16 or start with a byte-order mark.
pub fn read_vendor_text(file: &Path) -> Result<String> {
    let bytes = std::fs::read(file)?;
    adom_os::store::decode(&bytes)
        .map_err(|error| Error::new(Code::INVALID_FILE, format!("{}: {error}.", file.display())))
}

fn holds_legacy_symbols(file: &Path) -> bool {
    read_vendor_text(file).is_ok_and(|text| text.starts_with("EESchema-LIBRARY"))
}

fn unpack(archive: &Path, folder: &Path) -> Result<()> {
    std::fs::create_dir(folder)?;
    let file = File::open(archive).map_err(|error| Error::io(archive.display(), error))?;
    adom_fetch::unpack_zip(file, folder, ARCHIVE_LIMITS)?;
    Ok(())
}

/// Returns `source` if it is a file, and otherwise the files under it in order of name.
///
/// Links and hidden files are skipped, since the permission for `source` does not cover them.
fn files_under(source: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(source).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(|entry| {
        let is_source_itself = entry.depth() == 0;
        is_source_itself || !is_hidden(entry)
    });

    let mut files = Vec::new();
    for (index, entry) in visible.enumerate() {
        let entry = entry.map_err(|error| Error::io(source.display(), error.into()))?;
        if index == MAX_FILES {
            let message = format!("{} holds more than {MAX_FILES} files.", source.display());
            return Err(Error::new(Code::TOO_LARGE, message));
        }
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().to_string_lossy().starts_with('.')
}
