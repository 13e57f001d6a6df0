//! A count of what agents have in progress. The tray shows it, and an update waits until nothing is
//! in progress.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use adom_owner_api::window::Recording;
use parking_lot::Mutex;

use crate::support::signals::ChangeSignal;

/// The calls, jobs and recording that are in progress. Only calls in the activity log count.
pub struct Workload {
    calls: Mutex<CallCount>,
    jobs: AtomicUsize,
    recording: Mutex<Option<Recording>>,
    changes: ChangeSignal,
}

/// How many calls are in progress, and when the last one ended.
#[derive(Clone, Copy, Default)]
pub struct CallCount {
    /// The number of calls that are waiting or running.
    pub in_progress: usize,
    /// When a call last ended, or `None` if none has in this run.
    pub last_ended: Option<Instant>,
}

impl Workload {
    /// Makes a workload with nothing in progress.
    pub fn new(changes: ChangeSignal) -> Self {
        Self {
            calls: Mutex::default(),
            jobs: AtomicUsize::new(0),
            recording: Mutex::default(),
            changes,
        }
    }

    /// Counts a call as in progress, until the guard is dropped.
    pub fn begin_call(self: &Arc<Self>) -> CallInProgress {
        self.calls.lock().in_progress += 1;
        self.changes.notify();
        CallInProgress { workload: self.clone() }
    }

    /// Counts a job, which is a process that outlasts its call, until the guard is dropped.
    pub fn begin_job(self: &Arc<Self>) -> JobInProgress {
        self.jobs.fetch_add(1, Ordering::SeqCst);
        JobInProgress { workload: self.clone() }
    }

    /// Returns the count of calls as it is now.
    pub fn calls(&self) -> CallCount {
        *self.calls.lock()
    }

    /// Returns the recording that an agent is making, or is allowed to make.
    pub fn recording(&self) -> Option<Recording> {
        self.recording.lock().clone()
    }

    /// Replaces what is known of the recording.
    pub fn set_recording(&self, recording: Option<Recording>) {
        *self.recording.lock() = recording;
        self.changes.notify();
    }

    /// Says whether ending the daemon would cut anything short.
    ///
    /// `own_calls` is how many of the calls in progress are the asker's own, and do not count.
    pub fn is_busy(&self, own_calls: usize) -> bool {
        let has_calls = self.calls().in_progress > own_calls;
        let has_jobs = self.jobs.load(Ordering::SeqCst) > 0;
        let is_recording = self.recording.lock().is_some();
        has_calls || has_jobs || is_recording
    }

    /// Says whether ending the daemon would cut anything short, for an asker that is not a call.
    pub fn has_anything_in_progress(&self) -> bool {
        let own_calls = 0;
        self.is_busy(own_calls)
    }

    /// Says whether any call has ended within the last `duration`.
    pub fn had_call_within(&self, duration: Duration) -> bool {
        self.calls()
            .last_ended
            .is_some_and(|ended| ended.elapsed() <= duration)
    }
}

/// Counts one call as in progress, until it is dropped.
pub struct CallInProgress {
    workload: Arc<Workload>,
}

impl Drop for CallInProgress {
    fn drop(&mut self) {
        let mut calls = self.workload.calls.lock();
        calls.in_progress -= 1;
        calls.last_ended = Some(Instant::now());
        self.workload.changes.notify();
    }
}

/// Counts one job as in progress, until it is dropped.
pub struct JobInProgress {
    workload: Arc<Workload>,
}

impl Drop for JobInProgress {
    fn drop(&mut self) {
        self.workload.jobs.fetch_sub(1, Ordering::SeqCst);
    }
}
