//! Which files git tracks. An ignore rule has no effect on those.
//!
//! The index is read directly, because running git would also run whatever the repository's config names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use adom_protocol::{Code, Error, Result};
use gix_index::hash::Kind;

/// A damaged index may claim any size.
const MAX_ALLOCATION: usize = 1 << 30;

/// The indexes of the repositories that a walk meets. Each is read when it is first needed.
#[derive(Default)]
pub struct Tracked {
    /// For each folder that was asked about: its index if it is the top of a repository.
    indexes: HashMap<PathBuf, Result<Option<gix_index::File>>>,
}

impl Tracked {
    /// Says whether the nearest repository above `path` tracks it, or anything in it.
    pub fn includes(&mut self, path: &Path) -> Result<bool> {
        for top in path.ancestors().skip(1) {
            let index = self.indexes.entry(top.to_owned()).or_insert_with(|| read_index(top));
            let Some(index) = index.as_ref().map_err(Error::clone)? else { continue };
            let parts = path.iter().skip(top.iter().count());
            let mut name = parts
                .map(|part| part.as_encoded_bytes())
                .collect::<Vec<_>>()
                .join(&b'/');
            if index.entry_index_by_path(name.as_slice().into()).is_ok() {
                return Ok(true);
            }
            name.push(b'/');
            return Ok(index.prefixed_entries(name.as_slice().into()).is_some());
        }
        Ok(false)
    }
}

fn read_index(top: &Path) -> Result<Option<gix_index::File>> {
    let path = git_folder(top).join("index");
    if !path.is_file() {
        return Ok(None);
    }
    let options = gix_index::decode::Options {
        alloc_limit_bytes: Some(MAX_ALLOCATION),
        ..Default::default()
    };
    // The index does not say which hash its repository uses, but its checksum holds for only one.
    let read = |hash| gix_index::File::at(&path, hash, false, options);
    match read(Kind::Sha1).or_else(|_| read(Kind::Sha256)) {
        Ok(index) => Ok(Some(index)),
        Err(_) => {
            let why = format!(
                "{} is damaged, so it is not known whether git tracks this",
                path.display()
            );
            Err(Error::new(Code::IO, why))
        }
    }
}

/// In a submodule or a linked worktree, `.git` is a file that says where the folder is.
fn git_folder(top: &Path) -> PathBuf {
    let path = top.join(".git");
    let is_pointer = path
        .metadata()
        .is_ok_and(|found| found.is_file() && found.len() <= 4096);
    if !is_pointer {
        return path;
    }
    let text = std::fs::read_to_string(&path).unwrap_or_default();
    let Some(target) = text.trim_end().strip_prefix("gitdir: ") else { return path };
    adom_os::names::normalize(top.join(target)).unwrap_or(path)
}
