//! Fusion's crash recovery files. They are moved aside, and never deleted.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

/// A note beside a recovery may be what names its document.
const MAX_NOTE_BYTES: u64 = 64 << 10;

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Moved {
    /// Recovery files and folders.
    pub relocated: usize,
    /// Where the owner finds them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_in: Option<PathBuf>,
}

fn inside(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// Of every account that has signed in here.
pub fn all() -> Vec<PathBuf> {
    let autodesk = dirs::data_local_dir().unwrap_or_default().join("Autodesk");
    let accounts = ["Autodesk Fusion 360", "Autodesk Fusion"]
        .into_iter()
        .flat_map(|name| inside(&autodesk.join(name)));
    accounts
        .flat_map(|account| inside(&account.join("CrashRecovery")))
        .filter(|path| !path.ends_with(".DS_Store"))
        .collect()
}

/// Those that bear any of these words. Autodesk does not say how they are tied to a document, so this may miss one.
pub fn bearing(words: &[&str]) -> Vec<PathBuf> {
    fn bears(path: &Path, words: &[String], depth: usize) -> bool {
        let note = path
            .metadata()
            .is_ok_and(|found| found.is_file() && found.len() <= MAX_NOTE_BYTES)
            .then(|| std::fs::read(path).ok())
            .flatten();
        let text = format!(
            "{} {}",
            path.file_name().unwrap_or_default().display(),
            String::from_utf8_lossy(&note.unwrap_or_default())
        )
        .to_lowercase();
        let is_whole = |word: &String| {
            text.match_indices(word.as_str()).any(|(at, _)| {
                !text[..at].ends_with(char::is_alphanumeric)
                    && !text[at + word.len()..].starts_with(char::is_alphanumeric)
            })
        };
        words.iter().any(is_whole)
            || depth < 2 && inside(path).any(|inner| bears(&inner, words, depth + 1))
    }
    let words: Vec<_> = words
        .iter()
        .filter(|word| !word.is_empty())
        .map(|word| word.to_lowercase())
        .collect();
    all().into_iter().filter(|path| bears(path, &words, 0)).collect()
}

pub fn move_aside(paths: &[PathBuf]) -> Result<Moved> {
    if paths.is_empty() {
        return Ok(Moved::default());
    }
    let stamp = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S%.3f").to_string();
    let kept = adom_os::Home::locate()?.folder(Path::new("recovery/fusion").join(stamp))?;
    for path in paths {
        // Two accounts may have a file of one name.
        let folder =
            kept.join(path.ancestors().nth(2).and_then(Path::file_name).unwrap_or_default());
        let to = folder.join(path.file_name().unwrap_or_default());
        let moved = std::fs::create_dir_all(&folder).and_then(|()| {
            if to.exists() {
                Err(std::io::ErrorKind::AlreadyExists.into())
            } else {
                std::fs::rename(path, to)
            }
        });
        moved.map_err(|cause| Error::io(path.display(), cause).with("keptIn", &kept))?;
    }
    Ok(Moved { relocated: paths.len(), kept_in: Some(kept) })
}
