//! Waiting until a new file in a folder is whole.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_daemon::{Cx, Plan};
use adom_os::path_text;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::{sleep, timeout};

use super::query::{FoundFile, Query, QueryArgs, scan};
use crate::watcher::Watcher;

/// A file counts as whole once it has been closed and unchanged for this long.
const QUIET_PERIOD: Duration = Duration::from_millis(300);
const DEFAULT_TIMEOUT_MS: u64 = 60_000;
const MAX_TIMEOUT_MS: u64 = 600_000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitArgs {
    #[serde(flatten)]
    query: QueryArgs,
    /// How long to wait. Default 60000, at most 600000.
    timeout_ms: Option<u64>,
    /// Has no effect, since the folder is watched by events.
    #[serde(rename = "pollMs")]
    _poll_ms: Option<u64>,
}

impl WaitArgs {
    /// Plans the query. The call's timeout is set to the length of the wait plus `extra_time`.
    pub fn plan(self, plan: &mut Plan<'_>, extra_time: Duration) -> Result<Wait> {
        let timeout_ms = self.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS);
        let timeout = Duration::from_millis(timeout_ms);
        plan.timeout(timeout + extra_time);

        let query = self.query.plan(plan)?;
        Ok(Wait { query, timeout })
    }
}

/// Which files to wait for, and for how long.
pub struct Wait {
    pub query: Arc<Query>,
    timeout: Duration,
}

impl Wait {
    /// Waits until a new file is whole. Returns all the new files, whole or not, newest first.
    pub async fn run(&self, cx: &Cx) -> Result<Vec<FoundFile>> {
        let started = Instant::now();
        let watcher = self.start_watcher(cx).await?;
        let initial_files = scan(cx, &self.query).await?.files;

        // A file that is already there needs one quiet period and two scans to count as whole. The
        // limit leaves time for that, however short the caller's timeout is.
        let time_limit = self.timeout.max(QUIET_PERIOD * 2);
        let arrival = self.rescan_until_arrival(cx, &watcher, initial_files);
        tokio::select! {
            outcome = timeout(time_limit, arrival) => match outcome {
                Ok(result) => result,
                Err(_elapsed) => Err(self.timed_out(started.elapsed())),
            },
            error = cx.stopped() => Err(error),
            () = cx.abandoned() => Err(Error::new(Code::CANCELLED, "The caller went away.")),
        }
    }

    async fn start_watcher(&self, cx: &Cx) -> Result<Watcher> {
        let query = self.query.clone();
        cx.blocking(move |_| {
            let mut watcher = Watcher::new()?;
            watcher.add(&query.folder)?;
            Ok(watcher)
        })
        .await
    }

    /// Scans the folder after each change, until a new file is the same in two scans in a row.
    async fn rescan_until_arrival(
        &self,
        cx: &Cx,
        watcher: &Watcher,
        initial_files: Vec<FoundFile>,
    ) -> Result<Vec<FoundFile>> {
        // With `since`, a scan finds only new files. Without it, a file is new if it differs from
        // what was there at first. Unlike a comparison of times, that also catches a download that
        // keeps the server's old time.
        let old_files = match self.query.since {
            Some(_) => Vec::new(),
            None => initial_files.clone(),
        };
        let old_files = by_name(&old_files);
        let is_new = |file: &FoundFile| !has_same_state(&old_files, file);

        let mut previous = initial_files;
        loop {
            let has_candidate = previous.iter().any(|file| is_new(file) && !file.unfinished);
            // A file that may already be whole will cause no further change, so the loop waits for
            // a change only if there is no such file.
            if !has_candidate {
                watcher.changed().await;
            }
            sleep(QUIET_PERIOD).await;
            let current = scan(cx, &self.query).await?.files;

            let mut new_files: Vec<_> =
                current.iter().filter(|file| is_new(file)).cloned().collect();
            mark_changed_as_unfinished(&mut new_files, &previous);
            if new_files.iter().any(|file| !file.unfinished) {
                return Ok(new_files);
            }
            previous = current;
        }
    }

    fn timed_out(&self, elapsed: Duration) -> Error {
        Error::new(Code::TIMED_OUT, "timeout")
            .with("elapsedMs", elapsed.as_millis() as u64)
            .with("path", path_text::to_text(&self.query.folder))
            .with("glob", &self.query.glob)
            .hint("No whole file arrived. Pass `since` if it may have come before this call.")
    }
}

fn mark_changed_as_unfinished(files: &mut [FoundFile], previous_scan: &[FoundFile]) {
    let previous = by_name(previous_scan);
    for file in files {
        if !has_same_state(&previous, file) {
            file.unfinished = true;
        }
    }
}

fn by_name(files: &[FoundFile]) -> HashMap<&str, &FoundFile> {
    files.iter().map(|file| (file.name.as_str(), file)).collect()
}

/// Says whether `files` has this file in exactly this state.
fn has_same_state(files: &HashMap<&str, &FoundFile>, file: &FoundFile) -> bool {
    files.get(file.name.as_str()) == Some(&file)
}
