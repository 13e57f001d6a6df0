//! Jobs: processes that outlive the call that started them, and are driven by later ones.

mod archive;
pub mod drive;
mod follower;
mod output;
mod scanner;
pub mod start;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use adom_daemon::{Cx, Principal};
use adom_protocol::{Code, Error, Result};
use follower::Followers;
use output::Output;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::{mpsc, oneshot, watch};

const MAX_RUNNING: usize = 32;
const MAX_ENDED: usize = 32;

pub type JobId = i64;

pub struct Job {
    id: JobId,
    principal: Principal,
    pub mark: String,
    pub pid: Option<u32>,
    command: String,
    thread: Option<String>,
    is_terminal: bool,
    state: watch::Sender<State>,
    /// Locked before `state` by whoever needs both.
    followers: Mutex<Followers>,
    input: mpsc::Sender<Input>,
    /// Where a read with no cursor goes on from.
    read_to: AtomicU64,
}

#[derive(Default)]
struct State {
    output: Output,
    /// Set once the process has ended and its last output is in.
    exit_code: Option<i32>,
}

struct Input {
    bytes: Vec<u8>,
    ends_input: bool,
    written: oneshot::Sender<std::io::Result<()>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobView {
    job_id: JobId,
    pid: Option<u32>,
    command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<String>,
    running: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
}

/// Oldest first.
#[derive(Default)]
pub struct Jobs(Mutex<Vec<Arc<Job>>>);

impl Job {
    fn exit_code(&self) -> Option<i32> {
        self.state.borrow().exit_code
    }
}

impl Jobs {
    pub fn find(&self, principal: Principal, id: JobId) -> Result<Arc<Job>> {
        self.0
            .lock()
            .iter()
            .find(|job| job.id == id && principal.owns(job.principal))
            .cloned()
            .ok_or_else(|| {
                Error::new(Code::JOB_NOT_FOUND, format!("You have no job {id}."))
                    .hint("process_list shows your jobs. They end when the daemon does.")
            })
    }

    pub fn views(&self, cx: &Cx) -> Vec<JobView> {
        let view = |job: &Arc<Job>| JobView {
            job_id: job.id,
            pid: job.pid,
            command: adom_protocol::text::clipped(&job.command, 100),
            thread: job.thread.clone(),
            running: job.exit_code().is_none(),
            exit_code: job.exit_code(),
        };
        self.0
            .lock()
            .iter()
            .filter(|job| cx.owns(job.principal))
            .map(view)
            .collect()
    }

    /// Lists the job that `start` starts, if there is room for one.
    fn admit(
        &self,
        principal: Principal,
        start: impl FnOnce() -> Result<Arc<Job>>,
    ) -> Result<Arc<Job>> {
        let mut jobs = self.0.lock();
        let count = |is_running| {
            jobs.iter()
                .filter(|job| job.principal == principal && job.exit_code().is_none() == is_running)
                .count()
        };
        let (running, mut surplus) = (count(true), count(false).saturating_sub(MAX_ENDED));
        if running >= MAX_RUNNING {
            return Err(Error::new(Code::BUSY, format!("{MAX_RUNNING} jobs are running."))
                .hint("process_list shows them, and process_kill ends one."));
        }
        jobs.retain(|job| {
            let is_forgotten =
                surplus > 0 && job.principal == principal && job.exit_code().is_some();
            surplus -= usize::from(is_forgotten);
            !is_forgotten
        });
        let job = start()?;
        jobs.push(job.clone());
        Ok(job)
    }
}
