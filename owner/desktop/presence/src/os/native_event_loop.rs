//! The start and end of the process on macOS and Windows, whose event loop needs the main thread.

use adom_log::LogError;
use anyhow::{Result, bail};

use super::{EventLoop, native_tray, on_main_thread};

/// Runs `work` on a new thread, and the event loop on this one until `work` has returned.
pub fn beside_event_loop(work: fn() -> Result<()>) -> Result<()> {
    let event_loop = EventLoop::new()?;
    let worker = std::thread::Builder::new().name("orders".into()).spawn(move || {
        // Even a panic must stop the loop, or the process would never end.
        let outcome = std::panic::catch_unwind(work);
        on_main_thread(stop).or_warn("cannot stop the event loop");
        outcome
    })?;
    event_loop.run();

    // Windows would otherwise go on showing the tray icon until the mouse next passed over it.
    native_tray::remove();
    // The outer result is the thread's, and the inner one says whether `work` panicked.
    match worker.join() {
        Ok(Ok(outcome)) => outcome,
        _ => bail!("the thread that reads orders failed"),
    }
}

fn stop() -> Result<()> {
    // On macOS the tray item is removed before the loop stops, and on Windows after.
    if cfg!(target_os = "macos") {
        native_tray::remove();
    }
    EventLoop::stop()
}
