//! What was done to a path, in the form in which logs and the daemon's journal store it.
//!
//! A file is *displaced* when a change replaces or deletes it. It is *kept* if it then goes to the
//! [`crate::Store`], from which an undo can bring it back.

use std::path::{Path, PathBuf};

use adom_os::{OwnerAndAttributes, path_text};
use adom_protocol::secret;
use adom_transfer::Attributes;
use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

/// A displaced file, or a part of one, that the [`crate::Store`] keeps for an undo.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeptFile {
    /// Its name in the store.
    pub name: String,
    /// The size of what is kept.
    pub bytes: u64,
    /// The mode and time that the file had.
    pub attributes: Attributes,
    /// The owner and extended attributes that the file had, which a copy of its content lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extras: Option<OwnerAndAttributes>,
    /// Whether the file itself was moved to the store. Moving it back then restores all of it,
    /// hard links included.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_original: bool,
}

impl KeptFile {
    /// Describes a file that is about to be kept, under a new random name.
    pub(crate) fn new(metadata: &Metadata) -> Self {
        Self {
            name: secret::random_hex::<12>(),
            bytes: metadata.len(),
            attributes: Attributes::of(metadata),
            extras: None,
            is_original: false,
        }
    }

    /// Does what [`Self::new`] does, and remembers the file's owner and extended attributes too.
    pub(crate) fn with_extras(metadata: &Metadata, extras: OwnerAndAttributes) -> Self {
        Self { extras: Some(extras), ..Self::new(metadata) }
    }

    /// Says whether `metadata` has the size and time that the displaced file had.
    pub(crate) fn looks_like(&self, metadata: &Metadata) -> bool {
        !metadata.is_dir()
            && metadata.len() == self.bytes
            && Attributes::of(metadata).modified == self.attributes.modified
    }
}

/// A file's size, and when it was modified in nanoseconds since 1970. It is stored as an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SizeAndTime(u64, Option<i64>);

impl SizeAndTime {
    /// Returns `None` for anything but a regular file.
    pub(crate) fn of(metadata: &Metadata) -> Option<Self> {
        if !metadata.is_file() {
            return None;
        }
        Some(Self(metadata.len(), Attributes::of(metadata).modified))
    }
}

/// One step that a call took at a path, with all that is needed to take it back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", tag = "kind")]
pub enum Action {
    /// An empty folder was made.
    MadeFolder,
    /// A file was made where there was none.
    Created {
        /// The hash of its content.
        sha256: String,
    },
    /// A file was given new content.
    Replaced {
        /// The hash of the new content.
        sha256: String,
        /// The old content, or `None` if it was too large to keep.
        kept: Option<KeptFile>,
        /// Whether the file was overwritten where it is, so that a crash may leave it half written.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        in_place: bool,
    },
    /// Bytes were added to the end of a file.
    Appended {
        /// The size that the file had before.
        size: u64,
        /// The time that the file had before, in nanoseconds since 1970.
        modified: Option<i64>,
        /// The bytes that were added.
        added: KeptFile,
    },
    /// An undo cut bytes off the end of a file.
    Shortened {
        /// The size that the file was left with.
        size: u64,
        /// The bytes that were cut off.
        removed: KeptFile,
    },
    /// A file was deleted.
    Deleted {
        /// The file, or `None` if it was too large to keep.
        kept: Option<KeptFile>,
    },
    /// An undo moved a deleted file back from the store.
    Restored {
        /// The file as it was in the store.
        original: KeptFile,
    },
    /// An empty folder was deleted.
    DeletedFolder {
        /// The permission bits that it had.
        mode: Option<u32>,
        /// The owner and extended attributes that it had.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        extras: Option<OwnerAndAttributes>,
    },
    /// A symbolic link was deleted.
    DeletedLink {
        /// Where it pointed.
        #[serde(with = "path_text")]
        target: PathBuf,
    },
    /// A symbolic link was made.
    MadeLink {
        /// Where it points.
        #[serde(with = "path_text")]
        target: PathBuf,
    },
    /// A file, a link or a folder was moved to the path.
    Moved {
        /// Where it was before.
        #[serde(with = "path_text")]
        from: PathBuf,
        /// A file's size and time, by which it is recognized again.
        file: Option<SizeAndTime>,
        /// In a move between disks, the temporary name that the source has just before its removal.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        set_aside: Option<String>,
    },
    /// The permission bits of a file or a folder were changed.
    ChangedMode {
        /// The old bits.
        from: u32,
        /// The new bits.
        to: u32,
    },
}

impl Action {
    /// Returns what this action put in the store, if anything.
    pub fn kept(&self) -> Option<&KeptFile> {
        match self {
            Self::Replaced { kept, .. } | Self::Deleted { kept } => kept.as_ref(),
            Self::Appended { added, .. } => Some(added),
            Self::Shortened { removed, .. } => Some(removed),
            _ => None,
        }
    }
}

/// An action, and the path at which it was taken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// The resolved path, which for a move is the destination.
    #[serde(with = "path_text")]
    pub path: PathBuf,
    /// What was done there.
    pub action: Action,
}

impl Change {
    /// Yields the change's path and, for a move, also the source.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let source = match &self.action {
            Action::Moved { from, .. } => Some(from.as_path()),
            _ => None,
        };
        std::iter::once(self.path.as_path()).chain(source)
    }

    fn is_at_or_under(&self, root: &Path) -> bool {
        self.paths().any(|path| path.starts_with(root))
    }
}

/// A change, with the number by which it is marked as undone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberedChange {
    /// The number from [`crate::Guard::next_number`], which is higher for a later change.
    pub number: i64,
    /// The change that was made.
    pub change: Change,
}

/// Returns the sorted paths that `changes` touch, without those that are inside another.
pub fn outermost_paths(changes: &[NumberedChange]) -> Vec<&Path> {
    let mut paths: Vec<_> = changes.iter().flat_map(|numbered| numbered.change.paths()).collect();
    paths.sort();
    // Sorting has put each path just after the folder that it is in.
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

/// Narrows one call's changes to those that an undo of `path` takes back.
pub fn narrow_to_path(changes: &mut Vec<NumberedChange>, path: &Path) {
    let actions_there: Vec<_> = changes
        .iter()
        .filter(|numbered| numbered.change.is_at_or_under(path))
        .map(|numbered| &numbered.change.action)
        .collect();
    if actions_there.is_empty() {
        changes.clear();
        return;
    }

    // A move over a file is two changes that must be undone together: the file's deletion, and the
    // move. Narrowing to the move's source would drop the deletion, so nothing is narrowed.
    let has_move = actions_there
        .iter()
        .any(|action| matches!(action, Action::Moved { .. }));
    if has_move {
        return;
    }

    // The deleted folders above the path must come back too, with their own modes.
    changes.retain(|NumberedChange { change, .. }| {
        let is_deleted_folder = matches!(change.action, Action::DeletedFolder { .. });
        let is_deleted_ancestor = is_deleted_folder && path.starts_with(&change.path);
        change.is_at_or_under(path) || is_deleted_ancestor
    });
}
