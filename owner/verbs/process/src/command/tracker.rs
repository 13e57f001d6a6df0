//! Tracking commands and jobs, so that they and the children that they leave can be killed.
//!
//! A *job* is a process that outlives the call that started it. A *supervisor* is the task that
//! waits for a command or a job, and kills it on request. A *mark* is a random value that all of
//! one command's processes inherit in their environment, and by which they are found later.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use adom_daemon::{Cx, Principal};
use adom_log::LogError;
use adom_protocol::{Caller, Error, Result};
use parking_lot::Mutex;
use tokio::sync::watch;

const MAX_FINISHED_COMMANDS: usize = 4096;

/// The daemon's record of the commands that it has started.
#[derive(Default)]
pub struct Tracker {
    running: Mutex<Vec<Weak<RunningCommand>>>,
    /// The commands that exited by themselves and may have left children, latest first.
    finished: Mutex<VecDeque<Origin>>,
}

/// The call that started a command.
#[derive(Clone)]
pub struct Origin {
    pub principal: Principal,
    pub caller: Caller,
    /// The value of the environment variable that all of the command's processes carry.
    pub mark: String,
}

struct RunningCommand {
    origin: Origin,
    /// Asks the supervisor to kill the command. The channel closes when the command is gone.
    kill_request: watch::Sender<bool>,
}

/// A supervisor's handle on its command, which counts as running until this is dropped.
pub struct Registration {
    tracker: Arc<Tracker>,
    command: Arc<RunningCommand>,
    kill_request: watch::Receiver<bool>,
}

impl Tracker {
    /// Records the command that the call `cx` is about to start.
    pub fn register(cx: &Cx) -> Registration {
        let origin = Origin {
            principal: cx.principal(),
            caller: cx.caller().clone(),
            mark: cx.mark().to_owned(),
        };
        let (sender, receiver) = watch::channel(false);
        let command = Arc::new(RunningCommand { origin, kill_request: sender });

        let tracker = cx.shared::<Self>();
        let mut running = tracker.running.lock();
        // The commands that are gone are forgotten here.
        running.retain(|other| other.strong_count() > 0);
        running.push(Arc::downgrade(&command));
        drop(running);

        Registration { tracker, command, kill_request: receiver }
    }

    /// Counts the running commands that `filter` selects.
    pub fn count_running(&self, filter: impl Fn(&Origin) -> bool) -> usize {
        self.select_running(filter).len()
    }

    /// Kills the running commands that `filter` selects, waits for them, and returns their number.
    pub async fn kill_running(&self, filter: impl Fn(&Origin) -> bool) -> usize {
        let commands = self.select_running(filter);
        for command in &commands {
            command.kill_request.send_replace(true);
        }
        for command in &commands {
            command.kill_request.closed().await;
        }
        commands.len()
    }

    /// Kills the background children of the finished commands that `filter` selects.
    ///
    /// Returns the number of commands that had any.
    pub async fn kill_leftovers(&self, filter: impl Fn(&Origin) -> bool) -> Result<usize> {
        let marks = self
            .finished
            .lock()
            .iter()
            .filter(|origin| filter(origin))
            .map(|origin| origin.mark.clone())
            .collect();
        let no_running_process = None;
        kill_marked(marks, no_running_process).await
    }

    fn select_running(&self, filter: impl Fn(&Origin) -> bool) -> Vec<Arc<RunningCommand>> {
        let running = self.running.lock();
        running
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|command| filter(&command.origin))
            .collect()
    }
}

impl Registration {
    /// Waits until someone asks for the command to be killed.
    pub async fn kill_requested(&mut self) {
        let requested = self.kill_request.wait_for(|is_requested| *is_requested).await;
        requested.or_debug("a command's kill channel has closed");
    }

    /// Kills the command and all that it started.
    ///
    /// `pid` is the command's own process. Give it only if that process has not been waited for
    /// yet, because afterwards another process may have the id.
    pub async fn kill_tree(&self, pid: Option<u32>) -> Result<()> {
        kill_marked(vec![self.command.origin.mark.clone()], pid).await?;
        Ok(())
    }

    /// Records that the command has exited by itself, perhaps leaving children.
    pub fn finish(self) {
        let mut finished = self.tracker.finished.lock();
        // This drops the oldest, if need be, to make room for one more.
        finished.truncate(MAX_FINISHED_COMMANDS - 1);
        finished.push_front(self.command.origin.clone());
    }
}

async fn kill_marked(marks: Vec<String>, pid: Option<u32>) -> Result<usize> {
    let task = tokio::task::spawn_blocking(move || adom_os::processes::kill_marked(&marks, pid));
    let killed = task.await.map_err(Error::internal)??;
    Ok(killed)
}
