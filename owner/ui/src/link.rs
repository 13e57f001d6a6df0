//! A window's line to the daemon. The window ends when the line does.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use adom_owner_api::Request;
use adom_owner_api::window::{FromWindow, ToWindow, WindowState};
use anyhow::bail;
use eframe::egui::{self, ViewportBuilder, ViewportCommand};

use crate::theme;

const RAISE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Link {
    pub state: Box<WindowState>,
    inbox: Receiver<ToWindow>,
    serial: u64,
    was_focused: bool,
    frames: u8,
    /// After an order to come to the front: the frame that will show that it has, and when to stop looking.
    raising: Option<(u64, Instant)>,
}

pub fn say(message: &FromWindow) {
    adom_os::print(&serde_json::to_string(message).unwrap_or_default());
}

/// Shows the window that `make` makes, until it is closed.
pub fn show<A: eframe::App + 'static>(
    viewport: ViewportBuilder,
    make: impl FnOnce(Link) -> A + 'static,
) -> anyhow::Result<()> {
    let ((sender, inbox), context) = (channel(), Arc::new(OnceLock::<egui::Context>::new()));
    let waker = context.clone();
    std::thread::spawn(move || {
        for message in std::io::stdin()
            .lines()
            .map_while(Result::ok)
            .filter_map(|line| serde_json::from_str(&line).ok())
        {
            let _ = sender.send(message);
            waker.get().inspect(|context| context.request_repaint());
        }
        std::process::exit(0)
    });
    let ToWindow::State(state) = inbox.recv()? else {
        bail!("the daemon did not begin with its state")
    };
    let icon = egui::IconData { rgba: adom_presence::app_icon(128), width: 128, height: 128 };
    let options = eframe::NativeOptions {
        viewport: viewport.with_app_id("adom-bridge").with_icon(icon),
        centered: true,
        event_loop_builder: Some(Box::new(crate::os::stay_out_of_the_dock)),
        ..Default::default()
    };
    let start = move |creation: &eframe::CreationContext<'_>| {
        theme::install(context.get_or_init(|| creation.egui_ctx.clone()));
        Ok(Box::new(make(Link {
            state,
            inbox,
            serial: 0,
            was_focused: false,
            frames: 0,
            raising: None,
        })) as Box<dyn eframe::App>)
    };
    eframe::run_native("adom-bridge", options, Box::new(start))
        .map_err(|cause| anyhow::anyhow!("{cause}"))
}

impl Link {
    /// Gives the number that the reply will carry.
    pub fn ask(&mut self, request: Request) -> u64 {
        self.serial += 1;
        say(&FromWindow::Ask { serial: self.serial, request });
        self.serial
    }

    /// Does what every window does, and gives the other messages. Also says whether the state is new.
    pub fn poll(&mut self, context: &egui::Context) -> (Vec<ToWindow>, bool) {
        let (mut others, mut is_new) = (Vec::new(), false);
        for message in self.inbox.try_iter() {
            match message {
                ToWindow::State(state) => (self.state, is_new) = (state, true),
                ToWindow::Raise => {
                    context.send_viewport_cmd(ViewportCommand::Minimized(false));
                    context.send_viewport_cmd(ViewportCommand::Focus);
                    self.raising =
                        Some((context.cumulative_frame_nr() + 2, Instant::now() + RAISE_TIMEOUT));
                }
                other => others.push(other),
            }
        }
        theme::choose(context, self.state.preferences.theme);
        let is_focused = context.input(|input| input.viewport().focused == Some(true));
        if std::mem::replace(&mut self.was_focused, is_focused) != is_focused {
            say(&FromWindow::Focused(is_focused));
        }
        // The window is put on the screen only once its first frame has been drawn.
        match self.frames {
            0 | 1 => context.request_repaint(),
            2 => say(&FromWindow::Shown),
            _ => {}
        }
        self.frames = self.frames.saturating_add(1);
        self.report_raising(context);
        (others, is_new)
    }

    /// A window that is out of sight draws no frames, so new ones show that it has come into view.
    fn report_raising(&mut self, context: &egui::Context) {
        let Some((frame, deadline)) = self.raising else { return };
        if context.cumulative_frame_nr() >= frame {
            self.raising = None;
            say(&FromWindow::Raised);
        } else if Instant::now() > deadline {
            self.raising = None;
        } else {
            context.request_repaint();
        }
    }
}
