//! An isolated browser's downloads.
//!
//! Each download is received in a staging folder. Once it is complete, it moves to the owner's
//! Downloads folder, under a name that no other file there has.
//!
//! An *isolated* browser is one that the bridge launched, as opposed to the owner's everyday one. A
//! *session* is one agent's set of tabs in it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use adom_log::LogError;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;

use crate::cdp::browser::{DownloadProgress, DownloadStart, TransferState};
use crate::page::NO_SESSION;

/// How many downloads are remembered, and how many may be in progress.
const MAX_DOWNLOADS: usize = 200;
/// How many names such as `report (2).pdf` are tried.
const MAX_NAME_ATTEMPTS: u32 = 10_000;
/// The schemes that may be downloaded. `file:` is left out, because such a download would copy a
/// file with no check that the agent may read it.
const ALLOWED_SCHEMES: [&str; 4] = ["http:", "https:", "blob:", "data:"];

/// The downloads of one browser.
pub struct Downloads {
    /// The folder in which the browser writes each download, under its GUID.
    pub staging_folder: PathBuf,
    final_folder: PathBuf,
    started_count: AtomicU64,
    list: watch::Sender<Vec<Download>>,
}

/// One download.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Download {
    /// The file name that the site proposed.
    name: String,
    /// How far it has come.
    pub state: DownloadState,
    /// How many bytes have arrived.
    bytes: u64,
    /// The saved file, on the desktop.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<PathBuf>,
    #[serde(skip)]
    guid: String,
    /// The number of the session whose tab started it, or [`NO_SESSION`].
    #[serde(skip)]
    session_number: u64,
    /// Whether [`Downloads::next_finished`] has returned it.
    #[serde(skip)]
    is_reported: bool,
}

/// The stage of a download.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum DownloadState {
    /// The browser is still receiving it.
    InProgress,
    /// It has arrived, and is being moved out of the staging folder.
    Saving,
    /// It is in the owner's Downloads folder.
    Completed,
    /// It was refused, was cancelled, or could not be saved.
    Failed,
}

impl Download {
    fn is_finished(&self) -> bool {
        matches!(self.state, DownloadState::Completed | DownloadState::Failed)
    }

    /// A download that belongs to no session, such as one from the owner's tab, is visible to all.
    fn is_visible_to(&self, session_number: u64) -> bool {
        self.session_number == session_number || self.session_number == NO_SESSION
    }

    /// Says whether [`Downloads::next_finished`] should return this download to the session.
    fn is_news_to(&self, session_number: u64) -> bool {
        self.is_visible_to(session_number) && self.is_finished() && !self.is_reported
    }
}

impl Downloads {
    /// Creates the staging folder, from which whole downloads will move to `final_folder`.
    pub fn new(staging_folder: PathBuf, final_folder: PathBuf) -> io::Result<Arc<Self>> {
        std::fs::create_dir_all(&staging_folder)?;
        Ok(Arc::new(Self {
            staging_folder,
            final_folder,
            started_count: AtomicU64::new(0),
            list: watch::Sender::default(),
        }))
    }

    /// Returns how many downloads have been allowed to start.
    pub fn started_count(&self) -> u64 {
        self.started_count.load(Ordering::SeqCst)
    }

    /// Returns the downloads that a session may see, oldest first.
    pub fn visible_to(&self, session_number: u64) -> Vec<Download> {
        let list = self.list.borrow();
        let visible = list.iter().filter(|download| download.is_visible_to(session_number));
        visible.cloned().collect()
    }

    /// Returns a session's finished downloads, except those that this function has returned before.
    /// If there are none, it waits for one.
    pub async fn next_finished(&self, session_number: u64) -> Vec<Download> {
        let mut finished = Vec::new();
        // Another call may take the same downloads first, and then this one waits again.
        while finished.is_empty() {
            self.wait_until(|list| list.iter().any(|download| download.is_news_to(session_number)))
                .await;
            self.list.send_modify(|list| {
                for download in list {
                    if download.is_news_to(session_number) {
                        download.is_reported = true;
                        finished.push(download.clone());
                    }
                }
            });
        }
        finished
    }

    /// Waits until every download that has arrived is out of the staging folder.
    pub async fn wait_until_saved(&self) {
        self.wait_until(|list| list.iter().all(|download| download.state != DownloadState::Saving))
            .await;
    }

    async fn wait_until(&self, condition: impl Fn(&[Download]) -> bool) {
        let mut changes = self.list.subscribe();
        let outcome = changes.wait_for(|list| condition(list)).await;
        outcome.or_debug("the list of downloads has gone");
    }

    /// Records a new download, and says whether it may go on.
    pub(super) fn admit(&self, start: &DownloadStart, session_number: u64) -> bool {
        let is_from_the_web = ALLOWED_SCHEMES.iter().any(|scheme| start.url.starts_with(scheme));
        let is_admitted = is_from_the_web && self.unfinished_count() < MAX_DOWNLOADS;

        let download = Download {
            name: start.suggested_filename.clone(),
            state: if is_admitted {
                DownloadState::InProgress
            } else {
                DownloadState::Failed
            },
            bytes: 0,
            path: None,
            guid: start.guid.clone(),
            session_number,
            is_reported: false,
        };
        self.list.send_modify(|list| {
            if list.len() >= MAX_DOWNLOADS
                && let Some(oldest_finished) = list.iter().position(Download::is_finished)
            {
                list.remove(oldest_finished);
            }
            list.push(download);
        });

        if is_admitted {
            self.started_count.fetch_add(1, Ordering::SeqCst);
        }
        is_admitted
    }

    fn unfinished_count(&self) -> usize {
        let list = self.list.borrow();
        list.iter().filter(|download| !download.is_finished()).count()
    }

    /// Records a download's progress, and starts to save it once it has arrived.
    pub(super) fn record_progress(self: &Arc<Self>, progress: DownloadProgress) {
        let state = match progress.state {
            TransferState::InProgress => DownloadState::InProgress,
            TransferState::Completed => DownloadState::Saving,
            TransferState::Canceled => DownloadState::Failed,
        };
        let mut name_to_save = None;
        self.update(&progress.guid, |download| {
            // Later events are ignored, so that a download that `admit` refused stays failed, and a
            // download that has arrived is saved only once.
            if download.state != DownloadState::InProgress {
                return;
            }
            download.state = state;
            download.bytes = progress.received_bytes as u64;
            if state == DownloadState::Saving {
                name_to_save = Some(download.name.clone());
            }
        });

        if let Some(name) = name_to_save {
            let downloads = self.clone();
            tokio::task::spawn_blocking(move || downloads.save(&progress.guid, &name));
        }
    }

    /// Moves a download out of the staging folder, and records how that went. It blocks.
    fn save(&self, guid: &str, suggested_name: &str) {
        let staged = self.staging_folder.join(guid);
        let moved = move_into(&self.final_folder, &staged, safe_file_name(suggested_name));
        let path = moved.or_warn("cannot save a download");
        self.update(guid, |download| {
            download.state = match path {
                Some(_) => DownloadState::Completed,
                None => DownloadState::Failed,
            };
            download.path = path;
        });
    }

    fn update(&self, guid: &str, change: impl FnOnce(&mut Download)) {
        self.list.send_modify(|list| {
            if let Some(download) = list.iter_mut().find(|download| download.guid == guid) {
                change(download);
            }
        });
    }
}

/// Reduces the file name that a site suggested to one that is neither a path nor hidden.
fn safe_file_name(suggested: &str) -> &str {
    let last_component = suggested.rsplit(['/', '\\']).next().unwrap_or_default();
    match last_component.trim_start_matches('.') {
        "" => "download",
        name => name,
    }
}

/// Moves a file into `folder` without replacing another, and returns its new path.
fn move_into(folder: &Path, file: &Path, name: &str) -> io::Result<PathBuf> {
    std::fs::create_dir_all(folder)?;
    let partial = tempfile::Builder::new().suffix(".crdownload").tempfile_in(folder)?;
    let mut partial = partial.into_temp_path();
    // The file gets a temporary name in `folder` first, so that it is complete by the time it gets
    // its final name. Renaming fails between two disks, and then the file is copied.
    let renamed = std::fs::rename(file, &partial);
    if renamed.is_err() {
        std::fs::copy(file, &partial)?;
    }

    for attempt in 0..MAX_NAME_ATTEMPTS {
        let path = folder.join(numbered_name(name, attempt));
        match partial.persist_noclobber(&path) {
            Ok(()) => return Ok(path),
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => {
                partial = failure.path;
            }
            Err(failure) => return Err(failure.error),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// Returns `report.pdf` for the number 0, `report (1).pdf` for 1, and so on.
fn numbered_name(name: &str, number: u32) -> String {
    if number == 0 {
        return name.to_owned();
    }
    match name.rsplit_once('.') {
        Some((stem, extension)) => format!("{stem} ({number}).{extension}"),
        None => format!("{name} ({number})"),
    }
}
