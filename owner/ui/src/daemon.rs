//! A window's connection to the daemon, which is its standard input and output.

use std::cmp::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_owner_api::Request;
use adom_owner_api::window::{FromWindow, ToWindow, WindowState};
use anyhow::bail;
use eframe::egui::{self, ViewportCommand};

use crate::theme;

const RAISE_TIMEOUT: Duration = Duration::from_secs(5);
/// A window is on the screen once it has drawn this many frames.
const FRAMES_UNTIL_VISIBLE: u8 = 2;

/// The daemon, as a window knows it.
pub struct Daemon {
    /// The latest state that the daemon has sent.
    pub state: Box<WindowState>,
    inbox: Receiver<ToWindow>,
    /// The number of the last request.
    serial: u64,
    was_focused: bool,
    /// How many frames have been started. It stops counting at its maximum.
    frames_started: u8,
    pending_raise: Option<PendingRaise>,
}

/// A request from the daemon to bring the window to the front, which is not yet confirmed.
#[derive(Clone, Copy)]
struct PendingRaise {
    /// The number of the frame that confirms the raise. A window that is out of sight draws no
    /// frames, so reaching this frame proves that the window is in view.
    confirming_frame: u64,
    deadline: Instant,
}

/// What the daemon has sent since the last frame.
#[derive(Default)]
pub struct Received {
    /// The messages that are for the particular window to handle.
    pub messages: Vec<ToWindow>,
    /// Whether [`Daemon::state`] has been replaced.
    pub has_new_state: bool,
}

/// Sends the daemon a message that has no reply.
pub fn tell(message: &FromWindow) {
    if let Some(line) = serde_json::to_string(message).or_warn("cannot encode a message") {
        adom_os::print_line(&line);
    }
}

impl Daemon {
    /// Starts to read the daemon's messages, and waits for the first, which is its state.
    ///
    /// `wake` is called after each message. The process ends when the daemon closes the pipe.
    pub fn connect(wake: impl Fn() + Send + 'static) -> anyhow::Result<Self> {
        let (sender, inbox) = channel();
        std::thread::spawn(move || {
            forward_input(&sender, wake);
            std::process::exit(0)
        });
        let ToWindow::State(state) = inbox.recv()? else {
            bail!("the daemon did not begin with its state")
        };
        Ok(Self {
            state,
            inbox,
            serial: 0,
            was_focused: false,
            frames_started: 0,
            pending_raise: None,
        })
    }

    /// Sends a request of the owner's, and returns the number that its reply will carry.
    pub fn request(&mut self, request: Request) -> u64 {
        self.serial += 1;
        tell(&FromWindow::Ask { serial: self.serial, request });
        self.serial
    }

    /// Handles the messages that all windows treat alike, and returns the rest. Call it each frame.
    pub fn poll(&mut self, context: &egui::Context) -> Received {
        let mut received = Received::default();
        while let Ok(message) = self.inbox.try_recv() {
            match message {
                ToWindow::State(state) => {
                    self.state = state;
                    received.has_new_state = true;
                }
                ToWindow::Raise => self.raise(context),
                other => received.messages.push(other),
            }
        }
        theme::choose(context, self.state.preferences.theme);
        self.report_focus(context);
        self.report_shown(context);
        self.report_raised(context);
        received
    }

    fn raise(&mut self, context: &egui::Context) {
        context.send_viewport_cmd(ViewportCommand::Minimized(false));
        context.send_viewport_cmd(ViewportCommand::Focus);
        self.pending_raise = Some(PendingRaise {
            confirming_frame: context.cumulative_frame_nr() + u64::from(FRAMES_UNTIL_VISIBLE),
            deadline: Instant::now() + RAISE_TIMEOUT,
        });
    }

    fn report_focus(&mut self, context: &egui::Context) {
        let is_focused = context.input(|input| input.viewport().focused == Some(true));
        if is_focused != self.was_focused {
            self.was_focused = is_focused;
            tell(&FromWindow::Focused(is_focused));
        }
    }

    /// Asks for frames until the window is on the screen, and then tells the daemon once.
    fn report_shown(&mut self, context: &egui::Context) {
        match self.frames_started.cmp(&FRAMES_UNTIL_VISIBLE) {
            Ordering::Less => context.request_repaint(),
            Ordering::Equal => tell(&FromWindow::Shown),
            Ordering::Greater => {}
        }
        self.frames_started = self.frames_started.saturating_add(1);
    }

    fn report_raised(&mut self, context: &egui::Context) {
        let Some(raise) = self.pending_raise else { return };
        if context.cumulative_frame_nr() >= raise.confirming_frame {
            self.pending_raise = None;
            tell(&FromWindow::Raised);
        } else if Instant::now() > raise.deadline {
            self.pending_raise = None;
        } else {
            context.request_repaint();
        }
    }
}

/// Passes on each message from standard input, until that ends.
fn forward_input(sender: &Sender<ToWindow>, wake: impl Fn()) {
    for line in std::io::stdin().lines() {
        let Some(line) = line.or_warn("cannot read from the daemon") else { return };
        let parsed = serde_json::from_str(&line);
        let Some(message) = parsed.or_warn("the daemon sent an unknown message") else { continue };
        sender.send(message).or_debug("the window has closed");
        wake();
    }
}
