//! The set of open windows: starting them, sending them the state, and taking their requests.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_owner_api::window::{FromWindow, ToWindow, WindowKind};
use adom_owner_api::{BridgeVerb, Request};
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::child::{self, GuiProcess, Launcher, MessageReader, MessageWriter, QUEUE_LENGTH};
use super::controller::ControllerSlot;
use super::window::{Window, WindowExit};
use crate::calls::InputQueue;
use crate::support::signals::ChangeSignal;
use crate::support::wait::wait_until;

/// A window is sent the state no more often than this.
const MIN_STATE_INTERVAL: Duration = Duration::from_millis(100);
/// An agent's click or key in one of these windows can take this long to arrive as a request.
const INPUT_LATENCY: Duration = Duration::from_millis(1500);
/// How long agents' input is held back after a request was refused as possibly an agent's. This
/// gives the owner time to repeat the request, if it was really theirs.
const INPUT_SUSPENSION: Duration = Duration::from_secs(8);

/// The daemon's open windows.
pub struct Windows {
    open: Mutex<HashMap<WindowKind, Window>>,
    are_enabled: bool,
    launcher: Launcher,
    controller: ControllerSlot,
    input: Arc<InputQueue>,
    changes: ChangeSignal,
}

impl Windows {
    pub(super) fn new(
        are_enabled: bool,
        launcher: Launcher,
        controller: ControllerSlot,
        input: Arc<InputQueue>,
        changes: ChangeSignal,
    ) -> Self {
        Self {
            open: Mutex::default(),
            are_enabled,
            launcher,
            controller,
            input,
            changes,
        }
    }

    /// Says whether the daemon was started with its tray item, prompt and main window.
    pub fn are_enabled(&self) -> bool {
        self.are_enabled
    }

    /// Returns the window of this kind, if it is open.
    pub fn get(&self, kind: WindowKind) -> Option<Window> {
        self.open.lock().get(&kind).cloned()
    }

    /// Returns the window of this kind, after starting it if it is not open.
    pub fn open(self: &Arc<Self>, kind: WindowKind) -> Result<Window> {
        let mut open = self.open.lock();
        if let Some(window) = open.get(&kind)
            && !window.status.borrow().is_closing
        {
            return Ok(window.clone());
        }

        let process = self.launcher.spawn(kind.argument())?;
        let (outbox, queue) = mpsc::channel(QUEUE_LENGTH);
        let window = Window::new(process.child.id().unwrap_or_default(), outbox);
        // This keeps agents' input away from the window.
        self.launcher.desktop.protect(window.pid);
        open.insert(kind, window.clone());
        self.changes.notify();

        tokio::spawn(self.clone().supervise(kind, window.clone(), process, queue));
        Ok(window)
    }

    /// Opens a window and asks it to come to the front. It fails if windows are not enabled.
    pub fn show(self: &Arc<Self>, kind: WindowKind) -> Result<Window> {
        if !self.are_enabled {
            return Err(Error::new(Code::HEADLESS, "This daemon was started without its windows."));
        }
        let window = self.open(kind)?;
        window.send(ToWindow::Raise);
        Ok(window)
    }

    /// Talks to a window's process until it ends or is closed, and then cleans up after it.
    async fn supervise(
        self: Arc<Self>,
        kind: WindowKind,
        window: Window,
        process: GuiProcess,
        queue: mpsc::Receiver<ToWindow>,
    ) {
        let GuiProcess { child, writer, reader } = process;
        tokio::select! {
            outcome = self.write_messages(kind, writer, queue) => {
                outcome.or_debug("cannot write to a window");
            }
            () = self.read_messages(&window, reader) => {}
            () = wait_until(&window.status, |status| status.is_closing) => {}
        }

        let has_exited_well = child::reap(child).await;
        let exit = if has_exited_well {
            WindowExit::Closed
        } else {
            tracing::warn!(?kind, "a window crashed");
            WindowExit::Crashed
        };
        self.launcher.desktop.unprotect(window.pid);
        self.open.lock().retain(|_, open| open.pid != window.pid);
        window.status.send_modify(|status| status.exit = Some(exit));
        self.changes.notify();
    }

    /// Sends a window the state, again after each change, and the messages that are queued for it.
    async fn write_messages(
        &self,
        kind: WindowKind,
        mut writer: MessageWriter,
        mut queue: mpsc::Receiver<ToWindow>,
    ) -> io::Result<()> {
        let mut changes = self.changes.subscribe();
        let mut next_state_allowed = tokio::time::Instant::now();
        let mut next_message = self.state_message(kind);
        while let Some(message) = next_message {
            writer.send(&message).await?;

            let state_is_due = async {
                tokio::time::sleep_until(next_state_allowed).await;
                changes.changed().await;
            };
            // `biased` sends a state that is due before any message that is queued.
            next_message = tokio::select! {
                biased;
                () = state_is_due => {
                    next_state_allowed = tokio::time::Instant::now() + MIN_STATE_INTERVAL;
                    self.state_message(kind)
                }
                queued = queue.recv() => queued,
            };
        }
        Ok(())
    }

    /// Returns the message with the state to show, or `None` once the daemon has gone.
    fn state_message(&self, kind: WindowKind) -> Option<ToWindow> {
        let state = self.controller.get()?.window_state(kind);
        Some(ToWindow::State(Box::new(state)))
    }

    async fn read_messages(self: &Arc<Self>, window: &Window, mut reader: MessageReader) {
        while let Some(message) = reader.next().await {
            self.handle_message(window, message);
        }
    }

    fn handle_message(self: &Arc<Self>, window: &Window, message: FromWindow) {
        let status = &window.status;
        match message {
            FromWindow::Shown => status.send_modify(|status| status.is_shown = true),
            FromWindow::Raised => status.send_modify(|status| status.is_raised = true),
            FromWindow::Scrolled(state) => {
                status.send_modify(|status| status.scroll_answer = Some(Ok(state)));
            }
            FromWindow::NotDrawn => {
                status.send_modify(|status| status.scroll_answer = Some(Err(not_drawn_error())));
            }
            FromWindow::Focused(is_focused) => {
                status.send_modify(|status| status.is_focused = is_focused);
                self.changes.notify();
            }
            FromWindow::Review => {
                self.show(WindowKind::Prompt)
                    .or_warn("cannot show the prompt's window");
            }
            FromWindow::Ask { serial, request } => self.start_request(window, serial, request),
        }
    }

    /// Carries out a window's request in the background, and sends the window the reply.
    fn start_request(&self, window: &Window, serial: u64, request: Request) {
        if let Err(error) = self.check_made_by_owner(&request) {
            window.send(ToWindow::Reply { serial, reply: error.into() });
            return;
        }
        let controller = self.controller.clone();
        let window = window.clone();
        tokio::spawn(async move {
            let reply = controller.perform(request).await;
            window.send(ToWindow::Reply { serial, reply });
        });
    }

    /// Refuses a request that an agent's click or key may have made.
    ///
    /// The input verbs avoid the daemon's windows, but only on systems where they can tell which
    /// window their input would reach. This check works on the other systems too.
    fn check_made_by_owner(&self, request: &Request) -> Result<()> {
        if is_harmless(request) {
            return Ok(());
        }
        // Any input by an agent since this moment could have caused the request.
        let Some(earliest_cause) = Instant::now().checked_sub(INPUT_LATENCY) else { return Ok(()) };
        if !self.input.was_used_since(earliest_cause) {
            return Ok(());
        }
        self.input.suspend(INPUT_SUSPENSION);
        let message = "An agent has just used the mouse or keyboard. \
                       It is being held back, so try again in a moment.";
        Err(Error::new(Code::BUSY, message))
    }
}

/// Says whether a request would gain an agent nothing, since it only reads or pauses.
fn is_harmless(request: &Request) -> bool {
    matches!(
        request,
        Request::Pause
            | Request::Search { .. }
            | Request::Rows(_)
            | Request::Bridges { verb: BridgeVerb::BridgeLogRead, .. }
    )
}

fn not_drawn_error() -> Error {
    Error::new(Code::WINDOW_HIDDEN, "This desktop lets no window draw while it is out of sight.")
        .hint("desktop_window_show brings it into view.")
}
