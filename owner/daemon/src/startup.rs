//! What the daemon reads from the disk and writes to it as it starts.
//!
//! On a full disk the daemon runs without those writes, and makes them once there is room.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use adom_os::published::Location;
use adom_os::{processes, published};
use adom_protocol::Result;
use parking_lot::Mutex;

use crate::services::Services;
use crate::support::blocking::run_blocking;

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Ends the processes, calls and changes to files that an earlier run left open.
///
/// This must come before the first call. Calls keep copies of files for an undo, and recovery
/// removes every copy that is not in the journal. A running call's copies are not in it yet.
pub async fn recover_from_earlier_run(services: &Arc<Services>) -> Result<()> {
    let recovering = services.clone();
    run_blocking(move || {
        kill_orphans(&recovering)?;
        recovering.history.recover();
        Ok(())
    })
    .await?;

    let are_closed = close_interrupted_calls(services).await;
    if !are_closed {
        tokio::spawn(keep_closing_interrupted_calls(services.clone()));
    }
    Ok(())
}

/// Kills the processes of an earlier run's calls. Each is found by its call's *mark*, which is a
/// value in its environment.
fn kill_orphans(services: &Services) -> Result<()> {
    let marks = services.journal.interrupted_marks(&services.identity.instance)?;
    if !marks.is_empty() {
        tracing::info!(count = marks.len(), "an earlier run left calls or jobs running");
        // The journal holds only the marks, and not the id of any command's first process.
        let session_leader = None;
        processes::kill_marked(&marks, session_leader)?;
    }
    Ok(())
}

/// Tries once to record that an earlier run's calls have ended, and says whether it could.
async fn close_interrupted_calls(services: &Arc<Services>) -> bool {
    let services = services.clone();
    let closing =
        run_blocking(move || services.journal.close_interrupted(&services.identity.instance));
    closing
        .await
        .or_debug("cannot close an earlier run's calls yet")
        .is_some()
}

async fn keep_closing_interrupted_calls(services: Arc<Services>) {
    loop {
        tokio::time::sleep(RETRY_INTERVAL).await;
        let are_closed = close_interrupted_calls(&services).await;
        if are_closed {
            return;
        }
    }
}

/// Writes the small files by which the owner's commands find the running daemon.
#[derive(Clone, Default)]
pub struct Publisher {
    /// Set when the daemon begins to shut down, after which it must not publish its address again.
    /// The lock is held across each retry.
    has_stopped: Arc<Mutex<bool>>,
}

impl Publisher {
    /// Writes `text` to the file at `path`, and keeps trying in the background if it cannot.
    pub fn publish(&self, path: PathBuf, text: String) {
        match published::write(&path, &text) {
            Ok(Location::InFile) => return,
            // On a full disk, the text is put in the name of an empty file.
            Ok(Location::InName) => {
                tracing::warn!("the disk is too full to publish the daemon in full");
            }
            Err(cause) => {
                adom_os::print_error(&format!(
                    "The owner's commands cannot reach this daemon yet: {cause}"
                ));
            }
        }
        tokio::spawn(self.clone().retry(path, text));
    }

    /// Ends the retries. No file is written once this has returned.
    pub fn stop(&self) {
        *self.has_stopped.lock() = true;
    }

    async fn retry(self, path: PathBuf, text: String) {
        loop {
            tokio::time::sleep(RETRY_INTERVAL).await;
            let has_stopped = self.has_stopped.lock();
            if *has_stopped {
                return;
            }
            let location = published::write(&path, &text).or_debug("cannot publish the daemon yet");
            if location == Some(Location::InFile) {
                return;
            }
        }
    }
}
