//! Going through a folder by directory handles, in name order, following no link.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use cap_fs_ext::{DirExt, MetadataExt};
use cap_std::fs::{Dir, File, Metadata};

use crate::ignores::{IGNORE_FILE, Ignores};
use crate::tracked::Tracked;
use crate::{Exclusions, Problems, disk, path_under};

const MAX_DEPTH: usize = 100;
const MAX_ENTRIES: usize = 1_000_000;

/// Something met on the way.
pub struct Entry<'a> {
    /// Its path from the top of the walk, with `/` between folders. [`path_under`] turns it into a real path.
    pub name: &'a str,
    pub metadata: &'a Metadata,
    parent: &'a Dir,
    leaf: &'a OsStr,
}

impl Entry<'_> {
    /// Opens the very file that was admitted.
    pub fn open(&self) -> Result<File> {
        let (file, opened) = disk::open_file(self.parent, self.leaf)?;
        if (opened.dev(), opened.ino()) != (self.metadata.dev(), self.metadata.ino()) {
            return Err(Error::new(
                Code::FILE_CHANGED,
                "It was replaced while its folder was being read",
            ));
        }
        Ok(file)
    }

    /// Reads where a link points, without going there.
    pub fn link_target(&self) -> io::Result<String> {
        disk::link_text(self.parent, self.leaf)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Continue,
    Stop,
}

/// What a walk met and did not visit. A folder stands for all that is in it.
#[derive(Default)]
pub struct LeftOut {
    /// What was not admitted, or is of a kind that the walk does not visit.
    pub skipped: Problems,
    /// What could not be read.
    pub errors: Problems,
    /// The names of all of both, however many.
    pub names: Vec<String>,
    /// What the caller's patterns name, and `.git` where `.gitignore` is honoured.
    pub excluded: Vec<String>,
    /// What `.gitignore` files name.
    pub ignored: Vec<String>,
    /// What they name too, and was visited since git tracks it.
    pub tracked: Vec<String>,
    /// The `.gitignore` files that name any of those.
    pub ignore_files_in_use: BTreeSet<String>,
    /// The rules of all the `.gitignore` files, where they are honoured.
    pub ignores: Option<Ignores>,
}

type Admit<'a> = Box<dyn Fn(&str, &Metadata) -> Result<()> + 'a>;
type Visit<'a> = dyn FnMut(&Entry<'_>) -> Result<Next> + 'a;

/// A folder that the walk is in.
struct Level<'a> {
    folder: &'a Dir,
    /// Its name and a `/`, or nothing at the top.
    prefix: &'a str,
    /// The top is at depth 1.
    depth: usize,
    /// An ignore rule names it, and it is entered only for the files that git tracks in it.
    is_ignored: bool,
}

/// How `.gitignore` bears on one name.
#[derive(PartialEq, Eq)]
enum Ignoring {
    NotNamed,
    NamedButTracked,
    Ignored,
}

pub struct Walk<'a> {
    admit: Admit<'a>,
    levels: usize,
    visits_links: bool,
    visits_special_files: bool,
    exclusions: Exclusions,
    excluded_name: Option<String>,
    /// The path of the top, when files that git tracks are to be visited in spite of ignore rules.
    top_for_git: Option<PathBuf>,
    tracked: Tracked,
    seen: usize,
    left_out: LeftOut,
}

impl<'a> Walk<'a> {
    pub fn everything() -> Self {
        Self::admitting(|_, _| Ok(()))
    }

    /// A folder that `admit` refuses is listed once and not entered.
    pub fn admitting(admit: impl Fn(&str, &Metadata) -> Result<()> + 'a) -> Self {
        Self {
            admit: Box::new(admit),
            levels: usize::MAX,
            visits_links: false,
            visits_special_files: false,
            exclusions: Exclusions::default(),
            excluded_name: None,
            top_for_git: None,
            tracked: Tracked::default(),
            seen: 0,
            left_out: LeftOut::default(),
        }
    }

    /// Goes only this many levels down. 1 is the folder's own entries alone.
    #[must_use]
    pub fn levels(self, levels: usize) -> Self {
        Self { levels, ..self }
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

    /// Passes in silence over what these patterns name.
    #[must_use]
    pub fn excluding(self, exclusions: &Exclusions) -> Self {
        Self { exclusions: exclusions.clone(), ..self }
    }

    /// Passes in silence over the one thing that has this name.
    #[must_use]
    pub fn excluding_name(self, name: String) -> Self {
        Self { excluded_name: Some(name), ..self }
    }

    /// Passes in silence over `.git` and what `.gitignore` files name.
    #[must_use]
    pub fn gitignore(mut self, is_honoured: bool) -> Self {
        self.left_out.ignores = is_honoured.then(Ignores::default);
        self
    }

    /// Visits what git tracks even where an ignore rule names it. `top` is the path of the folder to be walked.
    #[must_use]
    pub fn with_tracked_files(self, top: &Path) -> Self {
        Self { top_for_git: Some(top.to_owned()), ..self }
    }

    /// Visits each folder before what is in it. An error from `visit` ends the walk.
    pub fn run(mut self, top: &Dir, visit: &mut Visit<'_>) -> Result<LeftOut> {
        let leaves = list(top)?;
        self.descend(
            &Level { folder: top, prefix: "", depth: 1, is_ignored: false },
            &leaves,
            visit,
        )?;
        Ok(self.left_out)
    }

    fn descend(
        &mut self,
        level: &Level<'_>,
        leaves: &[OsString],
        visit: &mut Visit<'_>,
    ) -> Result<Next> {
        self.seen += leaves.len();
        if self.seen > MAX_ENTRIES || level.depth > MAX_DEPTH {
            let limits =
                format!("A folder may hold {MAX_ENTRIES} entries, {MAX_DEPTH} levels deep.");
            return Err(Error::new(Code::TOO_LARGE, limits).hint("Work on its parts."));
        }
        if let Some(ignores) = &mut self.left_out.ignores {
            ignores.read(level.prefix, level.folder);
        }
        for leaf in leaves {
            let next = self.enter(level, leaf, visit)?;
            if next == Next::Stop {
                return Ok(Next::Stop);
            }
        }
        Ok(Next::Continue)
    }

    fn enter(&mut self, level: &Level<'_>, leaf: &OsStr, visit: &mut Visit<'_>) -> Result<Next> {
        let leaf_text = path_text::to_text(leaf);
        let name = format!("{}{leaf_text}", level.prefix);
        let metadata = match disk::look(level.folder, leaf) {
            Ok(Some(metadata)) => metadata,
            Ok(None) => return Ok(Next::Continue),
            Err(cause) => return Ok(self.failed(name, cause.into())),
        };

        let is_git_folder = self.left_out.ignores.is_some() && leaf == ".git";
        if is_git_folder
            || self.excluded_name.as_ref() == Some(&name)
            || self.exclusions.excludes(&name, metadata.is_dir())
        {
            self.left_out.excluded.push(name);
            return Ok(Next::Continue);
        }
        let ignoring = match self.ignoring(level, &name, metadata.is_dir()) {
            Ok(ignoring) => ignoring,
            Err(error) => return Ok(self.failed(name, error)),
        };
        if ignoring == Ignoring::Ignored {
            self.left_out.ignored.push(name);
            return Ok(Next::Continue);
        }
        if let Err(why) = self.check_admission(&name, &metadata) {
            self.left_out.skipped.add(&name, why);
            self.left_out.names.push(name);
            return Ok(Next::Continue);
        }
        // On Windows a name may hold half of a surrogate pair, which no text can spell.
        if leaf.to_str().is_none() && path_text::to_path(&leaf_text) != leaf {
            return Ok(self.failed(name, Error::new(Code::UNSAFE_NAME, "Its name is not Unicode")));
        }

        if ignoring == Ignoring::NamedButTracked {
            self.left_out.tracked.push(name.clone());
        }
        let next = visit(&Entry { name: &name, metadata: &metadata, parent: level.folder, leaf })?;
        if next == Next::Stop || !metadata.is_dir() || level.depth >= self.levels {
            return Ok(next);
        }
        let (folder, leaves) = match open_and_list(level.folder, leaf) {
            Ok(opened) => opened,
            Err(cause) => return Ok(self.failed(name, cause.into())),
        };
        let inner = Level {
            folder: &folder,
            prefix: &format!("{name}/"),
            depth: level.depth + 1,
            is_ignored: ignoring == Ignoring::NamedButTracked,
        };
        self.descend(&inner, &leaves, visit)
    }

    fn ignoring(&mut self, level: &Level<'_>, name: &str, is_folder: bool) -> Result<Ignoring> {
        let Some(ignores) = &self.left_out.ignores else { return Ok(Ignoring::NotNamed) };
        let ignoring_folder = ignores.ignoring_folder(name, is_folder);
        if ignoring_folder.is_none() && !level.is_ignored {
            return Ok(Ignoring::NotNamed);
        }
        if let Some(prefix) = ignoring_folder {
            self.left_out
                .ignore_files_in_use
                .insert(format!("{prefix}{IGNORE_FILE}"));
        }
        let Some(top) = &self.top_for_git else { return Ok(Ignoring::Ignored) };
        let is_tracked = self.tracked.includes(&path_under(top, name))?;
        Ok(if is_tracked {
            Ignoring::NamedButTracked
        } else {
            Ignoring::Ignored
        })
    }

    fn check_admission(&self, name: &str, metadata: &Metadata) -> Result<()> {
        let is_wanted_kind = if metadata.is_symlink() {
            self.visits_links
        } else {
            metadata.is_file() || metadata.is_dir() || self.visits_special_files
        };
        if !is_wanted_kind {
            return Err(disk::not_a_file(metadata));
        }
        (self.admit)(name, metadata)
    }

    fn failed(&mut self, name: String, error: Error) -> Next {
        self.left_out.errors.add(&name, error);
        self.left_out.names.push(name);
        Next::Continue
    }
}

fn open_and_list(parent: &Dir, leaf: &OsStr) -> io::Result<(Dir, Vec<OsString>)> {
    let folder = parent.open_dir_nofollow(leaf)?;
    let leaves = list(&folder)?;
    Ok((folder, leaves))
}

/// Gives a folder's names in order. It stops just past the limit, which the caller then reports.
fn list(folder: &Dir) -> io::Result<Vec<OsString>> {
    let mut leaves = Vec::new();
    for entry in folder.entries()?.take(MAX_ENTRIES + 1) {
        leaves.push(entry?.file_name());
    }
    leaves.sort();
    Ok(leaves)
}
