//! Walking and searching cloud folders, through the running Fusion.

use std::time::Duration;

use adom_bridge_sdk::{Cx, OneOrMany, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec;
use crate::addin::{Fusion, tenths};
use crate::cloud::{self, File, Limits, Place};

const PER_FOLDER_SECONDS: f64 = 30.0;
/// Short of the call's own deadline, so that what was found is not lost with it.
const LONGEST_WALK: Duration = Duration::from_secs(590);
const MAX_FILES: usize = 20_000;

pub fn verbs() -> Vec<Verb> {
    let slow = "Autodesk is asked for each folder in turn, so name the deepest one that you can. `watch` shows progress, and aps_search is far quicker.";
    vec![
        Verb::new(
            spec(
                "walk_cloud_tree",
                "List the folders and files under a cloud folder, through Fusion.",
            )
            .notes(slow)
            .timeout(620),
            walk,
        ),
        Verb::new(
            spec("search_cloud_files", "Find cloud files by part of their name, through Fusion.")
                .notes(slow)
                .example(r#"{"query":"charger","recursive":true}"#)
                .timeout(620),
            search,
        ),
    ]
}

fn seconds(given: Option<f64>, default: f64) -> Duration {
    Duration::from_secs_f64(given.unwrap_or(default).clamp(0.1, 86_400.0))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Walking {
    #[serde(flatten)]
    place: Place,
    /// Default 10.
    max_depth: Option<usize>,
    /// Default 500.
    max_folders: Option<usize>,
    /// Such as ["f3d","fprj"].
    extensions: Option<OneOrMany<String>>,
    name_contains: Option<String>,
    /// Default true.
    include_files: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Tree {
    project: String,
    root_folder: String,
    folders: Vec<String>,
    files: Vec<File>,
    stats: Stats,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Stats {
    folders_visited: usize,
    folders_skipped: usize,
    files_found: usize,
    files_skipped: usize,
    max_depth_reached: usize,
    /// A limit of depth, folders, files or time cut it short.
    truncated: bool,
}

async fn walk(cx: Cx, args: Walking) -> Result<Tree> {
    let start = args.place.find(&Fusion::take(&cx).await?).await?;
    let (part, endings) = (
        args.name_contains.unwrap_or_default().to_lowercase(),
        args.extensions.map(OneOrMany::into_vec),
    );
    let limits = Limits {
        depth: args.max_depth.unwrap_or(10),
        folders: args.max_folders.unwrap_or(500),
        results: MAX_FILES,
        per_folder: seconds(None, PER_FOLDER_SECONDS),
        in_all: LONGEST_WALK,
        with_files: args.include_files != Some(false),
    };
    let has_ending = |file: &File| {
        endings.as_ref().is_none_or(|all| {
            all.iter().any(|ending| {
                ending
                    .trim_start_matches('.')
                    .eq_ignore_ascii_case(&file.file_extension)
            })
        })
    };
    let walked = cloud::walk(&cx, &start, &limits, |file| {
        has_ending(file) && file.name.to_lowercase().contains(&part)
    })
    .await?;
    let stats = Stats {
        folders_visited: walked.visited,
        folders_skipped: walked.folders_skipped,
        files_found: walked.files.len(),
        files_skipped: walked.files_skipped,
        max_depth_reached: walked.deepest,
        truncated: walked.has_deeper
            || walked.hit_folder_limit
            || walked.hit_result_limit
            || walked.timed_out,
    };
    Ok(Tree {
        project: start.project.name,
        root_folder: start.path.join("/"),
        folders: walked.folders,
        files: walked.files,
        stats,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Searching {
    /// In any letter case.
    query: String,
    #[serde(flatten)]
    place: Place,
    #[serde(default)]
    recursive: bool,
    /// With recursive. Default 2.
    max_depth: Option<usize>,
    /// Default 10.
    max_folders: Option<usize>,
    /// Default 20.
    max_results: Option<usize>,
    /// Seconds. Default 30.
    folder_timeout: Option<f64>,
    /// Seconds. Default 120; above 590, raise timeoutSeconds too.
    search_timeout: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Found {
    results: Vec<File>,
    total_found: usize,
    /// Only when it is true is a file that is not listed surely not there.
    search_complete: bool,
    folders_searched: usize,
    folders_skipped: usize,
    files_skipped: usize,
    truncated: bool,
    folder_limit_reached: bool,
    /// There are folders below those that were searched.
    depth_limit_reached: bool,
    search_timed_out: bool,
    cost_analysis: Cost,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cost {
    elapsed_seconds: f64,
    folders_per_second: f64,
    estimated_seconds_per100_folders: f64,
}

async fn search(cx: Cx, args: Searching) -> Result<Found> {
    let (start, query) =
        (args.place.find(&Fusion::take(&cx).await?).await?, args.query.to_lowercase());
    let limits = Limits {
        depth: if args.recursive { args.max_depth.unwrap_or(2) } else { 0 },
        folders: args.max_folders.unwrap_or(10),
        results: args.max_results.unwrap_or(20).min(MAX_FILES),
        per_folder: seconds(args.folder_timeout, PER_FOLDER_SECONDS),
        in_all: seconds(args.search_timeout, 120.0),
        with_files: true,
    };
    let walked =
        cloud::walk(&cx, &start, &limits, |file| file.name.to_lowercase().contains(&query)).await?;
    let (each, is_cut) = (
        walked.seconds.max(0.001) / (walked.visited + walked.folders_skipped).max(1) as f64,
        walked.hit_folder_limit || walked.hit_result_limit || walked.timed_out,
    );
    Ok(Found {
        search_complete: !(is_cut || args.recursive && walked.has_deeper)
            && walked.folders_skipped + walked.files_skipped == 0,
        total_found: walked.files.len(),
        results: walked.files,
        folders_searched: walked.visited,
        folders_skipped: walked.folders_skipped,
        files_skipped: walked.files_skipped,
        truncated: walked.hit_result_limit,
        folder_limit_reached: walked.hit_folder_limit,
        depth_limit_reached: walked.has_deeper,
        search_timed_out: walked.timed_out,
        cost_analysis: Cost {
            elapsed_seconds: tenths(walked.seconds),
            folders_per_second: tenths(1.0 / each),
            estimated_seconds_per100_folders: tenths(100.0 * each),
        },
    })
}
