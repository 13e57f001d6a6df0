//! Deciding what to keep for an undo, just before a command changes it.
//!
//! Only the first change to a path matters, since an undo goes back to before the command. What
//! git ignores is not kept: it is what builds make, and can be large.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::git::is_git_name;
use super::ignored::Ignored;
use super::step::{Kind, Moved, Step, is_dependency_folder, list_moved};
use crate::obstacle::Obstacle;
use crate::request::Host;

/// What has been kept for one command.
pub struct Keeper<'a> {
    host: &'a dyn Host,
    kept: HashSet<PathBuf>,
    new_git_objects: HashSet<PathBuf>,
    ignored: Ignored,
}

impl<'a> Keeper<'a> {
    pub fn new(folder: &Path, host: &'a dyn Host) -> Self {
        Self {
            host,
            kept: HashSet::new(),
            new_git_objects: HashSet::new(),
            ignored: Ignored::new(folder),
        }
    }

    /// Keeps all that `step` is about to change. If that fails, the step must not be taken.
    pub fn keep_for(&mut self, step: Step<'_>) -> Result<(), Obstacle> {
        match step {
            Step::MakeFolder(path) => self.keep(path, Kind::Folder),
            Step::Write(path) | Step::MakeLink { path, .. } | Step::HardLink { to: path, .. } => {
                self.keep(path, Kind::File)
            }
            Step::Remove(path) | Step::ChangeMode(path) => {
                let is_folder = !path.is_symlink() && path.is_dir();
                self.keep(path, if is_folder { Kind::Folder } else { Kind::File })
            }
            Step::Move { from, to } => self.keep_for_move(from, to),
        }
    }

    fn keep_for_move(&mut self, from: &Path, to: &Path) -> Result<(), Obstacle> {
        let all = list_moved(from, to).map_err(|cause| not_kept(from, &cause))?;
        let Some(top) = all.first() else { return Ok(()) };
        let is_top_wanted = self.is_wanted(from, top.kind);
        for Moved { from, to, kind } in all {
            let is_source_wanted = self.is_wanted(&from, kind);
            // What is ignored inside a moved folder, such as its build, stays where it is moved to.
            if is_top_wanted && !is_source_wanted {
                continue;
            }
            // An undo removes what has arrived, so it must also bring back what has left.
            let is_destination_wanted = self.is_wanted(&to, kind);
            if is_source_wanted || is_destination_wanted {
                self.keep_once(&from)?;
            }
            if is_destination_wanted {
                self.keep_once(&to)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self, path: &Path, kind: Kind) -> Result<(), Obstacle> {
        let is_wanted = self.is_wanted(path, kind);
        if is_wanted {
            self.keep_once(path)?;
        }
        Ok(())
    }

    fn keep_once(&mut self, path: &Path) -> Result<(), Obstacle> {
        if !self.kept.contains(path) {
            self.host.keep(path).map_err(|error| not_kept(path, &error.message))?;
            self.kept.insert(path.to_owned());
        }
        Ok(())
    }

    /// Says whether an undo is to cover `path`.
    fn is_wanted(&mut self, path: &Path, kind: Kind) -> bool {
        if self.kept.contains(path) {
            return true;
        }
        if self.is_new_git_object(path) {
            self.new_git_objects.insert(path.to_owned());
            return false;
        }
        // The owner's own settings are kept even if they are ignored, since no build makes them.
        let is_ignored = self.ignored.contains(path, kind);
        !is_ignored || self.is_owners_setting(path)
    }

    /// Says whether `path` is a new object of a repository that was there before the command.
    ///
    /// An undo leaves those, because later commits may have come to need them.
    fn is_new_git_object(&self, path: &Path) -> bool {
        let mut folders_above = path.ancestors().skip(1);
        let Some(objects) = folders_above.find(|above| above.ends_with(".git/objects")) else {
            return false;
        };
        let is_new = self.new_git_objects.contains(path) || path.symlink_metadata().is_err();
        is_new && !self.kept.contains(objects)
    }

    fn is_owners_setting(&self, path: &Path) -> bool {
        let is_in_package = path.iter().any(is_dependency_folder);
        let is_in_repository = path.iter().any(is_git_name);
        !is_in_package && !is_in_repository && self.host.refuses_write(path).is_some()
    }
}

fn not_kept(path: &Path, cause: &dyn std::fmt::Display) -> Obstacle {
    Obstacle::NotKept { path: path.to_owned(), cause: cause.to_string() }
}
