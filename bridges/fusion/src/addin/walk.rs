//! Walking a tree of cloud folders through the running Fusion.
//!
//! The walk goes breadth first. Only one verb at a time may use Fusion, so the walk lets go of it
//! after each folder. The owner and other calls can then use Fusion between two folders.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use serde::Serialize;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::activity::{Activity, WalkProgress};
use super::cloud::Folder;
use super::operations::{CloudFile, FolderContents, ListFolder};
use super::session::{Fusion, is_stall};

/// How much longer than `folder_timeout` a listing may take, to allow for its wait to start.
const LISTING_GRACE: Duration = Duration::from_secs(6);

/// The limits of one walk.
pub struct Limits {
    /// How many levels below the first folder to go.
    pub max_depth: usize,
    pub max_folders: usize,
    pub max_files: usize,
    pub folder_timeout: Duration,
    pub total_timeout: Duration,
    pub with_files: bool,
}

/// What a walk found, and which of its limits it met.
#[derive(Default)]
pub struct Findings {
    /// The paths of all the folders that were seen, whether or not they were listed.
    pub folders: Vec<String>,
    pub files: Vec<CloudFile>,
    pub folders_visited: usize,
    /// How many folders failed to be listed, or were listed only in part.
    pub folders_skipped: usize,
    /// How many files could not be read.
    pub files_skipped: usize,
    pub depth_reached: usize,
    pub hit_depth_limit: bool,
    pub hit_folder_limit: bool,
    pub hit_file_limit: bool,
    pub timed_out: bool,
    pub elapsed: Duration,
}

impl Findings {
    /// Returns how many folders the walk tried to list.
    pub fn folders_tried(&self) -> usize {
        self.folders_visited + self.folders_skipped
    }

    /// Says whether a limit other than the depth ended the walk.
    pub fn stopped_early(&self) -> bool {
        self.hit_folder_limit || self.hit_file_limit || self.timed_out
    }
}

/// The progress report that the CLI's `watch` command shows.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ProgressReport {
    #[serde(flatten)]
    progress: WalkProgress,
    busy_command: String,
    elapsed_seconds: f64,
}

struct Walk<'a> {
    cx: &'a Cx,
    limits: &'a Limits,
    activity: Arc<Activity>,
    /// The depth of the first folder within its project.
    start_depth: usize,
    queue: VecDeque<Folder>,
    findings: Findings,
}

/// Lists `start` and the folders under it, and keeps the files that `filter` selects.
pub async fn run(
    cx: &Cx,
    start: &Folder,
    limits: &Limits,
    filter: impl Fn(&CloudFile) -> bool,
) -> Result<Findings> {
    let started = Instant::now();
    let deadline = started + limits.total_timeout;
    let mut walk = Walk {
        cx,
        limits,
        activity: Activity::begin(cx),
        start_depth: start.path.len(),
        queue: VecDeque::from([start.clone()]),
        findings: Findings::default(),
    };

    while let Some(folder) = walk.queue.pop_front() {
        walk.findings.hit_folder_limit = walk.findings.folders_tried() >= limits.max_folders;
        walk.findings.timed_out = Instant::now() >= deadline;
        if walk.findings.stopped_early() {
            break;
        }
        walk.report_progress(&folder).await;

        match timeout_at(deadline, walk.list(&folder)).await {
            Ok(Ok(mut contents)) => {
                contents.files.retain(&filter);
                walk.record(&folder, contents);
            }
            Ok(Err(error)) if affects_only_one_folder(&error) => {
                tracing::debug!(code = error.code.as_str(), "skipped a cloud folder");
                walk.findings.folders_skipped += 1;
            }
            Ok(Err(error)) => return Err(error.with_all(walk.activity.report())),
            Err(_deadline_passed) => {
                walk.findings.folders_skipped += 1;
                walk.findings.timed_out = true;
            }
        }
    }
    Ok(Findings { elapsed: started.elapsed(), ..walk.findings })
}

fn affects_only_one_folder(error: &Error) -> bool {
    error.code == Code::TIMED_OUT || error.code == Code::FUSION_ERROR
}

impl Walk<'_> {
    async fn report_progress(&self, folder: &Folder) {
        let progress = WalkProgress {
            folders_visited: self.findings.folders_visited,
            files_found: self.findings.files.len(),
            current_folder: folder.display_path(),
            queue_size: self.queue.len(),
        };
        self.activity.set_walk_progress(progress.clone());

        let busy = self.activity.report();
        let report = ProgressReport {
            progress,
            busy_command: busy.busy_command,
            elapsed_seconds: busy.elapsed_seconds,
        };
        self.cx.progress(report).await;
    }

    /// Lists one folder, and keeps trying while Fusion is too busy to start on it.
    async fn list(&self, folder: &Folder) -> Result<FolderContents> {
        loop {
            let fusion = Fusion::acquire_for(self.cx, self.activity.clone()).await?;
            let listing = fusion.run(ListFolder {
                folder: folder.address(),
                with_files: self.limits.with_files,
                seconds: self.limits.folder_timeout.as_secs_f64(),
            });

            // The add-in obeys `folder_timeout` between files, but it cannot interrupt one slow
            // request to Autodesk. So there is a timeout here too.
            let outcome = timeout(self.limits.folder_timeout + LISTING_GRACE, listing)
                .await
                .map_err(|_| Error::new(Code::TIMED_OUT, "The folder was not listed in time."))?;
            match outcome {
                Err(error) if error.code == Code::MAIN_THREAD_BUSY || is_stall(&error) => {
                    sleep(POLL_INTERVAL).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// Adds a folder's files to the findings, and its subfolders to the queue.
    fn record(&mut self, folder: &Folder, contents: FolderContents) {
        let findings = &mut self.findings;
        let depth = folder.path.len() - self.start_depth;
        if contents.timed_out {
            findings.folders_skipped += 1;
        } else {
            findings.folders_visited += 1;
        }
        findings.files_skipped += contents.unread;
        findings.depth_reached = findings.depth_reached.max(depth);

        for mut file in contents.files {
            file.folder = Some(folder.display_path());
            findings.files.push(file);
        }
        for entry in contents.folders {
            let subfolder = folder.subfolder(entry.name);
            findings.folders.push(subfolder.display_path());
            if depth < self.limits.max_depth {
                self.queue.push_back(subfolder);
            } else {
                findings.hit_depth_limit = true;
            }
        }

        // The limit counts as hit only if it drops a file, or may keep one from being found.
        let max_files = self.limits.max_files;
        let has_too_many = findings.files.len() > max_files;
        let is_full_with_folders_left = findings.files.len() == max_files && !self.queue.is_empty();
        findings.hit_file_limit = has_too_many || is_full_with_folders_left;
        findings.files.truncate(max_files);
    }
}
