//! Timeouts, for calls that a hung program would block and for effects that come later.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_windows::dpi::ThreadPixels;

use super::errors::not_responding;
use super::inspect;
use crate::{Error, ErrorKind, Result};

/// The time after which a program that has not answered counts as hung.
pub const RESPONSE_TIMEOUT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Windows does not say when a program takes input from its queue, so it gets this long to begin.
const DELIVERY_TIME: Duration = Duration::from_millis(15);
/// The wait for a program to finish with input. It is short enough not to split a double click.
const REACTION_TIMEOUT: Duration = Duration::from_millis(150);
/// The limit on threads that hung programs can keep waiting.
const MAX_THREADS: usize = 64;

static THREAD_COUNT: AtomicUsize = AtomicUsize::new(0);

/// One thread's share of [`MAX_THREADS`], which is given back when this is dropped.
struct ThreadPermit;

impl ThreadPermit {
    fn acquire() -> Option<Self> {
        let count_before = THREAD_COUNT.fetch_add(1, Ordering::Relaxed);
        if count_before >= MAX_THREADS {
            THREAD_COUNT.fetch_sub(1, Ordering::Relaxed);
            return None;
        }
        Some(Self)
    }
}

impl Drop for ThreadPermit {
    fn drop(&mut self) {
        THREAD_COUNT.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Runs `work` on a thread of its own, which is left behind if it does not return in time.
///
/// `subject` names the window or the program that the work may have to wait for.
pub fn run_with_timeout<T: Send + 'static>(
    subject: impl Display,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let permit = ThreadPermit::acquire()
        .ok_or_else(|| not_responding("a program that earlier calls wait for"))?;

    let (sender, receiver) = mpsc::sync_channel(1);
    let spawned = std::thread::Builder::new().name("win32-call".into()).spawn(move || {
        let _permit = permit;
        let _pixels = ThreadPixels::physical();
        sender.send(work()).or_debug("a program answered too late");
    });
    spawned.map_err(|cause| {
        Error::new(ErrorKind::Failed, format!("no thread could be started: {cause}"))
    })?;

    receiver
        .recv_timeout(RESPONSE_TIMEOUT)
        .map_err(|_| not_responding(subject))?
}

/// Repeats `attempt` until it gives a value, or returns `None` after `timeout`.
pub fn retry<T>(timeout: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + timeout;
    loop {
        let outcome = attempt();
        if outcome.is_some() || Instant::now() >= deadline {
            return outcome;
        }
        sleep(POLL_INTERVAL);
    }
}

/// Says whether `condition` comes true within `timeout`.
pub fn poll_until(timeout: Duration, mut condition: impl FnMut() -> bool) -> bool {
    retry(timeout, || if condition() { Some(()) } else { None }).is_some()
}

/// Gives the program in the foreground a moment to act on the input so far.
pub fn wait_for_delivery() {
    sleep(DELIVERY_TIME);
    // There is no foreground window while one hands over to the next.
    if let Some(window) = retry(REACTION_TIMEOUT, inspect::foreground) {
        // Only the wait matters, and not whether the window answers.
        window.answers_within(REACTION_TIMEOUT);
    }
}
