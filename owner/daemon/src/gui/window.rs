//! A handle on one of the daemon's windows.

use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use adom_owner_api::window::{Panel, ScrollState, ToWindow};
use adom_protocol::{Code, Error, Result};
use tokio::sync::{Mutex, mpsc, watch};

use crate::support::wait::{wait_at_most, wait_until};

/// How long a window may take to answer, which is enough for it to start on a slow computer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(25);
/// How long a covered or minimized window has to come into view.
const RAISE_TIMEOUT: Duration = Duration::from_secs(3);

/// A window that is open or opening. Clones are handles on the same window.
#[derive(Clone)]
pub struct Window {
    /// The id of the process that draws the window.
    pub pid: u32,
    outbox: mpsc::Sender<ToWindow>,
    /// What the window's process has reported, and whether the daemon wants it closed.
    pub(super) status: watch::Sender<WindowStatus>,
    /// Held while a scroll awaits its answer, since an answer does not say which scroll it is for.
    scrolling: Arc<Mutex<()>>,
}

/// How a window's process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowExit {
    /// The owner or the daemon closed the window.
    Closed,
    /// The process failed, or had to be killed.
    Crashed,
}

/// What is known of a window.
#[derive(Default)]
pub(super) struct WindowStatus {
    /// It has been drawn.
    pub is_shown: bool,
    /// It has come into view since it was last asked to.
    pub is_raised: bool,
    /// It has the keyboard focus.
    pub is_focused: bool,
    /// The daemon wants it closed.
    pub is_closing: bool,
    /// Its answer to the last scroll.
    pub scroll_answer: Option<Result<ScrollState>>,
    /// How it ended, once it has.
    pub exit: Option<WindowExit>,
}

impl Window {
    pub(super) fn new(pid: u32, outbox: mpsc::Sender<ToWindow>) -> Self {
        Self {
            pid,
            outbox,
            status: watch::Sender::default(),
            scrolling: Arc::default(),
        }
    }

    /// Closes the window, without waiting for it to go.
    pub fn close(&self) {
        self.status.send_modify(|status| status.is_closing = true);
    }

    /// Waits until the window has gone, and returns how it ended.
    pub async fn gone(&self) -> WindowExit {
        wait_until(&self.status, |status| status.exit.is_some()).await;
        self.status.borrow().exit.unwrap_or(WindowExit::Crashed)
    }

    /// Waits until the window has been drawn. It fails if the window ends first, or takes too long.
    pub async fn shown(&self) -> Result<()> {
        self.wait_for(|status| status.is_shown).await
    }

    /// Queues a message for the window. It is dropped if the window has gone or has hung.
    pub(crate) fn send(&self, message: ToWindow) {
        self.outbox
            .try_send(message)
            .or_debug("a window takes no more messages");
    }

    /// Says whether the window has the keyboard focus.
    pub(crate) fn is_focused(&self) -> bool {
        self.status.borrow().is_focused
    }

    /// Asks the window to come to the front, and says whether it came into view.
    pub(crate) async fn raise(&self) -> bool {
        self.status.send_modify(|status| status.is_raised = false);
        self.send(ToWindow::Raise);
        let outcome = wait_at_most(RAISE_TIMEOUT, self.wait_for(|status| status.is_raised)).await;
        matches!(outcome, Some(Ok(())))
    }

    /// Turns the window to a panel, scrolls it down by `pixels`, and returns where it ended up.
    pub(crate) async fn scroll(&self, panel: Panel, pixels: f32) -> Result<ScrollState> {
        let _one_scroll_at_a_time = self.scrolling.lock().await;
        self.status.send_modify(|status| status.scroll_answer = None);
        self.send(ToWindow::Scroll { panel, by: pixels });

        self.wait_for(|status| status.scroll_answer.is_some()).await?;
        let answer = self.status.borrow().scroll_answer.clone();
        answer.unwrap_or_else(|| Err(window_failed_error()))
    }

    async fn wait_for(&self, is_met: fn(&WindowStatus) -> bool) -> Result<()> {
        let met_or_gone =
            wait_until(&self.status, |status| is_met(status) || status.exit.is_some());
        wait_at_most(ANSWER_TIMEOUT, met_or_gone).await;
        if is_met(&self.status.borrow()) {
            Ok(())
        } else {
            Err(window_failed_error())
        }
    }
}

fn window_failed_error() -> Error {
    Error::new(Code::WINDOW_FAILED, "The daemon's window could not be shown.")
        .hint("It needs OpenGL 2; the daemon's log says more.")
}
