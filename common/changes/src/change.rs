//! What was done to a path, in the form in which logs and the daemon's journal store it.

use std::path::{Path, PathBuf};

use adom_os::{OwnerAndAttributes, path_text};
use adom_transfer::Attributes;
use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

/// A displaced file in the [`crate::Store`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    /// Its name in the store.
    pub name: String,
    pub bytes: u64,
    pub attributes: Attributes,
    /// What a copy of the content lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extras: Option<OwnerAndAttributes>,
    /// The file itself was moved to the store, so moving it back restores all of it, hard links included.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_original: bool,
}

impl Kept {
    /// Says whether `found` has the size and time that the displaced file had.
    pub(crate) fn looks_like(&self, found: &Metadata) -> bool {
        !found.is_dir()
            && found.len() == self.bytes
            && Attributes::of(found).modified == self.attributes.modified
    }
}

/// One step of a call. A `kept` of `None` means that the old content was too large, and was let go.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", tag = "kind")]
pub enum Action {
    MadeFolder,
    Created {
        sha256: String,
    },
    Replaced {
        sha256: String,
        kept: Option<Kept>,
        /// The old file was overwritten where it is, so a crash may have left it half written.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        in_place: bool,
    },
    /// `added` holds the bytes that went onto the end of a file, which had the size `size` and the time `modified`.
    Appended {
        size: u64,
        modified: Option<i64>,
        added: Kept,
    },
    /// `removed` holds the bytes that an undo cut off a file, which now has the size `size`.
    Shortened {
        size: u64,
        removed: Kept,
    },
    Deleted {
        kept: Option<Kept>,
    },
    /// An undo moved a deleted file back from the store.
    Restored {
        original: Kept,
    },
    DeletedFolder {
        mode: Option<u32>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        extras: Option<OwnerAndAttributes>,
    },
    DeletedLink {
        #[serde(with = "path_text")]
        target: PathBuf,
    },
    MadeLink {
        #[serde(with = "path_text")]
        target: PathBuf,
    },
    Moved {
        #[serde(with = "path_text")]
        from: PathBuf,
        /// A file's size and time, by which it is known again.
        file: Option<(u64, Option<i64>)>,
        /// In a move between disks, the name that the source has from when it is set aside until it is removed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        set_aside: Option<String>,
    },
    ChangedMode {
        from: u32,
        to: u32,
    },
}

impl Action {
    /// Gives what this change put in the store.
    pub fn kept(&self) -> Option<&Kept> {
        match self {
            Self::Replaced { kept, .. } | Self::Deleted { kept } => kept.as_ref(),
            Self::Appended { added: kept, .. } | Self::Shortened { removed: kept, .. } => {
                Some(kept)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    #[serde(with = "path_text")]
    pub path: PathBuf,
    pub action: Action,
}

impl Change {
    /// Gives its path and, for a move, also the one that was left.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let origin = match &self.action {
            Action::Moved { from, .. } => Some(from.as_path()),
            _ => None,
        };
        [self.path.as_path()].into_iter().chain(origin)
    }
}

/// Gives every path that `changes` touch, in order, less those inside another.
pub fn outermost_paths(changes: &[Numbered]) -> Vec<&Path> {
    let mut paths: Vec<_> = changes.iter().flat_map(|numbered| numbered.change.paths()).collect();
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

/// Narrows one call's changes to those that an undo of `under` takes back: the ones at or under that path, and the
/// deletion of the folders above it, which must come back with their own modes.
pub fn narrow(changes: &mut Vec<Numbered>, under: &Path) {
    let is_under = |change: &Change| change.paths().any(|path| path.starts_with(under));
    if !changes.iter().any(|numbered| is_under(&numbered.change)) {
        changes.clear();
    }
    // A move that replaced a file is one change to its maker, though only half of it names the old place.
    let is_move =
        |change: &Change| is_under(change) && matches!(change.action, Action::Moved { .. });
    if changes.iter().any(|numbered| is_move(&numbered.change)) {
        return;
    }
    changes.retain(|Numbered { change, .. }| {
        let is_folder_above = matches!(change.action, Action::DeletedFolder { .. })
            && under.starts_with(&change.path);
        is_under(change) || is_folder_above
    });
}

/// A change, with the number by which it is marked as undone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Numbered {
    pub number: i64,
    pub change: Change,
}
