//! Finding a program by its path, a wildcard pattern or its bare name.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use adom_daemon::{Plan, files};
use adom_os::applications::{self, Bundle};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

const MAX_SEARCH_FOLDERS: usize = 100;
const MAX_WILDCARD_MATCHES: usize = 10_000;
const MAX_QUOTED_NAME_LENGTH: usize = 300;

/// A program that a search has found.
#[derive(Serialize, JsonSchema)]
pub struct Program {
    /// The program's full path.
    path: PathBuf,
    /// How it was found. `startmenu` is Windows' list, and `applications` is macOS's.
    source: Source,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Source {
    Absolute,
    Glob,
    Path,
    StartMenu,
    Applications,
}

/// A search for one program.
pub struct Search {
    name: String,
    /// The paths or wildcard patterns to try first, in order.
    candidates: Vec<PathBuf>,
    /// Whether the name has no folder, so that the PATH and the installed applications count too.
    is_bare_name: bool,
}

impl Search {
    /// Prepares a search for `name`. A bare name is tried in `folders` before anywhere else.
    pub fn new(name: &str, folders: &[String]) -> Result<Self> {
        let is_bare_name = !name.contains(['/', '\\']);
        let mut candidates = Vec::new();
        if is_bare_name {
            for folder in folders.iter().take(MAX_SEARCH_FOLDERS) {
                candidates.push(files::expand(folder)?.join(name));
            }
        } else {
            candidates.push(files::expand(name)?);
        }

        // `private_paths` judges a path by the part before its first wildcard. A `..` after the
        // wildcard could lead out of that part.
        let escapes = candidates.iter().any(|path| has_parent_after_wildcard(path));
        if name.trim().is_empty() || escapes {
            let message = "The program's name is empty, or has `..` after a wildcard.";
            return Err(Error::invalid(message));
        }
        Ok(Self { name: name.to_owned(), candidates, is_bare_name })
    }

    /// Returns the searched paths where a result would reveal something of the owner's own files.
    pub fn private_paths(&self) -> Result<Vec<PathBuf>> {
        let home = files::resolve(&adom_os::user_home_dir()?)?;
        let mut private = Vec::new();
        for candidate in &self.candidates {
            let fixed_part: PathBuf =
                candidate.iter().take_while(|part| !has_wildcard(part)).collect();
            let path = files::resolve(&fixed_part)?;
            // From a folder above the home folder, a wildcard can lead into it. So can the links in
            // `/proc`, which point to each process's folders and files.
            let may_lead_into_home = home.starts_with(&path) || path.starts_with("/proc");
            if path.starts_with(&home) || may_lead_into_home {
                private.push(path);
            }
        }
        Ok(private)
    }

    /// Says whether finding nothing would tell the caller about a path that it may not see.
    fn could_reveal_a_private_path(&self, plan: &Plan<'_>) -> Result<bool> {
        let is_pattern = self.candidates.iter().any(|path| has_wildcard(path.as_os_str()));
        for path in self.private_paths()? {
            // The daemon's own files give an error here, and are private too.
            if is_pattern || !plan.may_see(&path).unwrap_or(false) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Runs the search. This blocks on the disk.
    pub fn find(&self) -> Result<Program> {
        for candidate in &self.candidates {
            if let Some(path) = as_startable(candidate) {
                let source = if self.is_bare_name {
                    Source::Path
                } else {
                    Source::Absolute
                };
                return Ok(Program { path, source });
            }
            if let Some(path) = newest_match(candidate) {
                return Ok(Program { path, source: Source::Glob });
            }
        }
        if self.is_bare_name
            && let Some(program) = find_installed(&self.name)
        {
            return Ok(program);
        }

        let name = clipped(&self.name, MAX_QUOTED_NAME_LENGTH);
        let message = format!("There is no program {name:?} on the desktop.");
        Err(Error::new(Code::NOT_FOUND, message)
            .hint("Give its full path, or a glob such as /opt/*/bin/name."))
    }
}

/// Finds a program on the PATH, or else among the installed applications.
fn find_installed(name: &str) -> Option<Program> {
    if let Ok(path) = which::which(name) {
        return Some(Program { path, source: Source::Path });
    }
    let path = applications::find(name)?;
    let source = if cfg!(windows) {
        Source::StartMenu
    } else {
        Source::Applications
    };
    Some(Program { path, source })
}

fn has_wildcard(part: &OsStr) -> bool {
    part.to_string_lossy().contains(['*', '?'])
}

fn has_parent_after_wildcard(path: &Path) -> bool {
    path.components()
        .skip_while(|part| !has_wildcard(part.as_os_str()))
        .any(|part| part == Component::ParentDir)
}

/// Returns the path to start if `path` is an executable or a macOS application.
fn as_startable(path: &Path) -> Option<PathBuf> {
    if let Ok(executable) = which::which(path) {
        return Some(executable);
    }
    let is_application = Bundle::at(path).is_some();
    if is_application { Some(path.to_owned()) } else { None }
}

fn newest_match(pattern: &Path) -> Option<PathBuf> {
    adom_os::wildcard::matching_paths(pattern.to_str()?)
        .take(MAX_WILDCARD_MATCHES)
        .filter_map(|path| as_startable(&path))
        .max_by_key(|path| adom_os::modified_time(path))
}

/// Builds the command that runs a program, or a macOS application's executable, as our own child.
pub fn command_for(program: &Path) -> Command {
    match Bundle::at(program) {
        Some(bundle) => Command::new(bundle.executable),
        None => Command::new(program),
    }
}

/// The outcome of the search for the program that a call will start.
///
/// Even the absence of a program among the owner's own files is private. So such a failure is held
/// here until the call has been approved.
pub struct PlannedProgram(Result<PathBuf>);

impl PlannedProgram {
    /// Finds the program called `name`, and shows the owner its whole command line.
    pub fn plan(name: &str, args: &[String], plan: &mut Plan<'_>) -> Result<Self> {
        let no_extra_folders = &[];
        let search = Search::new(name, no_extra_folders)?;
        let found = search.find().map(|program| program.path);
        let is_private = search.could_reveal_a_private_path(plan)?;
        match &found {
            Ok(path) => show_command_line(&path.to_string_lossy(), args, plan)?,
            // The owner is asked as if the program existed, and the failure is held back.
            Err(_) if is_private => show_command_line(name, args, plan)?,
            Err(error) => return Err(error.clone()),
        }
        Ok(Self(found))
    }

    /// Returns the program's path, or the failure that was held back.
    pub fn into_path(self) -> Result<PathBuf> {
        self.0
    }
}

/// Adds a program and its arguments to the owner's prompt, quoted as a shell would need them.
pub fn show_command_line(program: &str, args: &[String], plan: &mut Plan<'_>) -> Result<()> {
    let parts = std::iter::once(program).chain(args.iter().map(String::as_str));
    let line = shlex::try_join(parts).map_err(|_| Error::invalid("An argument holds a NUL."))?;
    plan.show(&line);
    Ok(())
}
