//! `fusion_search_cloud_files` finds cloud files by walking their folders.

use std::time::Duration;

use adom_bridge_sdk::{Cx, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::walk::{FOLDER_TIMEOUT, MAX_FILES, find_start, walk_spec};
use crate::addin::activity::round_to_tenths;
use crate::addin::cloud::FolderArgs;
use crate::addin::operations::CloudFile;
use crate::addin::walk::{self, Findings, Limits};

const DEFAULT_MAX_DEPTH: usize = 2;
const DEFAULT_MAX_FOLDERS: usize = 10;
const DEFAULT_MAX_RESULTS: usize = 20;
const DEFAULT_SEARCH_TIMEOUT: Duration = Duration::from_secs(120);
const MIN_TIMEOUT_SECONDS: f64 = 0.1;
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

pub fn verb() -> Verb {
    let summary = "Find cloud files by part of their name, through Fusion.";
    let spec = walk_spec("fusion_search_cloud_files", summary)
        .example(r#"{"query":"charger","recursive":true}"#);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// A part of the file's name, in any letter case.
    query: String,
    #[serde(flatten)]
    folder: FolderArgs,
    /// Search subfolders too.
    #[serde(default)]
    recursive: bool,
    /// How many levels of subfolders to search, with recursive. Default 2.
    max_depth: Option<usize>,
    /// The most folders to search. Default 10.
    max_folders: Option<usize>,
    /// The most files to return. Default 20.
    max_results: Option<usize>,
    /// The seconds allowed for one folder. Default 30.
    folder_timeout: Option<f64>,
    /// The seconds allowed in all. Default 120; above 590, raise timeoutSeconds too.
    search_timeout: Option<f64>,
}

impl Args {
    fn limits(&self) -> Limits {
        let max_depth = self.max_depth.unwrap_or(DEFAULT_MAX_DEPTH);
        Limits {
            max_depth: if self.recursive { max_depth } else { 0 },
            max_folders: self.max_folders.unwrap_or(DEFAULT_MAX_FOLDERS),
            max_files: self.max_results.unwrap_or(DEFAULT_MAX_RESULTS).min(MAX_FILES),
            folder_timeout: self.folder_timeout.map(to_timeout).unwrap_or(FOLDER_TIMEOUT),
            total_timeout: self.search_timeout.map(to_timeout).unwrap_or(DEFAULT_SEARCH_TIMEOUT),
            with_files: true,
        }
    }
}

fn to_timeout(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.clamp(MIN_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Found {
    /// The files that match.
    results: Vec<CloudFile>,
    /// How many files are in `results`.
    total_found: usize,
    /// Unless this is true, a file that is not listed may still exist.
    search_complete: bool,
    /// How many folders were searched in full.
    folders_searched: usize,
    /// How many folders failed or timed out.
    folders_skipped: usize,
    /// How many files could not be read.
    files_skipped: usize,
    /// Whether maxResults ended the search.
    truncated: bool,
    /// Whether maxFolders ended the search.
    folder_limit_reached: bool,
    /// Whether there are folders below those that were searched.
    depth_limit_reached: bool,
    /// Whether searchTimeout ended the search.
    search_timed_out: bool,
    /// How fast the search went, for planning a wider one.
    cost_analysis: Cost,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cost {
    /// How long the search took.
    elapsed_seconds: f64,
    /// How many folders it listed each second.
    folders_per_second: f64,
    /// How long 100 folders would take.
    estimated_seconds_per100_folders: f64,
}

impl Cost {
    fn of(findings: &Findings) -> Self {
        // The time and the count of folders are both divisors below, so neither may be zero.
        let seconds = findings.elapsed.max(Duration::from_millis(1)).as_secs_f64();
        let seconds_per_folder = seconds / findings.folders_tried().max(1) as f64;
        Self {
            elapsed_seconds: round_to_tenths(seconds),
            folders_per_second: round_to_tenths(1.0 / seconds_per_folder),
            estimated_seconds_per100_folders: round_to_tenths(100.0 * seconds_per_folder),
        }
    }
}

async fn run(cx: Cx, args: Args) -> Result<Found> {
    let start = find_start(&cx, &args.folder).await?;
    let query = args.query.to_lowercase();
    let is_wanted = |file: &CloudFile| file.name.to_lowercase().contains(&query);
    let findings = walk::run(&cx, &start, &args.limits(), is_wanted).await?;

    let missed_subfolders = args.recursive && findings.hit_depth_limit;
    let skipped_anything = findings.folders_skipped + findings.files_skipped > 0;
    let is_incomplete = findings.stopped_early() || missed_subfolders || skipped_anything;
    Ok(Found {
        total_found: findings.files.len(),
        search_complete: !is_incomplete,
        folders_searched: findings.folders_visited,
        folders_skipped: findings.folders_skipped,
        files_skipped: findings.files_skipped,
        truncated: findings.hit_file_limit,
        folder_limit_reached: findings.hit_folder_limit,
        depth_limit_reached: findings.hit_depth_limit,
        search_timed_out: findings.timed_out,
        cost_analysis: Cost::of(&findings),
        results: findings.files,
    })
}
