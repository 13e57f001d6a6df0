//! Finding the files in one folder that match a glob, and telling which are still being written.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_daemon::{Cx, Plan, files};
use adom_os::wildcard::Wildcard;
use adom_protocol::{Error, Result};
use adom_transfer::path_under;
use adom_transfer::walk::Next;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::times::{FileTime, TimeArg};

/// The suffixes that browsers and download tools give a file until it is whole.
const PARTIAL_SUFFIXES: [&str; 7] =
    [".crdownload", ".part", ".partial", ".download", ".opdownload", ".aria2", ".tmp"];
const MAX_GLOB_BYTES: usize = 500;
const MAX_SKIPPED_NAMES: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub struct QueryArgs {
    /// The folder to look in. Default: Downloads.
    path: Option<String>,
    /// The names to match, with * and ?, in exact letter case. Default *.
    glob: Option<String>,
    /// Only files changed after this: seconds since 1970, or an RFC 3339 time.
    #[schemars(extend("aliases" = ["modifiedSince"]))]
    since: Option<TimeArg>,
}

impl QueryArgs {
    /// Checks the arguments, and declares that the call reads the folder.
    pub fn plan(self, plan: &mut Plan<'_>) -> Result<Arc<Query>> {
        let glob = self.glob.unwrap_or_else(|| "*".into());
        if glob.contains('/') || glob.len() > MAX_GLOB_BYTES {
            let error = Error::invalid("`glob` matches short names within one folder.");
            return Err(error.hint("search_files goes deeper."));
        }
        let since = self.since.as_ref().map(TimeArg::parse).transpose()?;

        let requested = match &self.path {
            Some(path) => files::expand(path)?,
            None => files::downloads(),
        };
        let folder = plan.read(&requested)?;
        Ok(Arc::new(Query { folder, glob, since }))
    }
}

/// Which files a call is interested in.
pub struct Query {
    pub folder: PathBuf,
    pub glob: String,
    /// The time after which a file must have been modified.
    pub since: Option<FileTime>,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub struct FoundFile {
    /// The file's full path.
    #[serde(with = "adom_os::path_text")]
    #[schemars(with = "String")]
    pub path: PathBuf,
    /// Its name.
    pub name: String,
    /// Its size in bytes.
    pub size: u64,
    /// When it was last modified, in seconds since 1970.
    pub mtime: FileTime,
    /// Whether it is still being written.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
}

/// What matched a query at one moment.
pub struct Scan {
    /// The matching files, newest first.
    pub files: Vec<FoundFile>,
    /// The matching names that are private, are links or could not be read.
    pub skipped: Vec<String>,
    /// What to tell the caller if old downloads were left out, whether or not they match.
    pub notice: Option<&'static str>,
}

/// Reads the folder once.
pub async fn scan(cx: &Cx, query: &Arc<Query>) -> Result<Scan> {
    let query = query.clone();
    cx.blocking(move |cx| scan_blocking(cx, &query)).await
}

fn scan_blocking(cx: &Cx, query: &Query) -> Result<Scan> {
    let files = cx.files()?;
    let glob = Wildcard::new(&query.glob);
    let (folder, walk) = files
        .walk(&query.folder)
        .map_err(|error| files::about(&query.folder, error))?;

    let mut found = Vec::new();
    // The final names of the partial downloads. A file with such a name is unfinished too, because
    // Firefox keeps an empty file under the final name while it fills the partial one.
    let mut downloading_names = HashSet::new();
    let left_out = walk.levels(1).run(&folder, &mut |entry| {
        let final_name = without_partial_suffix(entry.name);
        if let Some(final_name) = final_name {
            downloading_names.insert(final_name.to_owned());
        }

        let mtime = FileTime::modified(entry.metadata);
        let is_too_old = query.since.is_some_and(|since| mtime <= since);
        if entry.metadata.is_file() && glob.matches(entry.name) && !is_too_old {
            found.push(FoundFile {
                path: path_under(&query.folder, entry.name),
                name: entry.name.to_owned(),
                size: entry.metadata.len(),
                mtime,
                unfinished: final_name.is_some(),
            });
        }
        Ok(Next::Continue)
    })?;

    let open_paths = paths_open_for_writing(&found);
    for file in &mut found {
        if downloading_names.contains(&file.name) || open_paths.contains(&file.path) {
            file.unfinished = true;
        }
    }
    found.sort_by_key(|file| Reverse(file.mtime));

    let notice = left_out.concealed_notice();
    let mut skipped = left_out.names;
    skipped.retain(|name| glob.matches(name));
    skipped.truncate(MAX_SKIPPED_NAMES);
    Ok(Scan { files: found, skipped, notice })
}

/// Returns the name that a partial download will have, or `None` for any other name.
fn without_partial_suffix(name: &str) -> Option<&str> {
    PARTIAL_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix))
}

fn paths_open_for_writing(files: &[FoundFile]) -> HashSet<PathBuf> {
    let paths = files.iter().map(|file| file.path.as_path());
    adom_os::open_for_writing(paths)
        .into_iter()
        .map(Path::to_owned)
        .collect()
}
