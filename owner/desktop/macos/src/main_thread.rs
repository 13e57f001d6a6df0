//! The main thread, which AppKit and the keyboard layouts demand.
//!
//! A run loop is macOS's event loop, and a turn is one stretch of running it. The main thread's run
//! loop must keep turning, both to run jobs and to keep what AppKit reports up to date.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use adom_log::LogError;
use dispatch2::DispatchQueue;
use objc2::MainThreadMarker;
use objc2::rc::autoreleasepool;

use crate::run_loop;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(2);
/// After each turn of the run loop, its autoreleased objects are freed.
const TURN_DURATION: Duration = Duration::from_secs(60);
/// The worker gets as much stack as the main thread has.
const WORKER_STACK_BYTES: usize = 8 << 20;

/// Set while the main thread is late in answering an [`ask`], so that no more questions pile up.
static IS_STALLED: AtomicBool = AtomicBool::new(false);

/// Runs `work` on a new thread, and turns the main thread's run loop until it has returned.
///
/// When it is called from a thread other than the main thread, it simply runs `work`. It fails only
/// if no thread can be started.
pub fn serve_during<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    if MainThreadMarker::new().is_none() {
        return Ok(work());
    }

    let (sender, receiver) = mpsc::channel();
    let worker = std::thread::Builder::new()
        .name("work".into())
        .stack_size(WORKER_STACK_BYTES);
    worker.spawn(move || {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        sender.send(outcome).or_debug("the main thread has stopped waiting");
        // A stop that comes between two turns is lost. A queued job always runs during a turn.
        DispatchQueue::main().exec_async(run_loop::stop);
    })?;

    loop {
        autoreleasepool(|_| run_loop::run_for(TURN_DURATION));
        match receiver.try_recv() {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(panic)) => resume_unwind(panic),
            Err(_still_working) => {}
        }
    }
}

/// Queues a job for the main thread, without waiting for it to run.
pub fn post(job: impl FnOnce(MainThreadMarker) + Send + 'static) {
    DispatchQueue::main().exec_async(move || {
        if let Some(main) = MainThreadMarker::new() {
            autoreleasepool(|_| job(main));
        }
    });
}

/// Runs `question` on the main thread, or returns `None` if that thread does not answer in two
/// seconds.
///
/// The question may then still run later, so it must only read.
pub fn ask<T: Send + 'static>(
    question: impl FnOnce(MainThreadMarker) -> T + Send + 'static,
) -> Option<T> {
    if let Some(main) = MainThreadMarker::new() {
        return Some(autoreleasepool(|_| question(main)));
    }
    if IS_STALLED.load(Ordering::SeqCst) {
        return None;
    }

    let (sender, receiver) = mpsc::channel();
    post(move |main| {
        let answer = question(main);
        sender.send(answer).or_debug("the main thread answered too late");
    });

    match receiver.recv_timeout(ANSWER_TIMEOUT) {
        Ok(answer) => Some(answer),
        Err(error) => {
            tracing::warn!(%error, "the main thread is not answering");
            IS_STALLED.store(true, Ordering::SeqCst);
            // This job runs only once the main thread has caught up, which ends the stall.
            post(|_| IS_STALLED.store(false, Ordering::SeqCst));
            None
        }
    }
}
