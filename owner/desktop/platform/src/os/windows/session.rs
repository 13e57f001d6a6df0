//! The checks that the owner's desktop is there to be seen and driven.

use adom_windows::session::{self, SessionState};

use crate::{Error, ErrorKind, Result};

/// The only window station that has a screen. A station is Windows's container for desktops.
const INTERACTIVE_STATION: &str = "WinSta0";

/// Fails if this process can never have a desktop, as in a service.
pub fn require_interactive() -> Result<()> {
    let Some(station) = session::window_station_name() else { return Ok(()) };
    if station.eq_ignore_ascii_case(INTERACTIVE_STATION) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::NoDisplay, "a service or an SSH session has no desktop").with_remedy(
        "Start Adom Bridge from the owner's desktop, or at sign-in with \
         `adom-bridge service install`.",
    ))
}

/// Fails while something other than the owner's desktop is on the screen.
pub fn require_unlocked() -> Result<()> {
    // Two checks are needed. The lock screen shows only in the session's state. A secure screen
    // shows only in that the ordinary desktop no longer gets the input.
    match session::state() {
        Some(SessionState::Disconnected) => Err(locked(
            "the Windows session is disconnected",
            "Ask the owner to sign in to it again.",
        )),
        Some(SessionState::Locked) => {
            Err(locked("the Windows session is locked", "Ask the owner to unlock it."))
        }
        _ if session::has_input_desktop() => Ok(()),
        _ => Err(locked(
            "Windows is showing a secure screen, such as a User Account Control prompt",
            "Only the owner can answer it. Ask them to, then try again.",
        )),
    }
}

fn locked(message: &str, remedy: &str) -> Error {
    Error::new(ErrorKind::Locked, message).with_remedy(remedy)
}
