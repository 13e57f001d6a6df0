//! The main thread, which owns every window and answers its messages.

use std::sync::{OnceLock, mpsc};

use adom_log::LogError;
use adom_windows::dpi;
use adom_windows::event_loop::{self, Mailbox};
use anyhow::{Context, Result};

/// The queue by which other threads send jobs to the main thread.
static MAILBOX: OnceLock<Mailbox> = OnceLock::new();

/// Windows's message loop. Its functions must be called on the main thread.
pub struct EventLoop(event_loop::EventLoop);

impl EventLoop {
    pub fn new() -> Result<Self> {
        dpi::use_physical_pixels_in_process();
        let event_loop = event_loop::EventLoop::new().context("Windows would not make a window")?;
        MAILBOX.get_or_init(|| event_loop.mailbox());
        Ok(Self(event_loop))
    }

    /// Handles messages and jobs until a job calls [`Self::stop`].
    pub fn run(self) {
        self.0.run();
    }

    pub fn stop() -> Result<()> {
        event_loop::quit();
        Ok(())
    }
}

/// Runs `job` on the main thread, and waits for its result.
///
/// Since each caller waits, the queue of jobs never holds more than one for each thread.
pub fn on_main_thread<T: Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let mailbox = MAILBOX.get().context("The event loop is not running.")?;
    let (sender, receiver) = mpsc::channel();
    mailbox.post(move || {
        sender
            .send(job())
            .or_debug("nobody is waiting for the main thread's job");
    })?;
    receiver.recv()?
}
