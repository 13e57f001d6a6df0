//! The steps that changes are made of: asking for something, and confirming that it happened.

use std::time::Duration;

use x11rb::protocol::xproto::{Atom, ConfigureWindowAux, ConnectionExt, Window};

use crate::os::linux::x11::display::Display;
use crate::os::linux::x11::{focus, window_manager};
use crate::{Error, ErrorKind, Result};

const CHANGE_TIMEOUT: Duration = Duration::from_secs(2);

/// The window that is being changed.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub display: &'a Display,
    pub window: Window,
}

impl Target<'_> {
    /// Returns whether the window manager lists this state, such as maximized, for the window.
    pub fn has_state(self, state: Atom) -> Result<bool> {
        self.display
            .property_contains(self.window, self.display.atoms._NET_WM_STATE, state)
    }

    /// Returns whether the window itself has the keyboard focus.
    pub fn is_focused(self) -> Result<bool> {
        let focused = focus::focused(self.display)?;
        Ok(focused == Some(self.window))
    }

    /// Sends the window manager a request about the window, and waits until it has been handled.
    pub fn request(self, action: Atom, arguments: [u32; 5]) -> Result<()> {
        window_manager::request(self.display, self.window, action, arguments)?;
        window_manager::catch_up(self.display)
    }

    /// Moves or restacks the window by X11's core request, which needs no window manager.
    pub fn configure(self, changes: &ConfigureWindowAux) -> Result<()> {
        self.display
            .connection
            .configure_window(self.window, changes)?
            .check()?;
        window_manager::catch_up(self.display)
    }

    /// Waits until `is_done` is true, and fails if that takes too long.
    ///
    /// `outcome` is the last part of the error's message, as in "window 7 was not *maximized*".
    pub fn confirm(self, outcome: &str, is_done: impl Fn() -> Result<bool>) -> Result<()> {
        let happened = self.display.await_condition(CHANGE_TIMEOUT, is_done)?;
        if happened {
            return Ok(());
        }
        let message = format!("window {} was not {outcome}", self.window);
        Err(Error::new(ErrorKind::Failed, message).with_remedy(
            "The window manager or the application does not allow it for this window.",
        ))
    }
}
