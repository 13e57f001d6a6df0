//! The main thread, which AppKit demands for every window and menu.

use std::sync::mpsc;

use adom_log::LogError;
use adom_macos::application::Application;
use adom_macos::{MainThreadMarker, main_thread};
use anyhow::{Context, Result};

/// AppKit's event loop. Its functions must be called on the main thread.
pub struct EventLoop(Application);

impl EventLoop {
    pub fn new() -> Result<Self> {
        let application = Application::shared(require_main_thread()?);
        application.hide_from_dock();
        Ok(Self(application))
    }

    /// Handles events and jobs until a job calls [`Self::stop`].
    pub fn run(self) {
        self.0.run();
    }

    pub fn stop() -> Result<()> {
        Application::shared(require_main_thread()?).stop();
        Ok(())
    }
}

/// Runs `job` on the main thread, and waits for its result.
pub fn on_main_thread<T: Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    main_thread::post(move |_| {
        sender
            .send(job())
            .or_debug("nobody is waiting for the main thread's job");
    });
    receiver.recv()?
}

pub fn require_main_thread() -> Result<MainThreadMarker> {
    MainThreadMarker::new().context("AppKit needs the main thread.")
}
