//! A COM thread for each call, which is left behind when its application stops answering.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use windows::Win32::System::Com::{COINIT_MULTITHREADED, CoInitializeEx, CoUninitialize};
use windows::Win32::UI::HiDpi::{
    DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2, SetThreadDpiAwarenessContext,
};

use super::errors::hung;
use super::window;
use crate::os::windows_rules::address::Host;
use crate::{Error, ErrorKind, Result};

pub const PATIENCE: Duration = Duration::from_secs(2);
/// An action that has not returned by then, in an application that still takes messages, is showing a dialog.
const ACTION_TIME: Duration = Duration::from_millis(400);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);
/// Counted for each application, so that a hung one cannot use up the others' share.
const MAX_THREADS_EACH: usize = 32;
const MAX_THREADS: usize = 512;

/// How a call ends whose action was accepted and is still running.
pub fn still_acting() -> Error {
    Error::new(ErrorKind::Hung, "the application is still carrying out the action")
}

/// The process that each running thread works on.
#[derive(Default)]
pub struct Workers(Arc<Mutex<Vec<Option<u32>>>>);

struct Slot(Arc<Mutex<Vec<Option<u32>>>>, Option<u32>);

impl Drop for Slot {
    fn drop(&mut self) {
        let mut running = self.0.lock();
        if let Some(index) = running.iter().position(|pid| *pid == self.1) {
            running.swap_remove(index);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Reading,
    Acting { may_open_dialog: bool },
    Abandoned,
}

/// What a worker is doing, and when its application last answered.
pub struct Progress(Mutex<(Stage, Instant)>);

impl Progress {
    /// Fails once nobody is waiting any more.
    pub fn note_answer(&self) -> Result<()> {
        self.enter(Stage::Reading)
    }

    /// Comes just before an action, so that none begins after its caller was told of a failure.
    pub fn begin_action(&self, may_open_dialog: bool) -> Result<()> {
        self.enter(Stage::Acting { may_open_dialog })
    }

    fn enter(&self, stage: Stage) -> Result<()> {
        let mut now = self.0.lock();
        if now.0 == Stage::Abandoned {
            return Err(hung());
        }
        *now = (stage, Instant::now());
        Ok(())
    }

    fn is_in_dialog(&self, host: Host) -> bool {
        let (stage, since) = *self.0.lock();
        stage == Stage::Acting { may_open_dialog: true }
            && since.elapsed() > ACTION_TIME
            && window::answers_within(host, LOOK_AGAIN_AFTER)
    }

    fn give_up_if_overdue(&self) -> Result<()> {
        let mut now = self.0.lock();
        if now.1.elapsed() < PATIENCE {
            return Ok(());
        }
        Err(match std::mem::replace(&mut now.0, Stage::Abandoned) {
            Stage::Acting { .. } => {
                Error::new(ErrorKind::Hung, "the application did not answer, and may yet act")
            }
            _ => hung(),
        })
    }
}

impl Workers {
    pub fn run<T: Send + 'static>(
        &self,
        host: Option<Host>,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let slot = self.slot(host.map(|host| host.pid)).ok_or_else(hung)?;
        let progress = Arc::new(Progress(Mutex::new((Stage::Reading, Instant::now()))));
        let (shared, (sender, outcome)) = (progress.clone(), mpsc::sync_channel(1));
        spawn(move || {
            let _slot = slot;
            // SAFETY: takes constants, on a new thread that owns no windows.
            let entered = unsafe {
                SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
                CoInitializeEx(None, COINIT_MULTITHREADED)
            };
            _ = sender.send(entered.ok().map_err(Error::from).and_then(|()| work(&shared)));
            if entered.is_ok() {
                // SAFETY: balances the call above. The client keeps the apartment itself alive.
                unsafe { CoUninitialize() };
            }
        })?;
        loop {
            match outcome.recv_timeout(LOOK_AGAIN_AFTER) {
                Ok(outcome) => return outcome,
                Err(_) if host.is_some_and(|host| progress.is_in_dialog(host)) => {
                    return outcome.try_recv().unwrap_or_else(|_| Err(still_acting()));
                }
                Err(mpsc::RecvTimeoutError::Timeout) => progress.give_up_if_overdue()?,
                Err(_) => {
                    return Err(Error::new(
                        ErrorKind::Failed,
                        "the call to UI Automation broke off",
                    ));
                }
            }
        }
    }

    fn slot(&self, pid: Option<u32>) -> Option<Slot> {
        let mut running = self.0.lock();
        let for_this = running.iter().filter(|other| **other == pid).count();
        (running.len() < MAX_THREADS && for_this < MAX_THREADS_EACH).then(|| {
            running.push(pid);
            Slot(self.0.clone(), pid)
        })
    }
}

pub fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    let thread = std::thread::Builder::new().name("ui-automation".into()).spawn(work);
    thread.map(drop).map_err(|cause| {
        Error::new(ErrorKind::Failed, format!("no thread could be started: {cause}"))
    })
}
