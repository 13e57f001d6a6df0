//! Creating and inspecting files and folders.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use ring::digest;
use tempfile::TempDir;

const MEBIBYTE: usize = 1 << 20;

/// Creates an empty folder that is removed when the result is dropped.
pub fn scratch() -> TempDir {
    tempfile::Builder::new().prefix("adom-test-").tempdir().unwrap()
}

/// Writes a file, creating the folders above it, and returns its path.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
    let path = path.as_ref();
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
    path.to_owned()
}

/// Returns a file's text. It is empty if the file cannot be read, so a test can poll for a file.
pub fn read(path: impl AsRef<Path>) -> String {
    let bytes = std::fs::read(path).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Returns the sorted names of a folder's entries. A missing folder has none.
pub fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let Ok(entries) = std::fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut names: Vec<_> = entries
        .filter_map(Result::ok)
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    names
}

/// Returns the text of every file under a folder, keyed by the file's relative path.
///
/// A symbolic link is not followed. Its text is `-> ` and then its target.
pub fn tree(folder: impl AsRef<Path>) -> BTreeMap<String, String> {
    let folder = folder.as_ref();
    let mut files = BTreeMap::new();
    for name in names_in(folder) {
        let path = folder.join(&name);
        if let Ok(target) = path.read_link() {
            files.insert(name, format!("-> {}", target.display()));
        } else if path.is_dir() {
            for (inner_path, content) in tree(path) {
                files.insert(format!("{name}/{inner_path}"), content);
            }
        } else {
            files.insert(name, read(path));
        }
    }
    files
}

/// Writes a file of incompressible bytes, and returns its SHA-256 in hex.
///
/// Each mebibyte starts with its own index, so a transfer that repeats or swaps two is caught.
pub fn write_large(path: &Path, mebibytes: u32) -> String {
    let arbitrary_seed = 9;
    let mut block = vec![0; MEBIBYTE];
    fastrand::Rng::with_seed(arbitrary_seed).fill(&mut block);

    let mut file = BufWriter::new(File::create(path).unwrap());
    for index in 0..mebibytes {
        block[..size_of::<u32>()].copy_from_slice(&index.to_be_bytes());
        file.write_all(&block).unwrap();
    }
    file.flush().unwrap();

    sha256(path)
}

/// Returns a file's SHA-256 in hex.
pub fn sha256(path: &Path) -> String {
    let mut file = File::open(path).unwrap();
    let mut block = vec![0; MEBIBYTE];
    let mut hash = digest::Context::new(&digest::SHA256);
    loop {
        let count = file.read(&mut block).unwrap();
        if count == 0 {
            return hex::encode(hash.finish());
        }
        hash.update(&block[..count]);
    }
}
