//! Downloads. Each is staged out of sight, and appears whole in Downloads under a name that nothing has.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;

use crate::shapes::{DownloadProgress, DownloadStart};

const KEPT: usize = 200;

pub struct Downloads {
    pub staging: PathBuf,
    folder: PathBuf,
    pub begun: AtomicU64,
    pub list: watch::Sender<Vec<Download>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Download {
    name: String,
    pub state: Stage,
    bytes: u64,
    /// On the desktop.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<PathBuf>,
    #[serde(skip)]
    guid: String,
    /// The number of its session, or 0.
    #[serde(skip)]
    pub owner: u64,
    /// A wait has ended on it.
    #[serde(skip)]
    pub was_awaited: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    InProgress,
    Saving,
    Completed,
    Failed,
}

impl Download {
    pub fn is_over(&self) -> bool {
        matches!(self.state, Stage::Completed | Stage::Failed)
    }
}

impl Downloads {
    pub fn new(staging: PathBuf, folder: PathBuf) -> io::Result<Arc<Self>> {
        std::fs::create_dir_all(&staging)?;
        Ok(Arc::new(Self { staging, folder, begun: 0.into(), list: watch::Sender::default() }))
    }

    /// Says whether it may go on. Saving a `file://` link would copy a file that the guard never saw.
    pub fn begin(&self, event: &DownloadStart, owner: u64) -> bool {
        let is_from_the_web = ["http:", "https:", "blob:", "data:"]
            .iter()
            .any(|scheme| event.url.starts_with(scheme));
        let is_wanted = is_from_the_web
            && self.list.borrow().iter().filter(|each| !each.is_over()).count() < KEPT;
        let state = if is_wanted { Stage::InProgress } else { Stage::Failed };
        let (name, guid) = (event.suggested_filename.clone(), event.guid.clone());
        self.list.send_modify(|list| {
            if let Some(oldest) =
                list.iter().position(Download::is_over).filter(|_| list.len() >= KEPT)
            {
                list.remove(oldest);
            }
            list.push(Download {
                name,
                state,
                bytes: 0,
                path: None,
                guid,
                owner,
                was_awaited: false,
            });
        });
        self.begun.fetch_add(is_wanted.into(), Ordering::SeqCst);
        is_wanted
    }

    pub fn advance(
        self: &Arc<Self>,
        DownloadProgress { guid, state, received_bytes }: DownloadProgress,
    ) {
        let state = match state.as_str() {
            "completed" => Stage::Saving,
            "canceled" => Stage::Failed,
            _ => Stage::InProgress,
        };
        let mut name = None;
        self.change(&guid, |download| {
            if download.state == Stage::InProgress {
                (download.state, download.bytes) = (state, received_bytes as u64);
                name = Some(download.name.clone()).filter(|_| state == Stage::Saving);
            }
        });
        let (this, Some(name)) = (self.clone(), name) else { return };
        tokio::task::spawn_blocking(move || {
            let path = place(&this.staging.join(&guid), &this.folder, &name)
                .inspect_err(|cause| eprintln!("{name} was not saved: {cause}"))
                .ok();
            this.change(&guid, |download| {
                (download.state, download.path) = (
                    if path.is_some() {
                        Stage::Completed
                    } else {
                        Stage::Failed
                    },
                    path,
                )
            });
        });
    }

    fn change(&self, guid: &str, change: impl FnOnce(&mut Download)) {
        self.list.send_modify(|list| {
            if let Some(download) = list.iter_mut().find(|download| download.guid == guid) {
                change(download);
            }
        });
    }

    /// Waits for those that have arrived to be in place.
    pub async fn settle(&self) {
        let _ = self
            .list
            .subscribe()
            .wait_for(|list| list.iter().all(|download| download.state != Stage::Saving))
            .await;
    }
}

fn place(staged: &Path, folder: &Path, suggested: &str) -> io::Result<PathBuf> {
    std::fs::create_dir_all(folder)?;
    let mut copy = tempfile::Builder::new()
        .suffix(".crdownload")
        .tempfile_in(folder)?
        .into_temp_path();
    std::fs::rename(staged, &copy).or_else(|_| std::fs::copy(staged, &copy).map(drop))?;
    let name = suggested
        .rsplit(['/', '\\'])
        .next()
        .map(|name| name.trim_start_matches('.'))
        .filter(|name| !name.is_empty())
        .unwrap_or("download");
    let (stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    for number in 0..10_000 {
        let path = folder.join(if number == 0 {
            name.to_owned()
        } else {
            format!("{stem} ({number}){ending}")
        });
        match copy.persist_noclobber(&path) {
            Ok(()) => return Ok(path),
            Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => {
                copy = refusal.path
            }
            Err(refusal) => return Err(refusal.error),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}
