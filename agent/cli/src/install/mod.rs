//! Files that other programs on this machine read: skills, MCP entries and completions.

mod clients;
pub mod completions;
mod entry;
pub mod skills;

use std::io::ErrorKind;
use std::path::Path;

use adom_protocol::{Code, Error, Result};
pub use clients::Clients;
pub use entry::Server;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct Changes {
    success: bool,
    /// Each result is written, unchanged, removed, kept (it is someone else's) or failed.
    files: Vec<Change>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub struct Change {
    what: String,
    path: String,
    result: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Written,
    Unchanged,
    Removed,
    Kept,
    Failed,
}

impl Changes {
    /// `hint` is given only if something was written.
    pub fn of(files: Vec<Change>, hint: &'static str) -> Self {
        let any = |outcome| files.iter().any(|file| file.result == outcome);
        Self {
            success: !any(Outcome::Failed),
            hint: any(Outcome::Written).then_some(hint),
            files,
        }
    }
}

impl Change {
    fn new(what: impl Into<String>, path: &Path, outcome: Result<Outcome>) -> Self {
        let (result, note) = match outcome {
            Ok(Outcome::Kept) => (
                Outcome::Kept,
                Some("Someone else wrote or changed it. Remove it to get ours.".into()),
            ),
            Ok(outcome) => (outcome, None),
            Err(error) => (Outcome::Failed, Some(error.to_string())),
        };
        Self { what: what.into(), path: path.display().to_string(), result, note }
    }
}

/// `None` when there is no such file.
fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => Ok(Some(other?)),
    }
}

/// Replaces a file whole, keeping its permissions, unless it has this content already.
fn put(path: &Path, content: &[u8]) -> Result<Outcome> {
    if read(path)?.is_some_and(|old| old == content) {
        return Ok(Outcome::Unchanged);
    }
    let permissions = path.metadata().ok().map(|found| found.permissions());
    if permissions.as_ref().is_some_and(std::fs::Permissions::readonly) {
        return Err(Error::new(Code::PERMISSION_DENIED, "The file is read-only."));
    }
    path.parent().map(std::fs::create_dir_all).transpose()?;
    adom_os::store::write(path, content)?;
    permissions
        .map(|permissions| std::fs::set_permissions(path, permissions))
        .transpose()?;
    Ok(Outcome::Written)
}
