//! Judging each change that a command attempts in its folder.
//!
//! A command may write what the folder's grant lets the file verbs write, with two additions that
//! builds need: the insides of dependency folders such as `node_modules`, and git's own data. It
//! may remove nearly anything but a secret, since removing a file makes no tool run anything.

use std::io::Read;
use std::path::{Path, PathBuf};

use adom_changes::paths;
use adom_transfer::GitIndexes;

use super::git::{self, CheckedFile, Part};
use super::git_config;
use super::step::{Kind, Moved, Step, is_dependency_folder, list_moved};
use crate::obstacle::Obstacle;
use crate::request::Host;

/// No real config or `.git` file is as large as this.
pub const MAX_CHECKED_BYTES: u64 = 1 << 20;

/// On what terms a step may be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permit {
    /// As the command asked.
    Plain,
    /// Only with content that [`Rules::check_content`] has passed. The command must never hold the
    /// resulting file open for writing.
    IfContentIsSafe(CheckedFile),
}

/// The rules for one command.
pub struct Rules<'a> {
    /// The command's folder.
    pub folder: PathBuf,
    /// The secrets in the folder.
    pub hidden: Vec<PathBuf>,
    /// The places in the folder that the owner's tools obey, though their names do not show it.
    pub obeyed_places: Vec<PathBuf>,
    pub host: &'a dyn Host,
}

impl Rules<'_> {
    /// Says whether the command may take `step`. A move's verdict depends on what is on the disk.
    pub fn judge(&self, step: Step<'_>) -> Result<Permit, Obstacle> {
        match step {
            Step::Write(path) => self.judge_new(path, Kind::File),
            Step::MakeFolder(path) => self.judge_new(path, Kind::Folder),
            Step::MakeLink { path, target } => self.judge_link(path, target),
            Step::HardLink { from, to } => self.judge_hard_link(from, to),
            Step::Move { from, to } => self.judge_move(from, to),
            Step::Remove(path) => self.judge_removal(path),
            Step::ChangeMode(path) => {
                let kind = if path.is_dir() { Kind::Folder } else { Kind::File };
                // A mode cannot steer git, so a checked file's may change too.
                self.judge_new(path, kind)?;
                Ok(Permit::Plain)
            }
        }
    }

    /// Reads the content that is meant for the checked file at `path`, and returns it if it is safe.
    pub fn check_content(
        &self,
        path: &Path,
        checked: CheckedFile,
        source: impl Read,
    ) -> Result<Vec<u8>, Obstacle> {
        let content = read_small(source).ok_or_else(|| Obstacle::protected(path))?;
        match checked {
            CheckedFile::Pointer => {
                git::safe_pointer(path, &content).ok_or_else(|| Obstacle::protected(path))
            }
            CheckedFile::RebasePlan if git::runs_a_command(&content) => {
                Err(Obstacle::protected(path))
            }
            CheckedFile::RebasePlan => Ok(content),
            CheckedFile::Config => {
                self.check_config(path, &content)?;
                Ok(content)
            }
        }
    }

    /// Refuses a config that adds a setting which is not known to be harmless.
    fn check_config(&self, path: &Path, content: &[u8]) -> Result<(), Obstacle> {
        let mut settings = git_config::parse(content).map_err(|_| Obstacle::protected(path))?;
        settings.retain(|setting| !setting.is_harmless(path, &self.folder));
        if settings.is_empty() {
            return Ok(());
        }

        let old_content = paths::open_file(path).ok().and_then(read_small);
        let owners_settings = git_config::parse(&old_content.unwrap_or_default());
        let owners_settings = owners_settings.unwrap_or_default();
        match settings
            .into_iter()
            .find(|setting| !owners_settings.contains(setting))
        {
            Some(added) => {
                Err(Obstacle::GitSetting { setting: added.key, config: path.to_owned() })
            }
            None => Ok(()),
        }
    }

    /// Judges putting something of this kind at `path`, or changing what is there.
    fn judge_new(&self, path: &Path, kind: Kind) -> Result<Permit, Obstacle> {
        if let Some(secret) = self.hidden.iter().find(|secret| path.starts_with(secret)) {
            return Err(Obstacle::Secret(secret.clone()));
        }
        if let Some(place) = self.obeyed_places.iter().find(|place| path.starts_with(place))
            && !self.host.is_granted_by_name(place)
        {
            return Err(Obstacle::Protected { path: path.to_owned(), place: place.clone() });
        }

        let ordinary_part = self.ordinary_part(path);
        if let Some(place) = self.host.refuses_write(ordinary_part) {
            return Err(Obstacle::Protected { path: path.to_owned(), place });
        }
        if let Some(from_git) = self.end_from_git(path) {
            return self.judge_in_repository(path, git::part_at(from_git, kind));
        }
        // Git takes any folder with a `HEAD` in it for a repository, even in a dependency folder.
        if path.ends_with("HEAD") && kind != Kind::Folder {
            return self.judge_in_repository(path, Part::Closed);
        }
        Ok(Permit::Plain)
    }

    fn judge_in_repository(&self, path: &Path, part: Part) -> Result<Permit, Obstacle> {
        // The owner may have granted this very file.
        if part == Part::Data || self.host.refuses_write(path).is_none() {
            return Ok(Permit::Plain);
        }
        match part {
            Part::Checked(checked) => Ok(Permit::IfContentIsSafe(checked)),
            Part::Data | Part::Closed => Err(Obstacle::protected(path)),
        }
    }

    fn judge_removal(&self, path: &Path) -> Result<Permit, Obstacle> {
        self.check_holds_no_secret(path)?;
        // Git replaces a file by removing it and writing it anew. If only the removal were allowed,
        // a checkout would leave the file missing.
        if let Err(obstacle) = self.judge_new(path, Kind::File)
            && GitIndexes::default().is_tracked(path) == Ok(true)
        {
            return Err(obstacle);
        }
        Ok(Permit::Plain)
    }

    fn judge_link(&self, path: &Path, target: &Path) -> Result<Permit, Obstacle> {
        let is_in_git_folder = path.parent().is_some_and(|it| self.end_from_git(it).is_some());
        let is_gits_trial = is_in_git_folder && target == Path::new(git::TRIAL_LINK_TARGET);
        if is_gits_trial && self.judge_new(path, Kind::File) == Ok(Permit::Plain) {
            return Ok(Permit::Plain);
        }

        self.judge_new(path, Kind::Link)?;
        // A link above an obeyed place would make that place lead to files of the command's.
        if let Some(place) = self.obeyed_places.iter().find(|place| place.starts_with(path)) {
            return Err(Obstacle::Protected { path: path.to_owned(), place: place.clone() });
        }
        if self.ordinary_part(path) == path
            && let Some(place) = self.host.refuses_link(path)
        {
            return Err(Obstacle::Protected { path: path.to_owned(), place });
        }
        Ok(Permit::Plain)
    }

    /// Both names must be freely writable, since a write through one changes the other.
    fn judge_hard_link(&self, from: &Path, to: &Path) -> Result<Permit, Obstacle> {
        if from.is_symlink() {
            return self.judge_link(to, Path::new(""));
        }
        for path in [from, to] {
            if self.judge_new(path, Kind::File)? != Permit::Plain {
                return Err(Obstacle::protected(path));
            }
        }
        Ok(Permit::Plain)
    }

    fn judge_move(&self, from: &Path, to: &Path) -> Result<Permit, Obstacle> {
        self.check_holds_no_secret(from)?;
        let all = list_moved(from, to).map_err(|_| Obstacle::protected(from))?;
        let Some((top, contents)) = all.split_first() else { return Ok(Permit::Plain) };

        let permit = self.judge_arrival(top)?;
        for moved in contents {
            match self.judge_arrival(moved) {
                Ok(Permit::Plain) => {}
                _ if self.moves_unchanged(moved) => {}
                Ok(Permit::IfContentIsSafe(_)) => return Err(Obstacle::protected(&moved.to)),
                Err(obstacle) => return Err(obstacle),
            }
        }
        Ok(permit)
    }

    fn judge_arrival(&self, moved: &Moved) -> Result<Permit, Obstacle> {
        match moved.kind {
            // The target matters only for git's trial link, which git never moves.
            Kind::Link => self.judge_link(&moved.to, Path::new("")),
            kind => self.judge_new(&moved.to, kind),
        }
    }

    /// Says whether something inside a moved folder was as closed to the command where it came
    /// from. It is then the owner's own, such as the `.vscode` of a project that is being renamed.
    fn moves_unchanged(&self, moved: &Moved) -> bool {
        let keeps_place_in_repository =
            self.end_from_git(&moved.from) == self.end_from_git(&moved.to);
        let stays_out_of_obeyed_places =
            !self.obeyed_places.iter().any(|place| moved.to.starts_with(place));
        let was_closed = self.judge_new(&moved.from, moved.kind) != Ok(Permit::Plain);
        keeps_place_in_repository && stays_out_of_obeyed_places && was_closed
    }

    /// Refuses to move or remove a secret, or a folder with one in it. In a new place, the secret
    /// would no longer be hidden.
    fn check_holds_no_secret(&self, path: &Path) -> Result<(), Obstacle> {
        let is_affected = |secret: &&PathBuf| secret.starts_with(path) || path.starts_with(secret);
        match self.hidden.iter().find(is_affected) {
            Some(secret) => Err(Obstacle::Secret(secret.clone())),
            None => Ok(()),
        }
    }

    /// Returns the start of `path`, up to any `.git` or dependency folder. The file verbs' rules
    /// hold for that part.
    fn ordinary_part<'p>(&self, path: &'p Path) -> &'p Path {
        let is_special = |name| git::is_git_name(name) || is_dependency_folder(name);
        let outermost_special = self.outermost(path, is_special);
        outermost_special.and_then(Path::parent).unwrap_or(path)
    }

    /// Returns the end of `path`, from its first `.git` on, or `None` if it has no `.git`.
    fn end_from_git<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let git_folder = self.outermost(path, git::is_git_name)?;
        path.strip_prefix(git_folder.parent()?).ok()
    }

    /// Finds the highest place, between the folder and `path` itself, whose name matches.
    fn outermost<'p>(
        &self,
        path: &'p Path,
        matches: impl Fn(&'p std::ffi::OsStr) -> bool,
    ) -> Option<&'p Path> {
        path.ancestors()
            .take_while(|place| *place != self.folder)
            .filter(|place| place.file_name().is_some_and(&matches))
            .last()
    }
}

fn read_small(source: impl Read) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    let length = source.take(MAX_CHECKED_BYTES).read_to_end(&mut content).ok()?;
    let is_whole = (length as u64) < MAX_CHECKED_BYTES;
    is_whole.then_some(content)
}
