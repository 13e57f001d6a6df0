//! Waiting for something to change in a set of folders.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use adom_protocol::{Code, Error, Result};
use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

/// The operating system's watch on some folders. It tells that something changed, but not what.
pub struct Watcher {
    native: RecommendedWatcher,
    change: Arc<Notify>,
}

impl Watcher {
    /// Makes a watcher that has no folders yet.
    pub fn new() -> Result<Self> {
        let change = Arc::new(Notify::new());
        let notifier = change.clone();
        let native = notify::recommended_watcher(move |event| {
            if may_be_change(&event) {
                notifier.notify_one();
            }
        });
        Ok(Self { native: native.map_err(watch_failed)?, change })
    }

    /// Watches a folder's own entries, and not those of its subfolders.
    pub fn add(&mut self, folder: &Path) -> Result<()> {
        match self.native.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => Ok(()),
            // The folder has just vanished, which the watch on its parent reports.
            Err(_) if !folder.is_dir() => Ok(()),
            Err(cause) => Err(watch_failed(cause)),
        }
    }

    /// Waits for a change. It returns at once if there has been one since the last wait.
    pub async fn changed(&self) {
        self.change.notified().await;
    }

    /// Waits until nothing has changed for `quiet_period`, but for no longer than `max_wait`.
    pub async fn debounce(&self, quiet_period: Duration, max_wait: Duration) {
        tokio::select! {
            () = self.wait_until_quiet(quiet_period) => {}
            () = sleep(max_wait) => {}
        }
    }

    async fn wait_until_quiet(&self, quiet_period: Duration) {
        loop {
            let stayed_quiet = timeout(quiet_period, self.changed()).await.is_err();
            if stayed_quiet {
                return;
            }
        }
    }
}

fn may_be_change(event: &notify::Result<Event>) -> bool {
    // An event that was lost may have been anything.
    let Ok(event) = event else { return true };
    match event.kind {
        // A program has closed a file that it had open for writing.
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => true,
        // Scanning a folder is an access, and must not cause another scan.
        EventKind::Access(_) => false,
        _ => true,
    }
}

fn watch_failed(cause: notify::Error) -> Error {
    Error::new(Code::WATCH_FAILED, format!("The folder cannot be watched: {cause}."))
}
