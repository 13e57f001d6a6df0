//! The result of `install` and `sync_skills`, which says what happened to each file.

use std::path::Path;

use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct InstallReport {
    /// Whether no file failed.
    success: bool,
    /// Each result is written, unchanged, removed, kept (it is someone else's) or failed.
    files: Vec<FileReport>,
    /// What to do next.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

impl InstallReport {
    /// Makes a report, which has `hint_if_written` as its hint only if a file was written.
    pub fn new(files: Vec<FileReport>, hint_if_written: &'static str) -> Self {
        let any_failed = files.iter().any(|file| file.result == Outcome::Failed);
        let any_written = files.iter().any(|file| file.result == Outcome::Written);
        let hint = if any_written { Some(hint_if_written) } else { None };
        Self { success: !any_failed, files, hint }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct FileReport {
    /// What the file is for.
    what: String,
    /// The file's path on this machine.
    path: String,
    /// What happened to it.
    pub(super) result: Outcome,
    /// Why it failed or was kept, or a step that is left for you.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) note: Option<String>,
}

impl FileReport {
    pub(super) fn new(what: impl Into<String>, path: &Path, outcome: Result<Outcome>) -> Self {
        let note = match &outcome {
            Ok(Outcome::Kept) => {
                Some("Someone else wrote or changed it. Remove it to get ours.".into())
            }
            Ok(_) => None,
            Err(error) => Some(error.to_string()),
        };
        Self {
            what: what.into(),
            path: path.display().to_string(),
            result: outcome.unwrap_or(Outcome::Failed),
            note,
        }
    }
}

/// What happened to a file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Written,
    Unchanged,
    Removed,
    Kept,
    Failed,
}
