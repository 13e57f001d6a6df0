//! A list of what is in a folder, by which two folders are compared without reading their files.
//!
//! A *name* is a path relative to the folder, with `/` between its parts.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use adom_protocol::{Code, Error, Result};
use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};

use crate::walk::{LeftOut, Next, Walk};
use crate::{EntryState, Subtrees};

const MAX_ENTRIES: usize = 100_000;

/// What is in a folder. The default is the manifest of a folder that does not exist.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// The state of the folder itself, or `None` if it does not exist.
    pub root: Option<EntryState>,
    /// The files, links and folders in it, at every depth, by their relative names.
    pub entries: BTreeMap<String, EntryState>,
    /// What exists but is no part of the sync, because it is private, unreadable or excluded.
    pub withheld: Subtrees,
    /// What exists but is named by a `.gitignore` file.
    pub ignored: Subtrees,
    /// The entries that an ignore rule names, but that are listed because git tracks them.
    pub tracked: Vec<String>,
    /// The `.gitignore` files that name anything in `ignored` or `tracked`.
    pub ignore_files_in_use: BTreeSet<String>,
    /// The text of each `.gitignore` file by its folder, or `None` if they were not honoured.
    pub ignore_rules: Option<BTreeMap<String, String>>,
    /// Whether the disk treats names that differ only in case or accents as the same name.
    pub folds_names: bool,
}

impl Manifest {
    /// Lists a folder, and calls `before_entering` with the name of each subfolder.
    ///
    /// In the [`LeftOut`] that is returned, only `skipped` and `errors` are filled in. Its other
    /// fields are moved into the manifest.
    pub fn scan(
        folder: &Dir,
        walk: Walk<'_>,
        mut before_entering: impl FnMut(&str) -> Result<()>,
    ) -> Result<(Self, LeftOut)> {
        let mut entries = BTreeMap::new();
        let mut left_out = walk.with_links().run(folder, &mut |entry| {
            if entries.len() >= MAX_ENTRIES {
                return Err(too_many_entries());
            }
            if entry.metadata.is_dir() {
                before_entering(entry.name)?;
            }
            let state = EntryState::of(entry.metadata, || entry.link_target())?;
            entries.insert(entry.name.to_owned(), state);
            Ok(Next::Continue)
        })?;

        let root_mode = adom_os::mode_of(&folder.dir_metadata()?);
        let mut withheld = take(&mut left_out.names);
        left_out.count_concealed_as_skipped();
        withheld.append(&mut left_out.concealed);
        withheld.append(&mut left_out.excluded);
        let manifest = Self {
            root: Some(EntryState::Folder(root_mode)),
            entries,
            withheld: withheld.into_iter().collect(),
            ignored: left_out.ignored.drain(..).collect(),
            tracked: take(&mut left_out.tracked),
            ignore_files_in_use: take(&mut left_out.ignore_files_in_use),
            ignore_rules: left_out.ignores.take().map(|ignores| ignores.texts),
            folds_names: adom_os::names::IS_CASE_INSENSITIVE,
        };
        Ok((manifest, left_out))
    }

    /// Adds entries that the scan left out because a `.gitignore` file names them.
    pub fn reveal(&mut self, entries: BTreeMap<String, EntryState>) {
        for (name, state) in entries {
            // A folder still counts as ignored, because not all that it holds may have been added.
            if !state.is_folder() {
                self.ignored.remove(&name);
            }
            self.entries.insert(name, state);
        }
    }

    /// Says whether there is an entry at `name`.
    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// Says whether the entry at `name` is a folder.
    pub fn has_folder(&self, name: &str) -> bool {
        self.entries.get(name).is_some_and(EntryState::is_folder)
    }

    /// Yields the names inside a folder, at every depth.
    pub fn names_inside<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a String> {
        // `0` is the character after `/`, so the range holds every name that starts with `folder/`.
        let range = format!("{folder}/")..format!("{folder}0");
        self.entries.range(range).map(|(name, _)| name)
    }
}

fn too_many_entries() -> Error {
    let message = format!("At most {MAX_ENTRIES} files and folders are synchronized at once.");
    Error::new(Code::TOO_LARGE, message).hint("Leave some out with `exclude`.")
}
