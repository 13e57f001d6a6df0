//! Changes to how a window is shown. Each is queued for its program, and its effect is awaited.

use adom_windows::window::{ShowCommand, Window};

use super::inspect;
use super::waiting::{self, RESPONSE_TIMEOUT};
use crate::{Error, ErrorKind, Result};

pub fn maximize(window: Window) -> Result<()> {
    let is_done = || window.is_maximized() && !window.is_minimized();
    request(window, ShowCommand::Maximize, "maximized", is_done)
}

pub fn minimize(window: Window) -> Result<()> {
    // `MinimizeInactive` leaves the focus alone. The focused window needs `Minimize`, or it would
    // keep the focus while out of sight.
    let has_keyboard = inspect::foreground() == Some(window);
    let command = if has_keyboard {
        ShowCommand::Minimize
    } else {
        ShowCommand::MinimizeInactive
    };
    request(window, command, "minimized", || window.is_minimized())
}

/// Brings back a minimized or hidden window, without activating it where Windows allows that.
pub fn reveal(window: Window) -> Result<()> {
    // `RestoreInactive` gives a window its normal size. So one that is to come back maximized needs
    // `Restore`, although that activates it.
    let command = if !window.is_minimized() {
        ShowCommand::ShowInactive
    } else if window.restores_to_maximized() {
        ShowCommand::Restore
    } else {
        ShowCommand::RestoreInactive
    };
    request(window, command, "shown", || window.is_visible() && !window.is_minimized())
}

/// Brings back a minimized window, and activates it.
pub fn unminimize(window: Window) -> Result<()> {
    request(window, ShowCommand::Restore, "restored", || !window.is_minimized())
}

/// Leaves a window neither minimized, hidden nor maximized.
pub fn restore(window: Window) -> Result<()> {
    reveal(window)?;
    request(window, ShowCommand::RestoreInactive, "restored", || !window.is_maximized())
}

fn request(
    window: Window,
    command: ShowCommand,
    goal: &str,
    is_done: impl Fn() -> bool,
) -> Result<()> {
    if is_done() {
        return Ok(());
    }
    window.show(command);
    confirm(window, goal, is_done)
}

/// Waits until `is_done` holds. `goal` completes the error "window 7 was not …".
pub fn confirm(window: Window, goal: &str, is_done: impl Fn() -> bool) -> Result<()> {
    let has_happened = waiting::poll_until(RESPONSE_TIMEOUT, is_done);
    // A window takes on its new state before it has moved to match. Waiting for it to answer a
    // message lets it finish.
    window.answers_within(RESPONSE_TIMEOUT);
    inspect::require_open(window)?;

    if !has_happened {
        return Err(Error::new(ErrorKind::Failed, format!("{window} was not {goal}"))
            .with_remedy("The application does not allow it for this window."));
    }
    Ok(())
}
