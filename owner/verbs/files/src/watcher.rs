//! Waking when something changes in a set of folders.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use adom_protocol::{Code, Error, Result};
use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;
use tokio::time::timeout;

pub struct Watcher {
    native: RecommendedWatcher,
    woken: Arc<Notify>,
}

impl Watcher {
    pub fn new() -> Result<Self> {
        let woken = Arc::new(Notify::new());
        let wake = woken.clone();
        let native = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Our own look at the folder is an access, and must not wake us. A lost event may have been anything.
            let is_reading = |kind| matches!(kind, EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write));
            if !event.is_ok_and(|event| is_reading(event.kind)) {
                wake.notify_one();
            }
        });
        Ok(Self { native: native.map_err(failure)?, woken })
    }

    /// Watches the folder's own entries. One that has just vanished is passed over, as its parent has told of that.
    pub fn add(&mut self, folder: &Path) -> Result<()> {
        self.native
            .watch(folder, RecursiveMode::NonRecursive)
            .or_else(|cause| if folder.is_dir() { Err(failure(cause)) } else { Ok(()) })
    }

    /// Resolves at once if something has changed since the last time.
    pub async fn changed(&self) {
        self.woken.notified().await;
    }

    /// Waits until nothing has changed for `quiet`, or at most for `longest`.
    pub async fn settled(&self, quiet: Duration, longest: Duration) {
        let _ =
            timeout(longest, async { while timeout(quiet, self.changed()).await.is_ok() {} }).await;
    }
}

fn failure(cause: notify::Error) -> Error {
    Error::new(Code::WATCH_FAILED, format!("The folder cannot be watched: {cause}."))
}
