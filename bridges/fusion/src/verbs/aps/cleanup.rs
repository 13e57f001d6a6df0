//! `fusion_cleanup_cloud_files` deletes the files of one cloud folder that match some filters.

use adom_bridge_sdk::{Cx, Error, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aps::Aps;
use crate::aps::browse::FolderArgs;
use crate::aps::resources::FileInfo;
use crate::names::Named;
use crate::verbs::spec::spec;

const MAX_LISTED_FILES: usize = 200;
const HOURS_PER_DAY: i64 = 24;

pub fn verb() -> Verb {
    let summary =
        "Delete the files of one cloud folder that fit. Without `confirm` it only lists them.";
    let spec = spec("fusion_cleanup_cloud_files", summary)
        .notes("file_undo does not bring them back.")
        .example(r#"{"projectName":"Main","folderPath":"Scratch","nameContains":"test"}"#)
        .changes()
        .timeout(900);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    folder: FolderArgs,
    /// Only files whose name holds this, in any letter case.
    name_contains: Option<String>,
    /// Only files that have not changed for this many days.
    older_than_days: Option<u16>,
    /// Only files with these ids, such as from the dry run.
    file_ids: Option<Vec<String>>,
    /// Really delete them.
    #[serde(default)]
    confirm: bool,
}

impl Args {
    /// Returns the text that a name must contain, in lower case. Empty text selects every name.
    fn name_filter(&self) -> String {
        self.name_contains
            .as_deref()
            .unwrap_or_default()
            .trim()
            .to_lowercase()
    }

    fn has_filter(&self) -> bool {
        let filters_by_name = !self.name_filter().is_empty();
        let filters_by_age = self.older_than_days.is_some_and(|days| days > 0);
        filters_by_name || filters_by_age || self.file_ids.is_some()
    }

    fn selects(&self, file: &FileInfo) -> bool {
        if let Some(ids) = &self.file_ids
            && !ids.contains(&file.id)
        {
            return false;
        }
        if let Some(days) = self.older_than_days
            && !is_older_than(file, days)
        {
            return false;
        }
        file.name.to_lowercase().contains(&self.name_filter())
    }
}

/// Says whether a file last changed at least this many days ago. It is false if that is unknown.
fn is_older_than(file: &FileInfo, days: u16) -> bool {
    let Some(modified_at) = file.modified_at() else { return false };
    let age = jiff::Timestamp::now().duration_since(modified_at);
    age.as_hours() / HOURS_PER_DAY >= i64::from(days)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CleanedUp {
    /// True if nothing was deleted, for lack of `confirm`.
    dry_run: bool,
    /// How many files match.
    count: usize,
    /// The first 200 of those files.
    files: Vec<Named>,
}

async fn run(cx: Cx, args: Args) -> Result<CleanedUp> {
    if !args.has_filter() {
        return Err(Error::invalid(
            "Give `nameContains`, `olderThanDays` or `fileIds`; a whole folder is never emptied.",
        ));
    }
    Aps::run(&cx, move |aps| clean_up(aps, &args)).await
}

fn clean_up(aps: &Aps, args: &Args) -> Result<CleanedUp> {
    let folder = aps.find_folder(&args.folder)?;
    let mut files = aps.contents(&folder.project, &folder.id)?.files;
    files.retain(|file| args.selects(file));

    if args.confirm {
        for (index, file) in files.iter().enumerate() {
            let already_deleted = &files[..index];
            aps.delete_file(&folder.project, file)
                .map_err(|error| interrupted_error(error, file, already_deleted))?;
        }
    }
    Ok(CleanedUp {
        dry_run: !args.confirm,
        count: files.len(),
        files: first_names_and_ids(&files),
    })
}

/// Adds to `error` which file could not be deleted, and which were deleted before it.
fn interrupted_error(mut error: Error, file: &FileInfo, deleted: &[FileInfo]) -> Error {
    error.message = format!("{} was not deleted. {}", file.name, error.message);
    error
        .with("deleted", first_names_and_ids(deleted))
        .hint("Where a hub does not allow this, fusion_delete_cloud_file deletes through Fusion.")
}

fn first_names_and_ids(files: &[FileInfo]) -> Vec<Named> {
    let first_files = files.iter().take(MAX_LISTED_FILES);
    first_files
        .map(|file| Named { id: file.id.clone(), name: file.name.clone() })
        .collect()
}
