//! A list of what is in a folder, from which two folders can be compared without reading their files.

use std::collections::{BTreeMap, BTreeSet};

use adom_protocol::{Code, Error, Result};
use cap_std::fs::{Dir, Metadata};
use serde::{Deserialize, Serialize};

use crate::walk::{LeftOut, Next, Walk};
use crate::{Attributes, disk, folders_above};

const MAX_ENTRIES: usize = 100_000;

/// What is at one name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stamp {
    File(FileStamp),
    /// A symbolic link, with the text that it holds.
    Link(String),
    /// A folder, with its permission bits, which Windows does not have.
    Folder(Option<u32>),
}

/// What tells one state of a file from another. It is stored as an array, since a manifest holds so many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "FileStampArray", into = "FileStampArray")]
pub struct FileStamp {
    pub size: u64,
    /// Microseconds since 1970, since not every disk keeps finer times.
    pub modified: i64,
    pub mode: Option<u32>,
    /// When anything about it last changed, by its own machine's clock. This gives away new content that has the old
    /// size and time, as files from an archive may.
    pub changed: Option<i64>,
}

type FileStampArray = (u64, i64, Option<u32>, Option<i64>);

impl From<FileStampArray> for FileStamp {
    fn from((size, modified, mode, changed): FileStampArray) -> Self {
        Self { size, modified, mode, changed }
    }
}

impl From<FileStamp> for FileStampArray {
    fn from(stamp: FileStamp) -> Self {
        (stamp.size, stamp.modified, stamp.mode, stamp.changed)
    }
}

impl Stamp {
    pub fn of_file(size: u64, attributes: Attributes) -> Self {
        let modified = attributes.modified.unwrap_or_default() / 1000;
        Self::File(FileStamp { size, modified, mode: attributes.mode, changed: None })
    }

    /// Describes what `metadata` is of. `link_target` is called only for a link.
    pub fn of(
        metadata: &Metadata,
        link_target: impl FnOnce() -> std::io::Result<String>,
    ) -> Result<Self> {
        if metadata.is_dir() {
            Ok(Self::Folder(adom_os::mode_of(metadata)))
        } else if metadata.is_symlink() {
            Ok(Self::Link(link_target()?))
        } else if metadata.is_file() {
            let stamp = Self::of_file(metadata.len(), Attributes::of(metadata));
            Ok(stamp.changed_by(adom_os::status_changed(metadata)))
        } else {
            Err(disk::not_a_file(metadata))
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }

    pub fn as_file(&self) -> Option<&FileStamp> {
        match self {
            Self::File(file) => Some(file),
            Self::Link(_) | Self::Folder(_) => None,
        }
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Self::File(file) => file.mode,
            Self::Folder(mode) => *mode,
            Self::Link(_) => None,
        }
    }

    pub fn changed(&self) -> Option<i64> {
        self.as_file()?.changed
    }

    /// Gives the same stamp for a file that last changed no later than `changed`.
    #[must_use]
    pub fn changed_by(self, changed: Option<i64>) -> Self {
        match self {
            Self::File(file) => Self::File(FileStamp { changed, ..file }),
            other => other,
        }
    }

    /// Says whether this is of the same machine's file as `earlier`, with nothing done to it since.
    pub fn is_untouched_since(&self, earlier: &Self) -> bool {
        self.looks_like(earlier) && self.changed() <= earlier.changed()
    }

    /// Says whether the two are of one kind and agree in size and time, or in where they point.
    pub fn looks_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(one), Self::File(other)) => {
                one.size == other.size && one.modified == other.modified
            }
            (Self::Link(one), Self::Link(other)) => one == other,
            (Self::Folder(_), Self::Folder(_)) => true,
            _ => false,
        }
    }
}

/// A set of names in which a folder stands for all that is in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Subtrees(pub BTreeSet<String>);

impl Subtrees {
    /// Adds a name, with all that is under it.
    pub fn insert(&mut self, name: String) {
        self.0.insert(name);
    }

    pub fn covers(&self, name: &str) -> bool {
        self.0.contains(name) || folders_above(name).any(|folder| self.0.contains(folder))
    }
}

/// What is in a folder. The default is that of a folder that is not there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// The folder itself.
    pub root: Option<Stamp>,
    pub entries: BTreeMap<String, Stamp>,
    /// What is there and is no part of the sync: it is private, unreadable or excluded.
    pub withheld: Subtrees,
    /// What is there and is named by a `.gitignore` file.
    pub ignored: Subtrees,
    /// The entries that an ignore rule names, and that are listed since git tracks them.
    pub tracked: Vec<String>,
    /// The `.gitignore` files that name any of those.
    pub ignore_files_in_use: BTreeSet<String>,
    /// The text of each `.gitignore` file, by its folder. It is `None` when they were not honoured.
    pub ignore_rules: Option<BTreeMap<String, String>>,
    /// Whether this disk takes names that differ only in case or accents for one.
    pub folds_names: bool,
}

impl Manifest {
    /// Lists a folder, and tells `entering` of each folder in it before reading that.
    pub fn scan(
        folder: &Dir,
        walk: Walk<'_>,
        mut entering: impl FnMut(&str) -> Result<()>,
    ) -> Result<(Self, LeftOut)> {
        let mut entries = BTreeMap::new();
        let mut left_out = walk.with_links().run(folder, &mut |entry| {
            if entries.len() >= MAX_ENTRIES {
                let limit =
                    format!("At most {MAX_ENTRIES} files and folders are synchronized at once.");
                return Err(
                    Error::new(Code::TOO_LARGE, limit).hint("Leave some out with `exclude`.")
                );
            }
            if entry.metadata.is_dir() {
                entering(entry.name)?;
            }
            entries
                .insert(entry.name.to_owned(), Stamp::of(entry.metadata, || entry.link_target())?);
            Ok(Next::Continue)
        })?;
        let withheld = left_out.names.drain(..).chain(left_out.excluded.drain(..)).collect();
        let manifest = Self {
            root: Some(Stamp::Folder(adom_os::mode_of(&folder.dir_metadata()?))),
            entries,
            withheld: Subtrees(withheld),
            ignored: Subtrees(left_out.ignored.drain(..).collect()),
            tracked: std::mem::take(&mut left_out.tracked),
            ignore_files_in_use: std::mem::take(&mut left_out.ignore_files_in_use),
            ignore_rules: left_out.ignores.take().map(|ignores| ignores.texts),
            folds_names: adom_os::names::IS_CASE_INSENSITIVE,
        };
        Ok((manifest, left_out))
    }

    /// Adds entries that the scan ignored. A folder among them may hold more, so it still counts as ignored.
    pub fn reveal(&mut self, stamps: BTreeMap<String, Stamp>) {
        for (name, stamp) in stamps {
            if !stamp.is_folder() {
                self.ignored.0.remove(&name);
            }
            self.entries.insert(name, stamp);
        }
    }

    /// Says whether the entry at `name` is a folder.
    pub fn has_folder(&self, name: &str) -> bool {
        self.entries.get(name).is_some_and(Stamp::is_folder)
    }

    /// Gives the entries inside a folder, at every depth.
    pub fn inside<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a String, &'a Stamp)> {
        // `0` is the character after `/`.
        self.entries.range(format!("{folder}/")..format!("{folder}0"))
    }
}
