//! `list_dir` lists a folder, a page at a time.

use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::Result;
use adom_transfer::Problems;
use adom_transfer::walk::Next;
use cap_std::fs::Metadata;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::selection::Selection;
use crate::spec::file_verb;
use crate::times::FileTime;

const DEFAULT_LIMIT: usize = 200;
const MAX_LIMIT: usize = 5000;

pub fn verb() -> Verb {
    let spec = file_verb("list_dir", "List a folder on the desktop, in name order.")
        .example(r#"{"path":"~/Downloads","depth":2}"#);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The folder to list.
    path: String,
    /// How many levels to go down. Default 1.
    depth: Option<usize>,
    /// List only the names that match, such as *.kicad_pcb.
    glob: Option<String>,
    /// The most entries to list. Default 200, at most 5000.
    limit: Option<usize>,
    /// How many entries to skip, for the next page.
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    /// The folder that was listed.
    path: String,
    /// Its files, links and folders.
    entries: Vec<Entry>,
    /// The `offset` of the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// The names that exist but are private.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<String>,
    /// What could not be read.
    #[serde(skip_serializing_if = "Problems::is_empty")]
    errors: Problems,
    /// How to ask for the older downloads that were left out.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    /// The path relative to the folder.
    name: String,
    /// The kind of entry.
    #[serde(rename = "type")]
    kind: Kind,
    /// A file's size in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    /// When a file was last modified, in seconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    mtime: Option<FileTime>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    File,
    Dir,
    Link,
}

impl Entry {
    fn new(name: &str, metadata: &Metadata) -> Self {
        let name = name.to_owned();
        if metadata.is_file() {
            let mtime = FileTime::modified(metadata);
            return Self { name, kind: Kind::File, size: Some(metadata.len()), mtime: Some(mtime) };
        }
        let kind = if metadata.is_dir() { Kind::Dir } else { Kind::Link };
        Self { name, kind, size: None, mtime: None }
    }
}

struct Job {
    path: PathBuf,
    selection: Selection,
    args: Args,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let path = plan.read(&files::expand(&args.path)?)?;
    let selection = Selection::new(args.glob.as_deref())?;
    Ok(Job { path, selection, args })
}

async fn run(cx: Cx, job: Job) -> Result<Reply> {
    cx.blocking(move |cx| list(cx, &job)).await
}

fn list(cx: &Cx, job: &Job) -> Result<Reply> {
    let Job { path, selection, args } = job;
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
    let files = cx.files()?;
    let (folder, walk) = files.walk(path).map_err(|error| files::about(path, error))?;
    let walk = walk.with_links().levels(args.depth.unwrap_or(1));

    let mut entries = Vec::new();
    let mut matches_so_far = 0;
    let mut next_offset = None;
    let left_out = walk.run(&folder, &mut |entry| {
        cx.check_stopped()?;
        if !selection.includes(entry.name) {
            return Ok(Next::Continue);
        }
        // The page is full and here is another match, so there is a next page.
        if entries.len() == limit {
            next_offset = Some(matches_so_far);
            return Ok(Next::Stop);
        }
        matches_so_far += 1;
        if matches_so_far > args.offset {
            entries.push(Entry::new(entry.name, entry.metadata));
        }
        Ok(Next::Continue)
    })?;

    Ok(Reply {
        path: path_text::to_text(path),
        entries,
        next_offset,
        skipped: left_out.skipped.paths(),
        hint: left_out.concealed_notice(),
        errors: left_out.errors,
    })
}
