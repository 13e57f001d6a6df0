//! Finding which files git tracks, since an ignore rule has no effect on those.
//!
//! The index is read directly, because running git would also run whatever programs the
//! repository's configuration names.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use adom_log::LogError;
use adom_protocol::{Code, Error, Result};
use gix_index::File as Index;
use gix_index::decode::Options;
use gix_index::hash::{Kind, ObjectId};

/// The most memory that reading an index may take, since a damaged one can claim any size.
const MAX_ALLOCATION_BYTES: usize = 1 << 30;
/// The size of the largest `.git` file that is taken for a pointer to the real folder.
const MAX_POINTER_BYTES: u64 = 4096;
/// A larger file is taken to differ from what is staged, without being read.
const MAX_COMPARED_BYTES: u64 = 4 << 20;

/// The indexes of the repositories that a walk meets. Each is read when it is first needed.
#[derive(Default)]
pub struct GitIndexes {
    /// The index of each folder that has been checked so far. Only a repository's top has an index.
    by_folder: HashMap<PathBuf, Result<Option<Index>>>,
}

impl GitIndexes {
    /// Says whether the nearest repository above `path` tracks it, or anything in it.
    pub fn is_tracked(&mut self, path: &Path) -> Result<bool> {
        // The first ancestor is the path itself.
        for folder in path.ancestors().skip(1) {
            if let Some(index) = self.index_of(folder)? {
                return Ok(has_entry(index, name_in_index(path, folder)));
            }
        }
        Ok(false)
    }

    /// Says whether the nearest repository above `path` has that file staged with exactly the
    /// content that it has on the disk.
    pub fn has_content_of(&mut self, path: &Path) -> bool {
        for folder in path.ancestors().skip(1) {
            let Ok(Some(index)) = self.index_of(folder) else { continue };
            let name = name_in_index(path, folder);
            let Some(entry) = index.entry_by_path(name.as_slice().into()) else { return false };
            return blob_id_of(path, entry.id.kind()) == Some(entry.id);
        }
        false
    }

    fn index_of(&mut self, folder: &Path) -> Result<Option<&Index>> {
        let cached = self
            .by_folder
            .entry(folder.to_owned())
            .or_insert_with(|| read_index(folder));
        match cached {
            Ok(index) => Ok(index.as_ref()),
            Err(error) => Err(error.clone()),
        }
    }
}

/// Returns the id that git would give the content of a file, or `None` if that cannot be read.
fn blob_id_of(path: &Path, hash: Kind) -> Option<ObjectId> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_COMPARED_BYTES {
        return None;
    }
    let content = std::fs::read(path).or_debug("cannot read a tracked file")?;
    gix_object::compute_hash(hash, gix_object::Kind::Blob, &content).ok()
}

/// Returns `path` as git writes it: relative to the repository, with `/` between folders.
fn name_in_index(path: &Path, repository: &Path) -> Vec<u8> {
    let depth = repository.iter().count();
    let parts: Vec<_> = path.iter().skip(depth).map(OsStr::as_encoded_bytes).collect();
    parts.join(&b'/')
}

/// Says whether the index has a file of this name, or any file in a folder of this name.
fn has_entry(index: &Index, mut name: Vec<u8>) -> bool {
    if index.entry_index_by_path(name.as_slice().into()).is_ok() {
        return true;
    }
    name.push(b'/');
    index.prefixed_entries(name.as_slice().into()).is_some()
}

fn read_index(folder: &Path) -> Result<Option<Index>> {
    let path = git_folder(folder).join("index");
    if !path.is_file() {
        return Ok(None);
    }

    let options = Options { alloc_limit_bytes: Some(MAX_ALLOCATION_BYTES), ..Options::default() };
    let skip_checksum = false;
    // The index does not say which hash its repository uses, so both are tried. The index's
    // checksum is valid only with the right hash.
    for hash in [Kind::Sha1, Kind::Sha256] {
        if let Ok(index) = Index::at(&path, hash, skip_checksum, options) {
            return Ok(Some(index));
        }
    }
    let path = path.display();
    let message = format!("{path} is damaged, so it is not known whether git tracks this");
    Err(Error::new(Code::IO, message))
}

/// Returns where git would keep the data of a repository whose top is `folder`.
fn git_folder(folder: &Path) -> PathBuf {
    let dot_git = folder.join(".git");
    follow_pointer(folder, &dot_git).unwrap_or(dot_git)
}

/// Reads the `.git` of a submodule or a linked worktree, which is a file that names the folder.
fn follow_pointer(folder: &Path, dot_git: &Path) -> Option<PathBuf> {
    let metadata = dot_git.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_POINTER_BYTES {
        return None;
    }
    let text = std::fs::read_to_string(dot_git).or_debug("cannot read a .git file")?;
    let target = text.trim_end().strip_prefix("gitdir: ")?;
    adom_os::names::normalize(folder.join(target)).or_debug("cannot use the path in a .git file")
}
