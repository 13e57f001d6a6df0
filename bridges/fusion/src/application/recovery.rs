//! Fusion's crash recovery files. The bridge moves them aside, and never deletes one.

use std::io;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Error, Result};
use adom_log::LogError;
use adom_os::paths_in;
use schemars::JsonSchema;
use serde::Serialize;

/// A phrase of the dialog in which Fusion offers to open a recovery file in place of a document.
pub const RECOVERY_QUESTION: &str = "recovery document instead";

/// A file up to this size is searched for a document's name, because the file may be a note about
/// that document.
const MAX_NOTE_BYTES: u64 = 64 << 10;
/// How many levels of a recovery folder are searched.
const MAX_SEARCH_DEPTH: usize = 2;

/// The result of moving recovery files aside.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Relocation {
    /// How many recovery files and folders were moved.
    pub relocated: usize,
    /// The folder in which the owner finds them.
    #[serde(skip_serializing_if = "Option::is_none")]
    kept_in: Option<PathBuf>,
}

/// Lists the recovery files and folders of every account that has signed in on this computer.
pub fn list_all() -> Vec<PathBuf> {
    let autodesk = dirs::data_local_dir().unwrap_or_default().join("Autodesk");
    let mut paths = Vec::new();
    for product in ["Autodesk Fusion 360", "Autodesk Fusion"] {
        for account in paths_in(&autodesk.join(product)) {
            paths.extend(paths_in(&account.join("CrashRecovery")));
        }
    }
    paths.retain(|path| !path.ends_with(".DS_Store"));
    paths
}

/// Lists the recovery files that mention a document's name or id.
///
/// Autodesk does not say how a recovery file is tied to its document, so this may miss some.
pub fn list_for_document(name: &str, id: &str) -> Vec<PathBuf> {
    let terms: Vec<String> = [name, id]
        .into_iter()
        .filter(|term| !term.is_empty())
        .map(str::to_lowercase)
        .collect();
    list_all()
        .into_iter()
        .filter(|path| mentions_any(path, &terms, MAX_SEARCH_DEPTH))
        .collect()
}

/// Says whether the name or text of `path` contains one of `terms`. A folder's entries are searched
/// too, down to `levels_left` levels.
fn mentions_any(path: &Path, terms: &[String], levels_left: usize) -> bool {
    let file_name = path.file_name().unwrap_or_default().display();
    let note = read_if_small(path).unwrap_or_default();
    let text = format!("{file_name} {}", String::from_utf8_lossy(&note)).to_lowercase();
    if terms.iter().any(|term| contains_whole_word(&text, term)) {
        return true;
    }
    if levels_left == 0 {
        return false;
    }
    paths_in(path)
        .iter()
        .any(|entry| mentions_any(entry, terms, levels_left - 1))
}

fn read_if_small(path: &Path) -> Option<Vec<u8>> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_NOTE_BYTES {
        return None;
    }
    std::fs::read(path).or_warn("cannot read a recovery file")
}

fn contains_whole_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + word.len()..];
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    })
}

/// Moves every recovery file aside.
pub fn relocate_all() -> Result<Relocation> {
    relocate(&list_all())
}

/// Moves recovery files into a new folder under `~/.adom/recovery/fusion`.
pub fn relocate(paths: &[PathBuf]) -> Result<Relocation> {
    if paths.is_empty() {
        return Ok(Relocation::default());
    }
    let timestamp = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S%.3f").to_string();
    let kept_in =
        adom_os::Home::locate()?.create_folder(Path::new("recovery/fusion").join(timestamp))?;

    for path in paths {
        move_into(path, &kept_in)
            .map_err(|cause| Error::io(path.display(), cause).with("keptIn", &kept_in))?;
    }
    tracing::info!(count = paths.len(), "moved Fusion's recovery files aside");
    Ok(Relocation { relocated: paths.len(), kept_in: Some(kept_in) })
}

/// Moves `ACCOUNT/CrashRecovery/NAME` to `folder/ACCOUNT/NAME`, because two accounts may each have
/// a file called NAME.
fn move_into(path: &Path, folder: &Path) -> io::Result<()> {
    let old_account_folder = path.parent().and_then(Path::parent);
    let account = old_account_folder.and_then(Path::file_name).unwrap_or_default();
    let new_account_folder = folder.join(account);
    std::fs::create_dir_all(&new_account_folder)?;

    let destination = new_account_folder.join(path.file_name().unwrap_or_default());
    if destination.exists() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    std::fs::rename(path, destination)
}
