//! Deadlines, for calls that a hung program would block and for effects that come later.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::handle::Handle;
use super::in_physical_pixels;
use crate::{Error, ErrorKind, Result};

pub const PATIENCE: Duration = Duration::from_secs(2);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(5);
/// Windows says nothing when input has been taken from a queue, so a program gets this long to begin.
const DELIVERY_TIME: Duration = Duration::from_millis(15);
/// Short enough for two clicks to remain a double click.
const REACTION_TIME: Duration = Duration::from_millis(150);
const MAX_THREADS: usize = 64;

static THREADS: AtomicUsize = AtomicUsize::new(0);

struct ThreadSlot;

impl ThreadSlot {
    fn take() -> Option<Self> {
        let (others, slot) = (THREADS.fetch_add(1, Ordering::Relaxed), Self);
        (others < MAX_THREADS).then_some(slot)
    }
}

impl Drop for ThreadSlot {
    fn drop(&mut self) {
        THREADS.fetch_sub(1, Ordering::Relaxed);
    }
}

pub fn not_responding(who: &str) -> Error {
    Error::new(ErrorKind::Failed, format!("{who} is not responding"))
        .with_remedy("Wait for it to finish what it is doing, then try again.")
}

/// Runs `work` on a thread that is left behind if `who` keeps it waiting.
pub fn aside<T: Send + 'static>(
    who: &str,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let slot = ThreadSlot::take()
        .ok_or_else(|| not_responding("a program that earlier calls wait for"))?;
    let (sender, outcome) = mpsc::sync_channel(1);
    let run = move || {
        let _slot = slot;
        _ = sender.send(in_physical_pixels(work));
    };
    let thread = std::thread::Builder::new().name("win32-call".into()).spawn(run);
    thread.map_err(|cause| {
        Error::new(ErrorKind::Failed, format!("no thread could be started: {cause}"))
    })?;
    outcome.recv_timeout(PATIENCE).map_err(|_| not_responding(who))?
}

pub fn until(patience: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + patience;
    while !holds() {
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(LOOK_AGAIN_AFTER);
    }
    true
}

pub fn settle() {
    std::thread::sleep(DELIVERY_TIME);
    // There is no foreground window while one hands over to the next.
    until(REACTION_TIME, || Handle::foreground().is_some());
    if let Some(window) = Handle::foreground() {
        window.answers_within(REACTION_TIME);
    }
}
