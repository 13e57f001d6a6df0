//! Recording what another program, such as a bridge or a confined command, does to files, so that
//! it can be undone too.
//!
//! A path is *watched* from when its state is noted, and a copy of its file put in the store, until
//! its fate is recorded. Only the difference between those two moments is recorded, however many
//! steps the program took.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use adom_log::LogError;
use adom_protocol::Result;
use adom_transfer::Checksum;
use cap_std::fs::Metadata;

use super::commit::Editor;
use crate::earlier::{Earlier, FileCopy, Presence, State, describe_if_not_a_file};
use crate::log::{NotAFile, WatchedFile};
use crate::{Action, Change, Entry, KeptFile, paths};

/// A program can make a far larger file in an instant, and reading it would hold up the reply.
const MAX_HASHED_BYTES: u64 = 1 << 30;

/// What has become of one watched path, as up to three actions. They are recorded in three rounds,
/// because a folder has to be emptied before it goes, and made before it is filled.
#[derive(Default)]
struct Fate {
    /// The removal of what was there.
    removal: Option<Action>,
    /// The arrival of what is there now.
    arrival: Option<Action>,
    /// The change to the permission bits of what has stayed.
    new_mode: Option<Action>,
    /// The [`paths::identity`] of what is there now.
    identity: Option<String>,
}

impl Fate {
    fn is_change(&self) -> bool {
        self.removal.is_some() || self.arrival.is_some() || self.new_mode.is_some()
    }
}

impl Editor<'_> {
    /// Keeps a copy of a file that another program is about to write. A folder is skipped.
    pub fn watch(&self, path: &Path) -> Result<()> {
        let existing = paths::metadata(path)?;
        self.check_write(path, existing.as_ref())?;
        if existing.is_some_and(|metadata| !metadata.is_file()) {
            return Ok(());
        }
        self.watch_as_it_is(WatchedFile { covers_every_kind: false, ..nothing_at(path) })
    }

    /// Notes the file, folder or link that another program is about to change, or that there is
    /// none. The guard is not asked whether the path may be changed.
    pub fn watch_unchecked(&self, path: &Path) -> Result<()> {
        self.watch_as_it_is(nothing_at(path))
    }

    /// Fills in `watched` from what is at its path now, and logs it.
    fn watch_as_it_is(&self, mut watched: WatchedFile) -> Result<()> {
        let path = &watched.path.clone();
        match paths::metadata(path)? {
            Some(metadata) if metadata.is_file() => {
                watched.identity = Some(paths::identity(&metadata));
                watched.kept = self.keep_copy(path, &metadata)?;
            }
            // A pipe or a socket has no content to bring back, and so is noted as nothing.
            Some(metadata) => watched.not_a_file = describe_if_not_a_file(path, &metadata)?,
            None => {}
        }
        Ok(self.log().add(&Entry::Watching(watched))?)
    }

    /// Does what [`Self::watch_unchecked`] would have done when `earlier` was taken, for a path
    /// that may have changed since. `None` means that nothing was there.
    pub fn watch_earlier(
        &self,
        path: &Path,
        earlier: Option<&Earlier>,
        presence: Presence,
    ) -> Result<()> {
        let mut watched = WatchedFile { is_gone: presence == Presence::Gone, ..nothing_at(path) };
        match earlier {
            Some(Earlier(State::File(copy))) => {
                watched.identity = Some(copy.identity.clone());
                watched.kept = self.keep_earlier_copy(path, copy)?;
            }
            Some(Earlier(State::NotAFile(other))) => watched.not_a_file = Some(other.clone()),
            None => {}
        }
        Ok(self.log().add(&Entry::Watching(watched))?)
    }

    fn keep_earlier_copy(&self, path: &Path, copy: &FileCopy) -> Result<Option<KeptFile>> {
        let should_keep = self.should_keep(path, copy.original.bytes)?;
        if !should_keep {
            return Ok(None);
        }
        let content = std::fs::File::open(&copy.path)?;
        // Several calls may keep one copy, so each gives it a name of its own.
        let name = KeptFile::new(&Metadata::from_file(&content)?).name;
        let kept = KeptFile { name, ..copy.original.clone() };
        self.store.put(&kept, content)?;
        self.count_kept(&kept);
        Ok(Some(kept))
    }

    fn keep_copy(&self, path: &Path, metadata: &Metadata) -> Result<Option<KeptFile>> {
        let should_keep = self.should_keep(path, metadata.len())?;
        if !should_keep {
            return Ok(None);
        }
        let kept = self.copy_to_store(path)?;
        self.count_kept(&kept);
        Ok(Some(kept))
    }

    /// Records what has become of the watched paths, and returns how many of them have changed. It
    /// may be repeated.
    pub fn record_external_changes(&self) -> Result<usize> {
        // In this map, each folder comes before what is in it.
        let mut fates = BTreeMap::new();
        for watched in self.unrecorded_watches()? {
            let path = watched.path.clone();
            // One path that cannot be examined must not cost the others their undo.
            let fate = self
                .fate_of(watched)
                .or_warn("cannot tell what became of a watched file");
            fates.extend(fate.map(|fate| (path, fate)));
        }
        fates.retain(|_, fate| fate.is_change());
        self.drop_lone_git_index(&mut fates);

        for (path, fate) in fates.iter_mut().rev() {
            self.record_done(path, fate.removal.take(), None)?;
        }
        for (path, fate) in &mut fates {
            self.record_done(path, fate.arrival.take(), fate.identity.as_deref())?;
        }
        for (path, fate) in fates.iter_mut().rev() {
            self.record_done(path, fate.new_mode.take(), fate.identity.as_deref())?;
        }
        Ok(fates.len())
    }

    fn unrecorded_watches(&self) -> Result<Vec<WatchedFile>> {
        let mut watches = Vec::new();
        // The paths for which a change has been recorded since the watching began.
        let mut recorded_paths = HashSet::new();
        let records = self.log().records()?;
        for record in records {
            let has_watching_begun = !watches.is_empty();
            match record?.entry {
                Entry::Watching(watched) => watches.push(watched),
                Entry::Changed(numbered) if has_watching_begun => {
                    recorded_paths.insert(numbered.change.path);
                }
                _ => {}
            }
        }

        let mut unrecorded = Vec::new();
        for watched in watches {
            // A path may have been watched twice. Inserting it makes the second watch count as
            // recorded.
            let is_unrecorded = recorded_paths.insert(watched.path.clone());
            if is_unrecorded {
                unrecorded.push(watched);
            }
        }
        Ok(unrecorded)
    }

    /// Compares a watched path with what is there now. An unchanged path gets an empty [`Fate`].
    fn fate_of(&self, watched: WatchedFile) -> Result<Fate> {
        let mut current = if watched.is_gone {
            None
        } else {
            paths::metadata(&watched.path)?
        };
        let is_covered =
            watched.covers_every_kind || current.as_ref().is_some_and(Metadata::is_file);
        if !is_covered {
            current = None;
        }
        let path = &watched.path;
        let mut fate = Fate::default();
        match (&watched.not_a_file, &current) {
            (None, Some(now)) if watched.identity.is_some() && now.is_file() => {
                fate = self.fate_of_file(&watched, now)?;
            }
            (Some(NotAFile::Folder { mode, .. }), Some(now)) if now.is_dir() => {
                fate.new_mode = mode_change(*mode, now);
            }
            (Some(NotAFile::Link { target }), Some(_)) if paths::is_link_to(path, target) => {}
            _ => {
                fate.arrival = arrival_at(path, current.as_ref())?;
                fate.removal = removal_of(watched);
            }
        }

        if fate.arrival.is_some() || fate.new_mode.is_some() {
            fate.identity = current.as_ref().map(paths::identity);
        }
        Ok(fate)
    }

    /// Compares a watched file with the file that is at its path now.
    fn fate_of_file(&self, watched: &WatchedFile, now: &Metadata) -> Result<Fate> {
        let looks_the_same = watched.identity == Some(paths::identity(now));
        let sha256 = match hash_of(&watched.path) {
            Ok(sha256) => Some(sha256),
            // A new mode may have made the file unreadable.
            Err(_) if looks_the_same => None,
            Err(error) => return Err(error),
        };
        // A program can rewrite a file and leave its size and time as they were.
        let has_other_content = match (&watched.kept, &sha256) {
            (Some(kept), Some(sha256)) if looks_the_same => {
                Checksum::of(self.store.open(kept)?)?.sha256 != *sha256
            }
            _ => !looks_the_same,
        };

        let kept = watched.kept.clone();
        if let Some(sha256) = sha256
            && has_other_content
        {
            let arrival = Some(Action::Replaced { sha256, kept, in_place: false });
            return Ok(Fate { arrival, ..Fate::default() });
        }
        let Some(kept) = kept else { return Ok(Fate::default()) };
        self.store.discard(&kept);
        Ok(Fate { new_mode: mode_change(kept.attributes.mode, now), ..Fate::default() })
    }

    /// Forgets a change to git's index if nothing else changed. Even `git status` rewrites the
    /// index, and that is nothing to undo.
    fn drop_lone_git_index(&self, fates: &mut BTreeMap<PathBuf, Fate>) {
        let is_refresh = |(path, fate): (&PathBuf, &Fate)| {
            is_git_index(path) && matches!(fate.arrival, Some(Action::Replaced { .. }))
        };
        if !fates.iter().all(is_refresh) {
            return;
        }
        for fate in std::mem::take(fates).into_values() {
            if let Some(kept) = fate.arrival.as_ref().and_then(Action::kept) {
                self.store.discard(kept);
            }
        }
    }

    fn record_done(
        &self,
        path: &Path,
        action: Option<Action>,
        identity: Option<&str>,
    ) -> Result<()> {
        let Some(action) = action else { return Ok(()) };
        let entry = self.new_entry(Change { path: path.to_owned(), action });
        Ok(self.log().add_done(&entry, identity)?)
    }
}

fn nothing_at(path: &Path) -> WatchedFile {
    let path = path.to_owned();
    WatchedFile {
        path,
        identity: None,
        kept: None,
        not_a_file: None,
        is_gone: false,
        covers_every_kind: true,
    }
}

/// Says whether `path` is the index of a repository or of a submodule.
pub(super) fn is_git_index(path: &Path) -> bool {
    let is_in_git_folder = path.iter().any(|name| name == ".git");
    let is_a_branch = path.iter().any(|name| name == "refs");
    path.ends_with("index") && is_in_git_folder && !is_a_branch
}

/// Returns the action that removed what was watched, or `None` if nothing had been there.
fn removal_of(watched: WatchedFile) -> Option<Action> {
    match watched.not_a_file {
        Some(NotAFile::Folder { mode, extras }) => Some(Action::DeletedFolder { mode, extras }),
        Some(NotAFile::Link { target }) => Some(Action::DeletedLink { target }),
        None if watched.identity.is_some() => Some(Action::Deleted { kept: watched.kept }),
        None => None,
    }
}

/// Returns the action that made what is at `path` now, or `None` if nothing is there.
fn arrival_at(path: &Path, current: Option<&Metadata>) -> Result<Option<Action>> {
    let action = match current {
        Some(now) if now.is_file() => Action::Created { sha256: hash_of(path)? },
        Some(now) if now.is_dir() => Action::MadeFolder,
        Some(now) if now.is_symlink() => Action::MadeLink { target: paths::read_link(path)? },
        Some(_) | None => return Ok(None),
    };
    Ok(Some(action))
}

fn mode_change(old_mode: Option<u32>, now: &Metadata) -> Option<Action> {
    let from = old_mode?;
    let to = adom_os::mode_of(now)?;
    (from != to).then_some(Action::ChangedMode { from, to })
}

/// Returns a file's hash, or for a very large file its [`unhashed_stamp`].
fn hash_of(path: &Path) -> Result<String> {
    let file = paths::open_file(path)?;
    let metadata = file.metadata()?;
    if metadata.len() > MAX_HASHED_BYTES {
        return Ok(unhashed_stamp(&metadata));
    }
    Ok(Checksum::of(file)?.sha256)
}

/// Returns what is recorded in place of the hash of a file that is too large to read.
pub(super) fn unhashed_stamp(metadata: &Metadata) -> String {
    format!("unhashed {}", paths::identity(metadata))
}
