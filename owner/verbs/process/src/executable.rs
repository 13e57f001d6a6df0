//! Finding a program by its path, a glob or its bare name.

use std::path::{Component, Path, PathBuf};
use std::process::Command;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::Home;
use adom_os::applications::{self, Bundle};
use adom_protocol::{Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_GLOB_MATCHES: usize = 10_000;

pub fn find_exe() -> Verb {
    let spec = VerbSpec::new("processes", "find_exe", "Find a program on the desktop without starting it.")
        .notes("Looking inside the owner's home folder asks first, unless that place is open to you or on the PATH.")
        .example(r#"{"name":"kicad-cli"}"#);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// A program's or an application's name, an absolute path, or a glob whose newest match wins.
    #[schemars(extend("aliases" = ["path"]))]
    name: String,
    /// Folders to try for a bare name, before the PATH.
    #[serde(default)]
    search_paths: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Program {
    pub path: PathBuf,
    /// absolute, glob, path, startmenu, or on macOS applications.
    source: &'static str,
}

pub struct Search {
    name: String,
    /// Paths or globs, tried in order.
    candidates: Vec<PathBuf>,
    is_bare: bool,
}

fn is_wild(part: &std::ffi::OsStr) -> bool {
    part.to_string_lossy().contains(['*', '?'])
}

impl Search {
    pub fn new(name: &str, folders: &[String]) -> Result<Self> {
        let is_bare = !name.contains(['/', '\\']);
        let candidates: Result<Vec<_>> = if is_bare {
            folders
                .iter()
                .take(100)
                .map(|folder| Ok(files::expand(folder)?.join(name)))
                .collect()
        } else {
            files::expand(name).map(|path| vec![path])
        };
        let candidates = candidates?;
        if name.trim().is_empty()
            || candidates.iter().any(|path| {
                path.components()
                    .skip_while(|part| !is_wild(part.as_os_str()))
                    .any(|part| part == Component::ParentDir)
            })
        {
            return Err(Error::invalid(
                "The program's name is empty, or has `..` after a wildcard.",
            ));
        }
        Ok(Self { name: name.to_owned(), candidates, is_bare })
    }

    /// The places that it looks in where what it finds would tell of the owner's own files.
    pub fn personal_places(&self) -> Result<Vec<PathBuf>> {
        let home = files::resolve(&Home::of_user()?)?;
        let mut places = Vec::new();
        for candidate in &self.candidates {
            let place = files::resolve(
                &candidate
                    .iter()
                    .take_while(|part| !is_wild(part))
                    .collect::<PathBuf>(),
            )?;
            places.extend(
                (place.starts_with(&home)
                    || home.starts_with(&place)
                    || place.starts_with("/proc"))
                .then_some(place),
            );
        }
        Ok(places)
    }

    /// Blocks on the disk.
    pub fn find(&self) -> Result<Program> {
        let look = |candidate: &PathBuf| match startable(candidate) {
            Some(path) => {
                Some(Program { path, source: if self.is_bare { "path" } else { "absolute" } })
            }
            None => newest_match(candidate).map(|path| Program { path, source: "glob" }),
        };
        let on_path = || {
            Some(Program {
                path: which::which(&self.name).ok().filter(|_| self.is_bare)?,
                source: "path",
            })
        };
        let source = if cfg!(windows) { "startmenu" } else { "applications" };
        let installed = || {
            self.is_bare
                .then(|| applications::find(&self.name))?
                .map(|path| Program { path, source })
        };
        self.candidates
            .iter()
            .find_map(look)
            .or_else(on_path)
            .or_else(installed)
            .ok_or_else(|| {
                let name = adom_protocol::text::clipped(&self.name, 300);
                Error::new(Code::NOT_FOUND, format!("There is no program {name:?} on the desktop."))
                    .hint("Give its full path, or a glob such as /opt/*/bin/name.")
            })
    }
}

fn startable(path: &Path) -> Option<PathBuf> {
    which::which(path)
        .ok()
        .or_else(|| Bundle::at(path).map(|_| path.to_owned()))
}

/// Runs a program, or the executable of a Mac's application, as our own child.
pub fn command_for(program: &Path) -> Command {
    Command::new(Bundle::at(program).map_or_else(|| program.to_owned(), |bundle| bundle.executable))
}

/// Only `*` and `?` are wild, so that brackets in a folder's name are just brackets.
fn newest_match(pattern: &Path) -> Option<PathBuf> {
    let pattern = glob::Pattern::escape(pattern.to_str()?)
        .replace("[?]", "?")
        .replace("[*][*]", "*")
        .replace("[*]", "*");
    let matches = glob::glob(&pattern)
        .ok()?
        .flatten()
        .take(MAX_GLOB_MATCHES)
        .filter_map(|path| startable(&path));
    matches.max_by_key(|path| path.metadata().and_then(|found| found.modified()).ok())
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Search> {
    let search = Search::new(&args.name, &args.search_paths)?;
    for place in search.personal_places()? {
        plan.read(&place)?;
    }
    Ok(search)
}

async fn run(cx: Cx, search: Search) -> Result<Program> {
    cx.blocking(move |_| search.find()).await
}

/// Finds the program that a call will start, and shows the owner its whole command line.
///
/// That a program among the owner's own files is missing is told only after the gate.
pub fn plan_program(name: &str, args: &[String], plan: &mut Plan<'_>) -> Result<Result<PathBuf>> {
    let search = Search::new(name, &[])?;
    let found = search.find().map(|program| program.path);
    if search.personal_places()?.is_empty() {
        found.as_ref().map_err(Error::clone)?;
    }
    show_command_line(
        &found.as_ref().map_or(name.into(), |path| path.to_string_lossy()),
        args,
        plan,
    )?;
    Ok(found)
}

pub fn show_command_line(program: &str, args: &[String], plan: &mut Plan<'_>) -> Result<()> {
    let line = shlex::try_join(std::iter::once(program).chain(args.iter().map(String::as_str)));
    plan.show(&line.map_err(|_| Error::invalid("An argument holds a NUL."))?);
    Ok(())
}
