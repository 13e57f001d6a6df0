//! A background thread with a bounded queue of jobs.

use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::thread;

use adom_log::LogError;
use anyhow::{Context, Result, bail};

const QUEUE_LENGTH: usize = 256;

/// The body of a worker's thread. It is given both ends of its queue, so it can queue jobs itself.
type Serve<Job> = fn(SyncSender<Job>, Receiver<Job>);

/// A thread that starts when it is given its first job, and starts again if it has died.
pub struct Worker<Job> {
    /// The name of the thread, which error messages also use.
    name: &'static str,
    serve: Serve<Job>,
    /// The thread's queue, or `None` until the first job.
    queue: Option<SyncSender<Job>>,
}

impl<Job: Send + 'static> Worker<Job> {
    /// Creates a worker without starting its thread.
    pub fn new(name: &'static str, serve: Serve<Job>) -> Self {
        Self { name, serve, queue: None }
    }

    /// Queues a job without waiting. Fails if the queue is full or the thread cannot start.
    pub fn send(&mut self, job: Job) -> Result<()> {
        let Some(queue) = &self.queue else {
            return self.start(job);
        };
        match queue.try_send(job) {
            Ok(()) => Ok(()),
            Err(TrySendError::Full(_)) => {
                bail!("The desktop is not keeping up with the {}.", self.name)
            }
            Err(TrySendError::Disconnected(job)) => {
                tracing::warn!(worker = self.name, "restarting a worker thread that has died");
                self.start(job)
            }
        }
    }

    /// Queues a last job if the thread is running, and returns whether it was queued.
    pub fn finish_with(self, job: Job) -> bool {
        let Some(queue) = self.queue else {
            return false;
        };
        let queued = queue.try_send(job).or_warn("cannot queue a worker's last job");
        queued.is_some()
    }

    fn start(&mut self, first_job: Job) -> Result<()> {
        let (queue, jobs) = mpsc::sync_channel(QUEUE_LENGTH);
        queue.send(first_job).or_warn("cannot queue a worker's first job");

        let serve = self.serve;
        let own_queue = queue.clone();
        thread::Builder::new()
            .name(self.name.into())
            .spawn(move || serve(own_queue, jobs))
            .context("Cannot start a thread")?;
        self.queue = Some(queue);
        Ok(())
    }
}
