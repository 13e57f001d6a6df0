//! Runs each call on a COM thread of its own. If the application stops answering, the caller stops
//! waiting and leaves that thread behind.
//!
//! The caller waits while the thread, a worker, reports [`Progress`]. The call's [`Host`] is the
//! window that it is about, with that window's process.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_windows::automation::SharedApartment;
use adom_windows::dpi::ThreadPixels;
use parking_lot::Mutex;

use super::window;
use crate::os::failures::hung;
use crate::os::windows_rules::address::Host;
use crate::{Error, ErrorKind, Result};

/// The time after which an application that has not answered counts as hung.
pub const RESPONSE_TIMEOUT: Duration = Duration::from_secs(2);
/// If an action takes longer than this while its application still answers messages, the action is
/// assumed to be showing a dialog.
const DIALOG_THRESHOLD: Duration = Duration::from_millis(400);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// This keeps one hung application from using up the threads of all the others.
const MAX_THREADS_PER_PROCESS: usize = 32;
const MAX_THREADS: usize = 512;

/// Returns the error that ends a call whose action was accepted and has not returned yet.
pub fn still_acting() -> Error {
    Error::new(ErrorKind::Hung, "the application is still carrying out the action")
}

/// Starts a thread that nobody joins.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    match std::thread::Builder::new().name("ui-automation".into()).spawn(work) {
        Ok(_detached) => Ok(()),
        Err(cause) => {
            Err(Error::new(ErrorKind::Failed, format!("no thread could be started: {cause}")))
        }
    }
}

/// For each running worker, the process that it works on, if it works on one.
type BusyProcesses = Arc<Mutex<Vec<Option<u32>>>>;

#[derive(Default)]
pub struct Workers {
    busy: BusyProcesses,
}

impl Workers {
    /// Runs `work` on a new thread, and waits for as long as it reports [`Progress`].
    pub fn run<T: Send + 'static>(
        &self,
        host: Option<Host>,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = self.acquire_permit(host.map(|host| host.pid)).ok_or_else(hung)?;
        let progress = Arc::new(Progress::new());
        let workers_progress = progress.clone();

        let (sender, receiver) = mpsc::sync_channel(1);
        spawn(move || {
            let _permit = permit;
            let _pixels = ThreadPixels::physical();
            // A thread must be in a COM apartment to use UI Automation. This thread leaves the
            // apartment only after it has sent its outcome.
            let apartment = SharedApartment::enter();
            let outcome = match &apartment {
                Ok(_) => work(&workers_progress),
                Err(cause) => Err(cause.clone().into()),
            };
            sender.send(outcome).or_debug("an application answered too late");
        })?;
        wait_for_outcome(&receiver, &progress, host)
    }

    fn acquire_permit(&self, pid: Option<u32>) -> Option<Permit> {
        let mut busy = self.busy.lock();
        let count_for_process = busy.iter().filter(|other| **other == pid).count();
        if busy.len() >= MAX_THREADS || count_for_process >= MAX_THREADS_PER_PROCESS {
            return None;
        }
        busy.push(pid);
        Some(Permit { busy: self.busy.clone(), pid })
    }
}

fn wait_for_outcome<T>(
    receiver: &Receiver<Result<T>>,
    progress: &Progress,
    host: Option<Host>,
) -> Result<T> {
    loop {
        let receive_error = match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(outcome) => return outcome,
            Err(reason) => reason,
        };
        if let Some(host) = host
            && progress.is_waiting_on_dialog(host)
        {
            // The action may have returned during `is_waiting_on_dialog`, so look once more.
            return receiver.try_recv().unwrap_or_else(|_| Err(still_acting()));
        }
        if receive_error == RecvTimeoutError::Disconnected {
            return Err(Error::new(ErrorKind::Failed, "the call to UI Automation broke off"));
        }
        progress.abandon_if_overdue()?;
    }
}

/// One worker's place among the busy ones, which is given back when this is dropped.
struct Permit {
    busy: BusyProcesses,
    pid: Option<u32>,
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut busy = self.busy.lock();
        if let Some(index) = busy.iter().position(|pid| *pid == self.pid) {
            busy.swap_remove(index);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Reading,
    Acting,
    /// The action does not return until any dialog or menu that it opens has closed.
    ActingMayBlock,
    /// The caller has been told of a failure, and is no longer waiting.
    Abandoned,
}

#[derive(Clone, Copy)]
struct Status {
    stage: Stage,
    since: Instant,
}

/// What a worker is doing, and when its application last answered.
///
/// Each report that returns a `Result` fails once the caller has stopped waiting.
pub struct Progress(Mutex<Status>);

impl Progress {
    fn new() -> Self {
        Self(Mutex::new(Status { stage: Stage::Reading, since: Instant::now() }))
    }

    /// Reports that the application has answered, which restarts the timeout.
    pub fn note_answer(&self) -> Result<()> {
        self.enter(Stage::Reading)
    }

    /// Restarts the timeout, for work that goes on whether or not the caller is waiting.
    pub fn keep_alive(&self) {
        self.try_enter(Stage::Reading);
    }

    /// Reports an action just before it starts. This fails if the caller has given up, so that the
    /// action does not start then.
    pub fn begin_action(&self) -> Result<()> {
        self.enter(Stage::Acting)
    }

    /// Reports an action that may not return until a dialog or a menu has closed.
    pub fn begin_action_that_may_block(&self) -> Result<()> {
        self.enter(Stage::ActingMayBlock)
    }

    fn enter(&self, stage: Stage) -> Result<()> {
        let has_entered = self.try_enter(stage);
        if has_entered { Ok(()) } else { Err(hung()) }
    }

    fn try_enter(&self, stage: Stage) -> bool {
        let mut status = self.0.lock();
        if status.stage == Stage::Abandoned {
            return false;
        }
        *status = Status { stage, since: Instant::now() };
        true
    }

    fn is_waiting_on_dialog(&self, host: Host) -> bool {
        let status = *self.0.lock();
        if status.stage != Stage::ActingMayBlock || status.since.elapsed() <= DIALOG_THRESHOLD {
            return false;
        }
        window::of_host(host).answers_within(POLL_INTERVAL)
    }

    fn abandon_if_overdue(&self) -> Result<()> {
        let mut status = self.0.lock();
        if status.since.elapsed() < RESPONSE_TIMEOUT {
            return Ok(());
        }

        let was_acting = matches!(status.stage, Stage::Acting | Stage::ActingMayBlock);
        status.stage = Stage::Abandoned;
        if was_acting {
            return Err(Error::new(
                ErrorKind::Hung,
                "the application did not answer, and may yet act",
            ));
        }
        Err(hung())
    }
}
