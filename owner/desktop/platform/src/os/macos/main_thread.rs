//! The main thread, which keyboard layouts and AppKit demand, and whose run loop keeps AppKit's facts current.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use dispatch2::DispatchQueue;
use objc2::MainThreadMarker;
use objc2::rc::autoreleasepool;
use objc2_core_foundation::{CFRunLoop, kCFRunLoopDefaultMode};

const PATIENCE: Duration = Duration::from_secs(2);
const SECONDS_PER_TURN: f64 = 60.0;
/// As much as the main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Set while a job is overdue, so that no more pile up behind it.
static IS_STALLED: AtomicBool = AtomicBool::new(false);

/// Runs a program's work. Call it from `main`: macOS keeps that thread for itself, and `work` then runs beside it.
pub fn beside_main_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    if MainThreadMarker::new().is_none() {
        return work();
    }
    let (sender, outcome) = mpsc::channel();
    let started = std::thread::Builder::new()
        .name("work".into())
        .stack_size(STACK_BYTES)
        .spawn(move || {
            _ = sender.send(catch_unwind(AssertUnwindSafe(work)));
            // From inside the loop, since a stop that comes between two turns is lost.
            DispatchQueue::main()
                .exec_async(|| _ = CFRunLoop::current().inspect(|run_loop| run_loop.stop()));
        });
    if let Err(error) = started {
        eprintln!("cannot start a thread: {error}");
        std::process::exit(1);
    }
    loop {
        // SAFETY: a constant of Core Foundation.
        autoreleasepool(|_| {
            CFRunLoop::run_in_mode(unsafe { kCFRunLoopDefaultMode }, SECONDS_PER_TURN, false)
        });
        if let Ok(outcome) = outcome.try_recv() {
            return outcome.unwrap_or_else(|panic| resume_unwind(panic));
        }
    }
}

/// `None` if the main thread does not answer in time. The job may then still run, so it must only read.
pub fn ask<T: Send + 'static>(
    job: impl FnOnce(MainThreadMarker) -> T + Send + 'static,
) -> Option<T> {
    if let Some(main) = MainThreadMarker::new() {
        return Some(autoreleasepool(|_| job(main)));
    }
    if IS_STALLED.load(Ordering::SeqCst) {
        return None;
    }
    let (sender, answer) = mpsc::channel();
    DispatchQueue::main().exec_async(move || {
        _ = sender.send(MainThreadMarker::new().map(|main| autoreleasepool(|_| job(main))));
    });
    answer.recv_timeout(PATIENCE).unwrap_or_else(|_| {
        IS_STALLED.store(true, Ordering::SeqCst);
        DispatchQueue::main().exec_async(|| IS_STALLED.store(false, Ordering::SeqCst));
        None
    })
}
