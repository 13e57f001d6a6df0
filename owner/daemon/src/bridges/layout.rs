//! Where bridges' files are in the state folder, and how to read an installed bridge's own files.

use std::io::Read;
use std::path::{Path, PathBuf};

use adom_os::store;
use adom_protocol::bridge::Manifest;
use adom_protocol::{Code, Error, Result};
use adom_transfer::{check_relative, disk};

/// The folder that holds the code of each installed version, in a folder of its own.
pub const CODE_FOLDER: &str = "bridges";
/// The folder that holds each bridge's data, which outlasts its versions.
pub const DATA_FOLDER: &str = "bridge-data";
/// The size of the largest `bridge.json` or `SKILL.md` that is read.
pub const MAX_TEXT_BYTES: u64 = 1 << 20;

/// Reads a text file at the top of a bridge's folder, whose name may be in any letter case.
pub fn read_text(folder: &Path, name: &str) -> Result<Option<String>> {
    let mut entries = folder.read_dir()?.flatten();
    let Some(entry) = entries.find(|entry| entry.file_name().eq_ignore_ascii_case(name)) else {
        return Ok(None);
    };

    let mut bytes = Vec::new();
    let file = disk::open_ambient_file(&entry.path())?;
    // The one extra byte shows whether the file is too large.
    file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        let message = format!("{name} is larger than {} MiB.", MAX_TEXT_BYTES >> 20);
        return Err(Error::new(Code::TOO_LARGE, message));
    }
    let text = store::decode(&bytes).map_err(|cause| Error::io(name, cause))?;
    Ok(Some(text))
}

/// Reads and checks the `bridge.json` in a bridge's folder.
pub fn read_manifest(folder: &Path) -> Result<Manifest> {
    match read_text(folder, "bridge.json")? {
        Some(text) => Manifest::parse(&text),
        None => Err(no_manifest_error()),
    }
}

/// Makes the error for a bridge's folder that has no manifest.
pub fn no_manifest_error() -> Error {
    Error::new(Code::INVALID_MANIFEST, "The bridge has no bridge.json at its top.")
}

/// Finds the file in a bridge's folder that its manifest says to run.
///
/// One manifest serves every system, so the name may have `.exe` at its end or not.
pub fn find_entrypoint(folder: &Path, manifest: &Manifest) -> Result<PathBuf> {
    let with_slashes = manifest.spawn.entrypoint.replace('\\', "/");
    let name = with_slashes.trim_start_matches("./");
    let native_name = format!("{}{}", name.trim_end_matches(".exe"), std::env::consts::EXE_SUFFIX);

    for candidate in [native_name.as_str(), name] {
        let path = folder.join(candidate);
        // The name comes from the manifest, so it cannot be trusted.
        let stays_in_folder = check_relative(candidate).is_ok();
        if stays_in_folder && path.is_file() {
            return Ok(path);
        }
    }
    let message = format!("bridge.json: the entrypoint {name:?} is not a file of the bridge.");
    Err(Error::new(Code::INVALID_MANIFEST, message))
}
