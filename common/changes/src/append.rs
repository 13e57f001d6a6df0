//! Adding to the end of a file, where it is, so that a program that is writing to it loses nothing.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use adom_protocol::Result;
use adom_transfer::{Attributes, Checked, disk};
use cap_std::fs::{File, Metadata, OpenOptions};

use crate::locks::PathLock;
use crate::write::open_for_writing;
use crate::{Action, Editor, Kept, Store, place};

impl Editor<'_> {
    /// Adds the bytes that `addition` gives to the end of a file, or makes the file, and gives its new size.
    /// `addition` may read the file first, to see how its text is encoded.
    pub fn append(
        &self,
        path: &Path,
        addition: impl FnOnce(Option<File>) -> Result<Vec<u8>>,
    ) -> Result<u64> {
        self.atomically(|| {
            let target = self.prepare(path)?;
            let _lock = PathLock::take(&[path]);
            let Some(found) = disk::look(&target.folder, target.name)? else {
                let created = self.create_locked(&target, &addition(None)?)?;
                return Ok(created.size);
            };
            let bytes = addition(Some(self.open_to_change(&target, &found)?))?;
            self.append_locked(path, &found, &bytes)
        })
    }

    /// Adds `bytes` to the file that `found` describes, which the caller has locked.
    pub(crate) fn append_locked(&self, path: &Path, found: &Metadata, bytes: &[u8]) -> Result<u64> {
        self.check_stopped()?;
        let (folder, name) = place::parent_of(path)?;
        let mut file = open_for_writing(&folder, name, found, OpenOptions::new().append(true))?;
        let added = Kept { bytes: bytes.len() as u64, ..Store::describe(found, None) };
        if !self.is_rolling_back() {
            self.store.put(&added, bytes)?;
        }
        let before = Metadata::from_file(&file)?;
        let modified = Attributes::of(&before).modified;
        self.commit(path, Action::Appended { size: before.len(), modified, added }, || {
            if let Err(cause) = file.write_all(bytes) {
                cut_off_partial(path, before.len(), modified, bytes)?;
                return Err(cause.into());
            }
            Ok(Some(Metadata::from_file(&file)?))
        })?;
        Ok(file.metadata()?.len())
    }

    /// Cuts a file back to `size`, and gives it the time `modified`. What is cut off is kept.
    pub(crate) fn shorten(&self, path: &Path, size: u64, modified: Option<i64>) -> Result<()> {
        let _lock = PathLock::take(&[path]);
        let found = self.present(path)?;
        let removed = Kept {
            bytes: found.len().saturating_sub(size),
            ..Store::describe(&found, None)
        };
        if !self.is_rolling_back() {
            self.store.put(&removed, tail_of(path, size)?)?;
        }
        self.commit(path, Action::Shortened { size, removed }, || {
            truncate(path, size, modified).map(Some)
        })
    }

    /// Says whether what a file holds past `size` is exactly the bytes in `added`.
    pub(crate) fn ends_with(&self, path: &Path, size: u64, added: &Kept) -> Result<bool> {
        let tail = Checked::copy(tail_of(path, size)?.take(added.bytes + 1), io::sink())?;
        let expected = Checked::copy(self.store.open(added)?, io::sink())?;
        Ok(tail == expected)
    }
}

/// Removes the first part of `bytes` from the end of a file that had the size `size`, after an append that was cut
/// short. If anything else has been written there, the file is left as it is.
pub(crate) fn cut_off_partial(
    path: &Path,
    size: u64,
    modified: Option<i64>,
    bytes: &[u8],
) -> Result<()> {
    let mut tail = Vec::new();
    tail_of(path, size)?
        .take(bytes.len() as u64 + 1)
        .read_to_end(&mut tail)?;
    let is_long_enough = place::look(path)?.is_some_and(|found| found.len() >= size);
    if is_long_enough && bytes.starts_with(&tail) {
        truncate(path, size, modified)?;
    }
    Ok(())
}

fn tail_of(path: &Path, start: u64) -> Result<File> {
    let mut file = place::open_file(path)?;
    file.seek(SeekFrom::Start(start))?;
    Ok(file)
}

fn truncate(path: &Path, size: u64, modified: Option<i64>) -> Result<Metadata> {
    let (folder, name) = place::parent_of(path)?;
    let file = open_for_writing(
        &folder,
        name,
        &folder.symlink_metadata(name)?,
        OpenOptions::new().write(true),
    )?;
    file.set_len(size)?;
    // The content is what matters, and only the file's owner may set its time.
    let _ = Attributes { mode: None, modified }.apply(&file);
    Ok(Metadata::from_file(&file)?)
}
