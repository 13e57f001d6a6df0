//! `fusion_walk_cloud_tree` lists everything under a cloud folder.

use std::time::Duration;

use adom_bridge_sdk::{Cx, OneOrMany, Result, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::addin::Fusion;
use crate::addin::cloud::{Folder, FolderArgs};
use crate::addin::operations::CloudFile;
use crate::addin::walk::{self, Limits};
use crate::names::is_same_extension;
use crate::verbs::spec::spec;

/// The most files that any walk returns.
pub const MAX_FILES: usize = 20_000;
/// The time for listing one folder, unless the caller gives another.
pub const FOLDER_TIMEOUT: Duration = Duration::from_secs(30);
/// The time for a whole walk. It is less than the call's own timeout, so that a slow walk can still
/// return what it has found.
const WALK_TIMEOUT: Duration = Duration::from_secs(590);
const DEFAULT_MAX_DEPTH: usize = 10;
const DEFAULT_MAX_FOLDERS: usize = 500;

pub fn verb() -> Verb {
    let summary = "List the folders and files under a cloud folder, through Fusion.";
    Verb::new(walk_spec("fusion_walk_cloud_tree", summary), run)
}

/// Declares a verb that walks cloud folders.
pub fn walk_spec(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary).timeout(620).notes(
        "Autodesk is asked for each folder in turn, so name the deepest one that you can. `watch` \
         shows progress, and aps_search is far quicker.",
    )
}

/// Finds a walk's first folder. Fusion is released afterwards, because the walk acquires it again
/// for each folder.
pub async fn find_start(cx: &Cx, folder: &FolderArgs) -> Result<Folder> {
    let fusion = Fusion::acquire(cx).await?;
    folder.find(&fusion).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    folder: FolderArgs,
    /// How many levels of subfolders to list. Default 10.
    max_depth: Option<usize>,
    /// The most folders to list. Default 500.
    max_folders: Option<usize>,
    /// List only files with these extensions, such as ["f3d","fprj"].
    extensions: Option<OneOrMany<String>>,
    /// List only files whose name holds this, in any letter case.
    name_contains: Option<String>,
    /// List files as well as folders. Default true.
    include_files: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Tree {
    /// The project's name.
    project: String,
    /// The path of the folder that the walk started from.
    root_folder: String,
    /// The paths of the folders under it.
    folders: Vec<String>,
    /// The files that match.
    files: Vec<CloudFile>,
    /// How far the walk came.
    stats: Stats,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Stats {
    /// How many folders were listed in full.
    folders_visited: usize,
    /// How many folders failed or timed out.
    folders_skipped: usize,
    /// How many files match.
    files_found: usize,
    /// How many files could not be read.
    files_skipped: usize,
    /// The deepest level that was listed.
    max_depth_reached: usize,
    /// Whether a limit of depth, folders, files or time cut the walk short.
    truncated: bool,
}

async fn run(cx: Cx, args: Args) -> Result<Tree> {
    let start = find_start(&cx, &args.folder).await?;
    let limits = Limits {
        max_depth: args.max_depth.unwrap_or(DEFAULT_MAX_DEPTH),
        max_folders: args.max_folders.unwrap_or(DEFAULT_MAX_FOLDERS),
        max_files: MAX_FILES,
        folder_timeout: FOLDER_TIMEOUT,
        total_timeout: WALK_TIMEOUT,
        with_files: args.include_files.unwrap_or(true),
    };
    let name_part = args.name_contains.unwrap_or_default().to_lowercase();
    let extensions = args.extensions.map(OneOrMany::into_vec);
    let is_wanted = |file: &CloudFile| {
        has_any_extension(file, extensions.as_deref())
            && file.name.to_lowercase().contains(&name_part)
    };

    let findings = walk::run(&cx, &start, &limits, is_wanted).await?;
    let stats = Stats {
        folders_visited: findings.folders_visited,
        folders_skipped: findings.folders_skipped,
        files_found: findings.files.len(),
        files_skipped: findings.files_skipped,
        max_depth_reached: findings.depth_reached,
        truncated: findings.hit_depth_limit || findings.stopped_early(),
    };
    Ok(Tree {
        root_folder: start.display_path(),
        project: start.project.name,
        folders: findings.folders,
        files: findings.files,
        stats,
    })
}

/// Says whether a file has one of `extensions`. With no list, every file does.
fn has_any_extension(file: &CloudFile, extensions: Option<&[String]>) -> bool {
    let Some(extensions) = extensions else { return true };
    extensions
        .iter()
        .any(|extension| is_same_extension(&file.file_extension, extension))
}
