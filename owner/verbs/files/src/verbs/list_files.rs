//! `desktop_list_files` lists the files in one folder, newest first.

use std::sync::Arc;

use adom_daemon::{Cx, Verb};
use adom_os::path_text;
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::arrivals::{FoundFile, Query, QueryArgs, Scan, scan};
use crate::spec::file_verb;

const MAX_LISTED_FILES: usize = 500;

pub fn verb() -> Verb {
    let summary = "List the files in one folder that match a glob, newest first.";
    let spec = file_verb("desktop_list_files", summary)
        .example(r#"{"path":"~/Downloads","glob":"*.zip"}"#);
    Verb::planned(spec, QueryArgs::plan, run)
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The folder that was listed.
    path: String,
    /// The glob that was applied.
    glob: String,
    /// The newest 500 matching files.
    files: Vec<FoundFile>,
    /// How many files match in all.
    count: usize,
    /// Whether older matches were left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// The matches that are private or are links.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<String>,
    /// How to ask for the older downloads that were left out.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

async fn run(cx: Cx, query: Arc<Query>) -> Result<Reply> {
    let Scan { mut files, skipped, notice } = scan(&cx, &query).await?;
    let count = files.len();
    files.truncate(MAX_LISTED_FILES);
    Ok(Reply {
        path: path_text::to_text(&query.folder),
        glob: query.glob.clone(),
        files,
        count,
        truncated: count > MAX_LISTED_FILES,
        skipped,
        hint: notice,
    })
}
