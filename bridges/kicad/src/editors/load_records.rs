//! The stored record of what was in each editor's files when the editor last read or wrote them.
//!
//! It is kept on the disk, since an editor may outlast the bridge.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_bridge_sdk::{Cx, Result};
use adom_os::store;
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

/// The file in the bridge's data folder.
const RECORDS_FILE: &str = "held-files.json";
const MAX_RECORDS: usize = 100;

/// This lock is held from reading the file until it has been written back.
static RECORDS_LOCK: Mutex<()> = Mutex::new(());

/// The records of all editors.
#[derive(Default, Serialize, Deserialize)]
pub struct LoadRecords {
    /// The latest is last.
    editors: Vec<LoadRecord>,
}

/// The record of one editor.
#[derive(Serialize, Deserialize)]
pub struct LoadRecord {
    /// The file that the editor has open.
    document: PathBuf,
    /// When the editor last had the same content as the disk. If the editor has since read the
    /// document again or saved a board, this whole record is out of date.
    #[serde(rename = "since")]
    pub synced_at: Option<SystemTime>,
    /// The digest of each file as the editor has it.
    pub digests: BTreeMap<PathBuf, String>,
}

/// Returns the SHA-256 of a file in hexadecimal, or `None` if the file cannot be read.
pub fn digest_of(file: &Path) -> Option<String> {
    let content = std::fs::read(file).ok()?;
    Some(hex::encode(digest(&SHA256, &content)))
}

impl LoadRecords {
    /// Loads the records, applies `change` to them, and stores them again. All of that runs on a
    /// blocking thread.
    pub async fn update<T: Send + 'static>(
        cx: &Cx,
        change: impl FnOnce(&mut Self) -> T + Send + 'static,
    ) -> Result<T> {
        cx.blocking(move |cx| {
            let _guard = RECORDS_LOCK.lock();
            let path = cx.host.data_folder().join(RECORDS_FILE);
            let mut records: Self = store::load(&path)?.unwrap_or_default();

            let result = change(&mut records);

            let excess = records.editors.len().saturating_sub(MAX_RECORDS);
            records.editors.drain(..excess);
            store::save(&path, &records)?;
            Ok(result)
        })
        .await
    }

    /// Removes and returns the record of the editor that holds `document`. If there is none, or it
    /// dates from another `synced_at`, an empty one is returned.
    pub fn take(&mut self, document: &Path, synced_at: Option<SystemTime>) -> LoadRecord {
        if let Some(index) = self.editors.iter().position(|record| record.document == document) {
            let record = self.editors.remove(index);
            // With no time to compare, as when the editor's lock file is gone, the record is
            // trusted.
            if synced_at.is_none() || record.synced_at == synced_at {
                return record;
            }
        }
        LoadRecord { document: document.to_owned(), synced_at, digests: BTreeMap::new() }
    }

    /// Adds a record as the latest.
    pub fn push(&mut self, record: LoadRecord) {
        self.editors.push(record);
    }

    /// Accepts the present content of a project file in every record that has it.
    ///
    /// All of a project's editors write that one file, so a write by one of them must not count as
    /// an outside change for the others.
    pub fn accept_project_file(&mut self, project: &Path) {
        let Some(digest) = digest_of(project) else { return };
        for record in &mut self.editors {
            if let Some(recorded) = record.digests.get_mut(project) {
                recorded.clone_from(&digest);
            }
        }
    }
}
