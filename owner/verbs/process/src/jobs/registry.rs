//! The daemon's list of jobs, running and recently ended.
//!
//! A *job* is a process that outlives the call that started it. A *principal* is who a call is
//! proved to come from, such as one relay with all its agents.

use std::sync::Arc;

use adom_daemon::{Cx, Principal};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;

use super::job::{Job, JobId};

/// The most jobs that one principal may have running.
const MAX_RUNNING: usize = 32;
/// The most ended jobs that are remembered for one principal.
const MAX_ENDED: usize = 32;
const MAX_LISTED_COMMAND_LENGTH: usize = 100;

/// All jobs, oldest first.
#[derive(Default)]
pub struct Jobs(Mutex<Vec<Arc<Job>>>);

/// A job, as `process_list` shows it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobSummary {
    /// The job's id.
    job_id: JobId,
    /// The id of its process.
    pid: Option<u32>,
    /// The start of its command line.
    command: String,
    /// The agent's thread that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<String>,
    /// Whether it is still running.
    running: bool,
    /// Its exit code, once it has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
}

impl Jobs {
    /// Finds a job that `principal` may control: one of its own, or any if it is the owner.
    pub fn find(&self, principal: Principal, id: JobId) -> Result<Arc<Job>> {
        let jobs = self.0.lock();
        let found = jobs.iter().find(|job| job.id == id && principal.owns(job.principal));
        found.cloned().ok_or_else(|| {
            Error::new(Code::JOB_NOT_FOUND, format!("You have no job {id}."))
                .hint("process_list shows your jobs. They end when the daemon does.")
        })
    }

    /// Lists the jobs that the caller may control.
    pub fn summaries(&self, cx: &Cx) -> Vec<JobSummary> {
        let jobs = self.0.lock();
        jobs.iter()
            .filter(|job| cx.owns(job.principal))
            .map(|job| summarize(job))
            .collect()
    }

    /// Calls `start` and lists its job, unless `principal` has too many running already.
    ///
    /// The list stays locked meanwhile, so that two calls cannot both take the last place.
    pub fn add(
        &self,
        principal: Principal,
        start: impl FnOnce() -> Result<Arc<Job>>,
    ) -> Result<Arc<Job>> {
        let mut jobs = self.0.lock();
        let (running, ended): (Vec<_>, Vec<_>) = jobs
            .iter()
            .filter(|job| job.principal == principal)
            .partition(|job| job.exit_code().is_none());
        if running.len() >= MAX_RUNNING {
            return Err(Error::new(Code::BUSY, format!("{MAX_RUNNING} jobs are running."))
                .hint("process_list shows them, and process_kill ends one."));
        }

        let surplus = ended.len().saturating_sub(MAX_ENDED);
        let oldest_ended: Vec<JobId> = ended[..surplus].iter().map(|job| job.id).collect();
        jobs.retain(|job| !oldest_ended.contains(&job.id));

        let job = start()?;
        jobs.push(job.clone());
        Ok(job)
    }
}

fn summarize(job: &Job) -> JobSummary {
    let exit_code = job.exit_code();
    JobSummary {
        job_id: job.id,
        pid: job.pid,
        command: clipped(&job.command_line, MAX_LISTED_COMMAND_LENGTH),
        thread: job.thread.clone(),
        running: exit_code.is_none(),
        exit_code,
    }
}
