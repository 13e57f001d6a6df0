//! The current thread's run loop, which delivers its events and notifications.
//!
//! A turn is one stretch of running the loop.

use std::time::Duration;

use objc2_core_foundation::{CFRunLoop, CFRunLoopMode, CFRunLoopRunResult, kCFRunLoopDefaultMode};

/// How a turn of the run loop ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    /// The time passed, or something stopped the loop.
    Ran,
    /// The loop returned at once, because it has nothing to listen to.
    NoSources,
}

/// Runs this thread's loop for `duration`.
pub fn run_for(duration: Duration) -> Turn {
    let return_after_first_event = false;
    let result =
        CFRunLoop::run_in_mode(default_mode(), duration.as_secs_f64(), return_after_first_event);
    if result == CFRunLoopRunResult::Finished {
        Turn::NoSources
    } else {
        Turn::Ran
    }
}

/// Ends the turn that this thread's loop is in. A stop between two turns is lost.
pub(crate) fn stop() {
    if let Some(run_loop) = CFRunLoop::current() {
        run_loop.stop();
    }
}

pub(crate) fn default_mode() -> Option<&'static CFRunLoopMode> {
    // SAFETY: this is a constant of Core Foundation.
    unsafe { kCFRunLoopDefaultMode }
}
