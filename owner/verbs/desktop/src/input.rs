//! Sends input that takes a while, and stops it when its call is stopped.

use std::time::Duration;

use adom_daemon::Cx;
use adom_platform::{Chord, WindowId};
use adom_protocol::{Error, Result};

use crate::errors::Explain;

/// Types `text` into `window`, or into the focused window.
pub fn type_text(cx: &Cx, text: &str, window: Option<WindowId>) -> Result<()> {
    send_until_stopped(cx, |is_stopped| cx.desktop().type_text(text, window, is_stopped))
}

/// Presses each chord for the time `hold`, in `window` or in the focused window.
pub fn press_chords(
    cx: &Cx,
    chords: &[Chord],
    hold: Duration,
    window: Option<WindowId>,
) -> Result<()> {
    send_until_stopped(cx, |is_stopped| cx.desktop().press_chords(chords, hold, window, is_stopped))
}

/// Runs `send`, giving it a function that says whether the call has been stopped.
///
/// The dispatcher knows why a call was stopped, and the platform knows how far the input got, so
/// the error for a stopped call has both messages.
pub fn send_until_stopped(
    cx: &Cx,
    send: impl FnOnce(&dyn Fn() -> bool) -> adom_platform::Result<()>,
) -> Result<()> {
    let is_stopped = || cx.check_stopped().is_err();
    let Err(input_error) = send(&is_stopped).explained() else {
        return Ok(());
    };
    let Err(stop_error) = cx.check_stopped() else {
        return Err(input_error);
    };
    let message = format!("{} {}", stop_error.message, input_error.message);
    Err(Error { message, ..stop_error })
}
