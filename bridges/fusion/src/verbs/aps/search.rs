//! `aps_search` and `fusion_aps_recent` find cloud files across folders and projects.

use adom_bridge_sdk::{Cx, Page, Paging, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aps::Aps;
use crate::aps::browse::FolderArgs;
use crate::aps::resources::FileInfo;
use crate::verbs::spec::aps_spec;

const DEFAULT_MAX_PROJECTS: usize = 8;

pub fn search_verb() -> Verb {
    let summary = "Find cloud files by part of their name, in any letter case, with Fusion closed.";
    let spec = aps_spec("aps_search", summary)
        .notes("Unless searchComplete is true, a file that is not listed may still exist.")
        .example(r#"{"query":"charger","projectName":"Main"}"#);
    Verb::new(spec, search)
}

pub fn recent_verb() -> Verb {
    let summary = "List the cloud files that were changed last.";
    Verb::new(aps_spec("fusion_aps_recent", summary), recent)
}

#[derive(Deserialize, JsonSchema)]
struct SearchArgs {
    /// A part of the file's name.
    query: String,
    #[serde(flatten)]
    scope: ScopeArgs,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ScopeArgs {
    #[serde(flatten)]
    folder: FolderArgs,
    /// How many projects to search when none is named. Default 8.
    max_projects: Option<usize>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Found {
    /// The text that was searched for.
    #[serde(skip_serializing_if = "String::is_empty")]
    query: String,
    /// The id of the hub that was searched.
    hub_id: String,
    /// How many files are on this page.
    count: usize,
    /// The matching files, newest first.
    results: Vec<FileInfo>,
    #[serde(flatten)]
    page: Page,
    /// Whether everything in scope was searched.
    search_complete: bool,
    /// What was not searched, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_searched: Vec<String>,
}

async fn search(cx: Cx, SearchArgs { query, scope }: SearchArgs) -> Result<Found> {
    Aps::run(&cx, move |aps| {
        let max_projects = scope.max_projects.unwrap_or(DEFAULT_MAX_PROJECTS);
        let found = aps.search(&scope.folder, query.trim(), max_projects)?;
        let (results, page) = scope.paging.take(found.files);
        Ok(Found {
            query,
            hub_id: found.hub_id,
            count: results.len(),
            results,
            page,
            search_complete: found.gaps.is_empty(),
            not_searched: found.gaps,
        })
    })
    .await
}

async fn recent(cx: Cx, scope: ScopeArgs) -> Result<Found> {
    // An empty query matches every file, and a search lists the newest first.
    search(cx, SearchArgs { query: String::new(), scope }).await
}
