//! The checks that input can reach a window.
//!
//! Windows silently drops input for a program that has more rights than the sender.

use adom_windows::input::{self, InputEvent};
use adom_windows::window::Window;

use super::errors::failed;
use super::{inspect, session};
use crate::{Error, ErrorKind, Result};

/// Fails if the window's program has more rights than this one.
pub fn require_not_elevated(window: Window) -> Result<()> {
    if !window.is_elevated() {
        return Ok(());
    }
    let message = format!("{window} is of a program with more rights than Adom Bridge");
    Err(Error::new(ErrorKind::Elevated, message).with_remedy(
        "Ask the owner to do this step, to switch away from that program, or to start it without \
         \"Run as administrator\".",
    ))
}

/// Fails if the program in the foreground has more rights than this one.
pub fn require_foreground_not_elevated() -> Result<()> {
    match inspect::foreground() {
        Some(window) => require_not_elevated(window),
        None => Ok(()),
    }
}

/// Sends input, and if Windows refuses it, finds out whether the cause is a locked session or
/// missing rights.
pub fn send_input(events: &[InputEvent]) -> Result<()> {
    let Err(cause) = input::send(events) else { return Ok(()) };
    session::require_unlocked()?;
    require_foreground_not_elevated()?;
    Err(failed("send the input", cause))
}
