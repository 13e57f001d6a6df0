//! Taking changes back, for an undo and for a rollback alike.
//!
//! A change is judged by what is on the disk, not by what the record says of it. So one that was never made, or has
//! been taken back already, is passed over, and an undo that a crash cut short can simply be repeated.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::Path;

use adom_protocol::{Code, Error, Result};
use adom_transfer::Checked;
use cap_std::fs::Metadata;

use crate::editor::Purpose;
use crate::locks::PathLock;
use crate::log::Entry;
use crate::moving::{is_other_spelling, size_and_time};
use crate::place::{self, about};
use crate::store::not_kept;
use crate::write::Properties;
use crate::{Action, Change, Editor, Kept, NOT_EMPTY, Numbered};

/// How a path stands, beside a change that was recorded for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is as the change left it.
    AsLeft,
    /// It is as it was before the change.
    AsBefore,
    /// Something else has happened to it.
    Changed,
}

impl Editor<'_> {
    /// Takes back `changes`, which come last first. It does nothing unless all of it can be done.
    pub fn undo(&self, changes: &[Numbered]) -> Result<()> {
        self.check_undoable(changes)?;
        self.purpose.set(Purpose::Undoing);
        let outcome = self.atomically(|| {
            self.log().note(&Entry::Undoing, None)?;
            for Numbered { number, change } in changes {
                self.take_back(change).map_err(|error| about(&change.path, error))?;
                self.log().note(&Entry::Undid(*number), None)?;
            }
            Ok(())
        });
        self.purpose.set(Purpose::Changing);
        outcome
    }

    /// Finds the usual obstacles before anything is touched. What only shows on the way causes a rollback.
    fn check_undoable(&self, changes: &[Numbered]) -> Result<()> {
        let mut seen = HashSet::new();
        for Numbered { change, .. } in changes {
            // A path that changed twice is as the earlier change left it only once the later one is undone.
            let is_latest = seen.insert(&change.path);
            if !is_latest {
                continue;
            }
            let standing = self.examine(change).map_err(|error| about(&change.path, error))?;
            let is_lost = match &change.action {
                Action::Replaced { kept, .. } | Action::Deleted { kept } => {
                    kept.as_ref().is_none_or(|kept| !self.store.has(kept))
                }
                _ => false,
            };
            match standing {
                Standing::Changed => return Err(about(&change.path, changed_since())),
                Standing::AsLeft if is_lost => return Err(about(&change.path, not_kept())),
                Standing::AsLeft | Standing::AsBefore => {}
            }
        }
        Ok(())
    }

    pub(crate) fn take_back(&self, change: &Change) -> Result<()> {
        match self.examine(change)? {
            Standing::AsLeft => {}
            Standing::AsBefore => return Ok(()),
            Standing::Changed => return Err(changed_since()),
        }
        let path = &change.path;
        match &change.action {
            Action::Restored { original } if self.is_rolling_back() => {
                self.return_to_store(path, original)
            }
            Action::Created { .. } | Action::MadeLink { .. } | Action::Restored { .. } => {
                self.delete(path)
            }
            Action::MadeFolder => match self.delete(path) {
                // Whatever has been put in it since is not ours to remove.
                Err(error) if error.code == NOT_EMPTY => Ok(()),
                outcome => outcome,
            },
            Action::Replaced { kept, .. } | Action::Deleted { kept } => {
                self.restore(path, kept.as_ref().ok_or_else(not_kept)?)
            }
            Action::Appended { size, modified, .. } => self.shorten(path, *size, *modified),
            Action::Shortened { removed, .. } => self.lengthen(path, removed),
            Action::DeletedFolder { mode, extras } => {
                self.make_folder_with(path, *mode, extras.as_ref()).map(drop)
            }
            Action::DeletedLink { target } => self.make_link(path, target),
            Action::Moved { from, .. } => self.rename(path, from, false),
            Action::ChangedMode { from, .. } => self.set_mode(path, *from),
        }
    }

    pub(crate) fn examine(&self, Change { path, action }: &Change) -> Result<Standing> {
        let found = place::look(path)?;
        self.check_write(path, found.as_ref())?;
        let Some(found) = found else { return self.examine_absence(action) };
        let is_as_left = self.is_as_left(path, action, &found)?;
        if is_as_left {
            return Ok(Standing::AsLeft);
        }
        let is_as_before = self.is_as_before(path, action, &found)?;
        Ok(if is_as_before {
            Standing::AsBefore
        } else {
            Standing::Changed
        })
    }

    fn examine_absence(&self, action: &Action) -> Result<Standing> {
        Ok(match action {
            Action::Deleted { .. } | Action::DeletedFolder { .. } | Action::DeletedLink { .. } => {
                Standing::AsLeft
            }
            Action::MadeFolder
            | Action::Created { .. }
            | Action::Restored { .. }
            | Action::MadeLink { .. } => Standing::AsBefore,
            Action::Moved { from, .. } if place::look(from)?.is_some() => Standing::AsBefore,
            _ => Standing::Changed,
        })
    }

    fn is_as_left(&self, path: &Path, action: &Action, found: &Metadata) -> Result<bool> {
        Ok(match action {
            Action::MadeFolder => found.is_dir(),
            Action::Created { sha256 } | Action::Replaced { sha256, .. } => {
                found.is_file() && hash(place::open_file(path)?)? == *sha256
            }
            Action::Appended { size, added, .. } => {
                found.is_file()
                    && found.len() == size + added.bytes
                    && self.ends_with(path, *size, added)?
            }
            Action::Shortened { size, .. } => found.is_file() && found.len() == *size,
            Action::Restored { original } => original.looks_like(found),
            Action::MadeLink { target } => links_to(path, target),
            Action::Moved { from, file, .. } => {
                let is_origin_free =
                    place::look(from)?.is_none_or(|there| is_other_spelling(found, &there));
                is_origin_free && *file == size_and_time(found)
            }
            Action::ChangedMode { to, .. } => adom_os::mode_of(found) == Some(*to),
            Action::Deleted { .. } | Action::DeletedFolder { .. } | Action::DeletedLink { .. } => {
                false
            }
        })
    }

    fn is_as_before(&self, path: &Path, action: &Action, found: &Metadata) -> Result<bool> {
        Ok(match action {
            Action::MadeFolder => true,
            Action::Deleted { kept: Some(kept) } if kept.is_original => {
                !found.is_dir() && !self.store.has(kept)
            }
            Action::Replaced { kept: Some(kept), .. } | Action::Deleted { kept: Some(kept) } => {
                let may_be_it =
                    found.is_file() && found.len() == kept.bytes && self.store.has(kept);
                may_be_it && hash(place::open_file(path)?)? == hash(self.store.open(kept)?)?
            }
            Action::Appended { size, .. } => found.is_file() && found.len() == *size,
            Action::Shortened { size, removed } => {
                found.is_file() && self.ends_with(path, *size, removed)?
            }
            Action::DeletedFolder { .. } => found.is_dir(),
            Action::DeletedLink { target } => links_to(path, target),
            Action::ChangedMode { from, .. } => adom_os::mode_of(found) == Some(*from),
            _ => false,
        })
    }

    /// Puts a displaced file back, with all that it had.
    fn restore(&self, path: &Path, kept: &Kept) -> Result<()> {
        if kept.is_original {
            return self.restore_original(path, kept);
        }
        let content = self.store.open(kept)?;
        let properties = Properties {
            attributes: kept.attributes,
            earlier_extras: kept.extras.as_ref(),
            parts_hard_link: false,
        };
        self.write_unless(path, properties, |out| Ok(Checked::copy(content, out)?), |_| Ok(()))?;
        Ok(())
    }

    fn restore_original(&self, path: &Path, kept: &Kept) -> Result<()> {
        let store = self.store.folder()?;
        // Under another of its names it may have changed since it was deleted.
        let now = store.symlink_metadata(&kept.name).map_err(|_| not_kept())?;
        let original = Kept {
            bytes: now.len(),
            attributes: adom_transfer::Attributes::of(&now),
            ..kept.clone()
        };
        let target = self.prepare(path)?;
        let _lock = PathLock::take(&[path]);
        if place::look(path)?.is_some() {
            return Err(changed_since());
        }
        self.commit(path, Action::Restored { original }, || {
            store.rename(&kept.name, &target.folder, target.name)?;
            Ok(Some(now))
        })
    }

    fn return_to_store(&self, path: &Path, original: &Kept) -> Result<()> {
        let (folder, name) = place::parent_of(path)?;
        Ok(folder.rename(name, &self.store.folder()?, &original.name)?)
    }

    /// Puts back the end that an undo cut off a file.
    fn lengthen(&self, path: &Path, removed: &Kept) -> Result<()> {
        let mut bytes = Vec::new();
        self.store.open(removed)?.read_to_end(&mut bytes)?;
        let _lock = PathLock::take(&[path]);
        self.append_locked(path, &self.present(path)?, &bytes)?;
        Ok(())
    }
}

fn hash(content: impl Read) -> io::Result<String> {
    Ok(Checked::copy(content, io::sink())?.sha256)
}

pub(crate) fn links_to(path: &Path, target: &Path) -> bool {
    let present_target =
        place::parent_of(path).and_then(|(folder, name)| folder.read_link_contents(name));
    let Ok(present_target) = present_target else { return false };
    // As paths, `lib` and `lib/` are equal. Only Windows respells what it stores.
    if cfg!(windows) {
        present_target == target
    } else {
        present_target.as_os_str() == target.as_os_str()
    }
}

fn changed_since() -> Error {
    Error::new(Code::FILE_CHANGED, "It has changed since, so nothing was undone")
        .hint("Undoing now would lose that later work.")
}
