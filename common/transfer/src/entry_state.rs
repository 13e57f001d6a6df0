//! The state of one file, link or folder, by which a change to it is seen without reading it.

use std::io;

use adom_protocol::Result;
use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

use crate::{Attributes, disk};

const NANOSECONDS_PER_MICROSECOND: i64 = 1000;

/// What is at one name in a folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EntryState {
    /// A regular file.
    File(FileState),
    /// A symbolic link, with the text that it holds.
    Link(String),
    /// A folder, with its permission bits, which Windows does not have.
    Folder(Option<u32>),
}

/// What tells one version of a file from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "StoredFileState", into = "StoredFileState")]
pub struct FileState {
    /// The size in bytes.
    pub size: u64,
    /// When it was modified, in microseconds since 1970. Not every disk keeps finer times.
    pub modified: i64,
    /// The permission bits, which Windows does not have.
    pub mode: Option<u32>,
    /// Its *change time* (ctime): when anything about it last changed, in microseconds since 1970
    /// by its own machine's clock. A file from an archive may have new content with the old `size`
    /// and `modified`, and only this field reveals that.
    ///
    /// For a file that a sync has just written, this is the later time at which the sync ended.
    pub changed: Option<i64>,
}

/// The fields of a [`FileState`] in order. A folder's listing holds very many states, so each is
/// stored as a short JSON array.
#[derive(Serialize, Deserialize)]
struct StoredFileState(u64, i64, Option<u32>, Option<i64>);

impl From<StoredFileState> for FileState {
    fn from(StoredFileState(size, modified, mode, changed): StoredFileState) -> Self {
        Self { size, modified, mode, changed }
    }
}

impl From<FileState> for StoredFileState {
    fn from(state: FileState) -> Self {
        Self(state.size, state.modified, state.mode, state.changed)
    }
}

impl EntryState {
    /// Returns the state of a file whose change time is not known.
    pub fn of_file(size: u64, attributes: Attributes) -> Self {
        let modified = attributes.modified.unwrap_or_default() / NANOSECONDS_PER_MICROSECOND;
        Self::File(FileState { size, modified, mode: attributes.mode, changed: None })
    }

    /// Returns the state of what `metadata` describes. `link_target` is called only for a link.
    pub fn of(
        metadata: &Metadata,
        link_target: impl FnOnce() -> io::Result<String>,
    ) -> Result<Self> {
        if metadata.is_dir() {
            Ok(Self::Folder(adom_os::mode_of(metadata)))
        } else if metadata.is_symlink() {
            Ok(Self::Link(link_target()?))
        } else if metadata.is_file() {
            let state = Self::of_file(metadata.len(), Attributes::of(metadata));
            Ok(state.with_change_time(adom_os::status_changed(metadata)))
        } else {
            Err(disk::not_a_file(metadata))
        }
    }

    /// Says whether this is a folder.
    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }

    /// Returns a regular file's state, or `None` for a link or a folder.
    pub fn as_file(&self) -> Option<&FileState> {
        match self {
            Self::File(file) => Some(file),
            Self::Link(_) | Self::Folder(_) => None,
        }
    }

    /// Returns the permission bits of a file or a folder, where its system has them.
    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::File(file) => file.mode,
            Self::Folder(mode) => *mode,
            Self::Link(_) => None,
        }
    }

    /// Returns a file's [`FileState::changed`].
    pub fn change_time(&self) -> Option<i64> {
        self.as_file()?.changed
    }

    /// Returns this state with a file's change time set to `changed`. A link or a folder is
    /// returned as it is.
    #[must_use]
    pub fn with_change_time(self, changed: Option<i64>) -> Self {
        match self {
            Self::File(file) => Self::File(FileState { changed, ..file }),
            other => other,
        }
    }

    /// Says whether nothing has been done to the entry since `earlier`, on the same machine.
    pub fn is_untouched_since(&self, earlier: &Self) -> bool {
        // The test is `<=` because `earlier` may hold the end of a sync, which is a little later
        // than the file's real change time.
        self.looks_like(earlier) && self.change_time() <= earlier.change_time()
    }

    /// Says whether the two are of one kind, and agree in size and time or in where they point.
    pub fn looks_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(file), Self::File(other)) => {
                file.size == other.size && file.modified == other.modified
            }
            (Self::Link(target), Self::Link(other)) => target == other,
            (Self::Folder(_), Self::Folder(_)) => true,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_stored_as_an_array() {
        let file = FileState { size: 1, modified: 2, mode: Some(3), changed: None };
        let json = r#"{"file":[1,2,3,null]}"#;

        assert_eq!(serde_json::to_string(&EntryState::File(file)).unwrap(), json);
        assert_eq!(serde_json::from_str::<EntryState>(json).unwrap(), EntryState::File(file));
    }
}
