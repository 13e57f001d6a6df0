//! The options of a walk, and the recursion through the folders.
//!
//! An entry's *name* is its path from the top of the walk, with `/` between folders. Its *file
//! name* is only the last part of that.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use super::{Entry, LeftOut};
use crate::ignores::{IGNORE_FILE, Ignores};
use crate::tracked::GitIndexes;
use crate::{Exclusions, disk, path_under};

const MAX_DEPTH: usize = 100;
const MAX_ENTRIES: usize = 1_000_000;

/// What a visitor wants the walk to do next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    /// Go on to the next entry.
    Continue,
    /// End the walk, without an error.
    Stop,
}

/// Refuses an entry, given its name and metadata, if the walk must skip it.
type Admit<'a> = Box<dyn Fn(&str, &Metadata) -> Result<()> + 'a>;
/// Says whether the name of a skipped entry must stay out of the walk's reports.
type Conceal<'a> = Box<dyn Fn(&str, &Metadata) -> bool + 'a>;
type Visit<'a> = dyn FnMut(&Entry<'_>) -> Result<Next> + 'a;

/// A folder that the walk is in.
struct Level<'a> {
    folder: &'a Dir,
    /// Its name and a `/`, or nothing at the top.
    prefix: &'a str,
    /// The top is at depth 1.
    depth: usize,
    /// Whether an ignore rule names it, so that it is entered only for what git tracks in it.
    is_ignored: bool,
}

/// What the `.gitignore` files mean for one name.
#[derive(PartialEq, Eq)]
enum IgnoreStatus {
    NotIgnored,
    IgnoredButTracked,
    Ignored,
}

/// A walk through a folder. By default it visits regular files and folders, at every depth.
pub struct Walk<'a> {
    admit: Admit<'a>,
    conceal: Conceal<'a>,
    /// The depth at which the walk stops without an error. Going beyond [`MAX_DEPTH`] is an error.
    max_depth: usize,
    visits_links: bool,
    visits_special_files: bool,
    exclusions: Exclusions,
    excluded_name: Option<String>,
    /// The top folder's path, which is set only if what git tracks is to be visited in spite of
    /// ignore rules.
    top_path: Option<PathBuf>,
    git_indexes: GitIndexes,
    entry_count: usize,
    left_out: LeftOut,
}

impl<'a> Walk<'a> {
    /// Makes a walk that admits every name.
    pub fn everything() -> Self {
        Self::admitting(|_, _| Ok(()))
    }

    /// Makes a walk that skips what `admit` refuses. A refused folder is not entered.
    pub fn admitting(admit: impl Fn(&str, &Metadata) -> Result<()> + 'a) -> Self {
        Self {
            admit: Box::new(admit),
            conceal: Box::new(|_, _| false),
            max_depth: usize::MAX,
            visits_links: false,
            visits_special_files: false,
            exclusions: Exclusions::default(),
            excluded_name: None,
            top_path: None,
            git_indexes: GitIndexes::default(),
            entry_count: 0,
            left_out: LeftOut::default(),
        }
    }

    /// Lists the skipped entries that `conceal` selects apart from the others, so that no reply
    /// names them.
    #[must_use]
    pub fn concealing(self, conceal: impl Fn(&str, &Metadata) -> bool + 'a) -> Self {
        Self { conceal: Box::new(conceal), ..self }
    }

    /// Goes only this many levels down. With 1, it visits the folder's own entries alone.
    #[must_use]
    pub fn levels(self, levels: usize) -> Self {
        Self { max_depth: levels, ..self }
    }

    /// Visits links, as links, rather than skipping them.
    #[must_use]
    pub fn with_links(self) -> Self {
        Self { visits_links: true, ..self }
    }

    /// Visits links, and also pipes, sockets and devices.
    #[must_use]
    pub fn with_every_kind(self) -> Self {
        Self { visits_links: true, visits_special_files: true, ..self }
    }

    /// Leaves out what these patterns name, without counting that as a problem.
    #[must_use]
    pub fn excluding(self, exclusions: &Exclusions) -> Self {
        Self { exclusions: exclusions.clone(), ..self }
    }

    /// Leaves out the one entry that has this name, without counting that as a problem.
    #[must_use]
    pub fn excluding_name(self, name: String) -> Self {
        Self { excluded_name: Some(name), ..self }
    }

    /// Sets whether to leave out `.git` and what `.gitignore` files name.
    #[must_use]
    pub fn gitignore(mut self, is_honoured: bool) -> Self {
        self.left_out.ignores = if is_honoured { Some(Ignores::default()) } else { None };
        self
    }

    /// Visits what git tracks even if an ignore rule names it. `top` is the folder to be walked.
    #[must_use]
    pub fn with_tracked_files(self, top: &Path) -> Self {
        Self { top_path: Some(top.to_owned()), ..self }
    }

    /// Walks `top`, visiting each folder before what is in it. An error from `visit` ends the walk.
    pub fn run(mut self, top: &Dir, visit: &mut Visit<'_>) -> Result<LeftOut> {
        let file_names = sorted_file_names(top)?;
        let level = Level { folder: top, prefix: "", depth: 1, is_ignored: false };
        self.walk_folder(&level, &file_names, visit)?;
        Ok(self.left_out)
    }

    fn walk_folder(
        &mut self,
        level: &Level<'_>,
        file_names: &[OsString],
        visit: &mut Visit<'_>,
    ) -> Result<Next> {
        self.entry_count += file_names.len();
        if self.entry_count > MAX_ENTRIES || level.depth > MAX_DEPTH {
            return Err(too_large());
        }
        if let Some(ignores) = &mut self.left_out.ignores {
            ignores.read(level.prefix, level.folder);
        }

        for file_name in file_names {
            let next = self.walk_entry(level, file_name, visit)?;
            if next == Next::Stop {
                return Ok(Next::Stop);
            }
        }
        Ok(Next::Continue)
    }

    /// Visits one entry unless it is left out, and then what is in it if it is a folder.
    fn walk_entry(
        &mut self,
        level: &Level<'_>,
        file_name: &OsStr,
        visit: &mut Visit<'_>,
    ) -> Result<Next> {
        let name = format!("{}{}", level.prefix, path_text::to_text(file_name));
        let metadata = match disk::metadata(level.folder, file_name) {
            Ok(Some(metadata)) => metadata,
            // It has been removed since the folder was listed.
            Ok(None) => return Ok(Next::Continue),
            Err(cause) => return Ok(self.note_error_and_continue(name, cause.into())),
        };
        let entry = Entry { name: &name, metadata: &metadata, parent: level.folder, file_name };

        if self.is_excluded(&entry) {
            self.left_out.excluded.push(name);
            return Ok(Next::Continue);
        }
        let status = match self.ignore_status(level, &entry) {
            Ok(status) => status,
            Err(error) => return Ok(self.note_error_and_continue(name, error)),
        };
        if status == IgnoreStatus::Ignored {
            self.left_out.ignored.push(name);
            return Ok(Next::Continue);
        }
        if let Err(reason) = self.check_admitted(&entry) {
            if (self.conceal)(&name, &metadata) {
                self.left_out.concealed.push(name);
            } else {
                self.left_out.add_skipped(name, reason);
            }
            return Ok(Next::Continue);
        }
        if !survives_as_text(file_name) {
            let error = Error::new(Code::UNSAFE_NAME, "Its name is not Unicode");
            return Ok(self.note_error_and_continue(name, error));
        }

        let is_ignored = status == IgnoreStatus::IgnoredButTracked;
        if is_ignored {
            self.left_out.tracked.push(name.clone());
        }
        let next = visit(&entry)?;
        let can_descend = metadata.is_dir() && level.depth < self.max_depth;
        if next == Next::Stop || !can_descend {
            return Ok(next);
        }

        let (folder, file_names) = match open_and_list(level.folder, file_name) {
            Ok(opened) => opened,
            Err(cause) => return Ok(self.note_error_and_continue(name, cause.into())),
        };
        let prefix = format!("{name}/");
        let inner = Level { folder: &folder, prefix: &prefix, depth: level.depth + 1, is_ignored };
        self.walk_folder(&inner, &file_names, visit)
    }

    fn is_excluded(&self, entry: &Entry<'_>) -> bool {
        let honours_gitignore = self.left_out.ignores.is_some();
        if honours_gitignore && entry.file_name == ".git" {
            return true;
        }
        self.excluded_name.as_deref() == Some(entry.name)
            || self.exclusions.excludes(entry.name, entry.metadata.is_dir())
    }

    /// Applies the ignore rules to an entry, and notes the `.gitignore` file that names it.
    fn ignore_status(&mut self, level: &Level<'_>, entry: &Entry<'_>) -> Result<IgnoreStatus> {
        let Some(ignores) = &self.left_out.ignores else { return Ok(IgnoreStatus::NotIgnored) };
        match ignores.find_ignoring_prefix(entry.name, entry.metadata.is_dir()) {
            Some(prefix) => {
                self.left_out
                    .ignore_files_in_use
                    .insert(format!("{prefix}{IGNORE_FILE}"));
            }
            // No rule names the entry itself, but it is inside an ignored folder.
            None if level.is_ignored => {}
            None => return Ok(IgnoreStatus::NotIgnored),
        }

        // Only a walk that visits tracked files has a `top_path`.
        let Some(top_path) = &self.top_path else { return Ok(IgnoreStatus::Ignored) };
        let is_tracked = self.git_indexes.is_tracked(&path_under(top_path, entry.name))?;
        if is_tracked {
            Ok(IgnoreStatus::IgnoredButTracked)
        } else {
            Ok(IgnoreStatus::Ignored)
        }
    }

    fn check_admitted(&self, entry: &Entry<'_>) -> Result<()> {
        let metadata = entry.metadata;
        let is_wanted_kind = if metadata.is_symlink() {
            self.visits_links
        } else {
            metadata.is_file() || metadata.is_dir() || self.visits_special_files
        };
        if !is_wanted_kind {
            return Err(disk::not_a_file(metadata));
        }
        (self.admit)(entry.name, metadata)
    }

    /// Records an entry's error, which does not end the walk.
    fn note_error_and_continue(&mut self, name: String, error: Error) -> Next {
        self.left_out.add_error(name, error);
        Next::Continue
    }
}

/// Says whether a name can be turned into text and back. On Windows it may hold half of a surrogate
/// pair, which no text can spell.
fn survives_as_text(file_name: &OsStr) -> bool {
    if file_name.to_str().is_some() {
        return true;
    }
    let text = path_text::to_text(file_name);
    path_text::to_path(&text) == file_name
}

fn open_and_list(parent: &Dir, file_name: &OsStr) -> io::Result<(Dir, Vec<OsString>)> {
    let folder = parent.open_dir_nofollow(file_name)?;
    let file_names = sorted_file_names(&folder)?;
    Ok((folder, file_names))
}

/// Returns a folder's names in order. It stops reading just past [`MAX_ENTRIES`], and the caller
/// then reports that the folder is too large.
fn sorted_file_names(folder: &Dir) -> io::Result<Vec<OsString>> {
    let mut file_names = Vec::new();
    for entry in folder.entries()?.take(MAX_ENTRIES + 1) {
        file_names.push(entry?.file_name());
    }
    file_names.sort();
    Ok(file_names)
}

fn too_large() -> Error {
    let message = format!("A folder may hold {MAX_ENTRIES} entries, {MAX_DEPTH} levels deep.");
    Error::new(Code::TOO_LARGE, message).hint("Work on its parts.")
}
