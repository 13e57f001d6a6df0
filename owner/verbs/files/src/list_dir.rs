use std::path::PathBuf;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::Result;
use adom_transfer::Problems;
use adom_transfer::walk::Next;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::selection::Selection;
use crate::times::Moment;

const MAX_LIMIT: usize = 5000;

pub fn verb() -> Verb {
    let spec = crate::spec("list_dir", "List a folder on the desktop, in name order.")
        .example(r#"{"path":"~/Downloads","depth":2}"#);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    path: String,
    /// Levels to go down. Default 1.
    depth: Option<usize>,
    /// Only names that match, such as *.kicad_pcb.
    glob: Option<String>,
    /// Default 200, at most 5000.
    limit: Option<usize>,
    /// Entries to pass over, for the next page.
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listing {
    path: String,
    entries: Vec<Entry>,
    /// Set when there are more.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// There, and private.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<String>,
    #[serde(skip_serializing_if = "Problems::is_empty")]
    errors: Problems,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    name: String,
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mtime: Option<Moment>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<(PathBuf, Selection, Args)> {
    Ok((plan.read(&files::expand(&args.path)?)?, Selection::new(args.glob.as_deref())?, args))
}

async fn run(cx: Cx, (path, selection, args): (PathBuf, Selection, Args)) -> Result<Listing> {
    cx.blocking(move |cx| {
        let (files, limit) = (cx.files()?, args.limit.unwrap_or(200).clamp(1, MAX_LIMIT));
        let (folder, walk) = files.walk(&path).map_err(|error| files::about(&path, error))?;
        let (mut entries, mut matched, mut next_offset) = (Vec::new(), 0, None);
        let left_out =
            walk.with_links()
                .levels(args.depth.unwrap_or(1))
                .run(&folder, &mut |entry| {
                    cx.check_stopped()?;
                    let is_wanted = selection.includes(entry.name);
                    if is_wanted && entries.len() == limit {
                        next_offset = Some(matched);
                        return Ok(Next::Stop);
                    }
                    matched += usize::from(is_wanted);
                    if is_wanted && matched > args.offset {
                        let file = Some(entry.metadata).filter(|found| found.is_file());
                        let kind = if file.is_some() {
                            "file"
                        } else if entry.metadata.is_dir() {
                            "dir"
                        } else {
                            "link"
                        };
                        entries.push(Entry {
                            name: entry.name.to_owned(),
                            kind,
                            size: file.map(|file| file.len()),
                            mtime: file.map(Moment::modified),
                        });
                    }
                    Ok(Next::Continue)
                })?;
        Ok(Listing {
            path: path_text::to_text(&path),
            entries,
            next_offset,
            skipped: left_out.skipped.paths(),
            errors: left_out.errors,
        })
    })
    .await
}
