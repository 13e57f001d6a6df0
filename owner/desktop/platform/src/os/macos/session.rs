//! The checks that there is a login session, and that it takes input.

use adom_macos::session::{Session, is_secure_input_on};
use adom_macos::{main_thread, process};

use super::consent;
use crate::os::macos_rules::refusals;
use crate::{Consent, Error, ErrorKind, Result};

/// Reads the session, and fails if this process is in none.
pub fn current() -> Result<Session> {
    Session::current().ok_or_else(|| {
        Error::new(ErrorKind::NoDisplay, "this process is outside the desktop's login session")
            .with_remedy(
                "Log in at the Mac and start adom-bridge there, or run \
                 `adom-bridge service install`.",
            )
    })
}

pub fn is_locked(session: &Session) -> bool {
    session.is_screen_locked || session.is_switched_out
}

/// Reads the session, and fails unless it is unlocked and the owner has given `consent`.
pub fn require_access(consent: Consent) -> Result<Session> {
    let session = current()?;
    consent::require(consent)?;
    if is_locked(&session) {
        return Err(refusals::locked());
    }
    Ok(session)
}

/// Fails while secure keyboard input is on, as it is for a password field.
pub fn require_no_secure_input(session: &Session) -> Result<()> {
    let Some(pid) = session.secure_input_pid else { return Ok(()) };

    // The session's record may be stale, so the system is asked too. If no answer comes, secure
    // input counts as still on.
    let is_still_on = main_thread::ask(is_secure_input_on).unwrap_or(true);
    if !is_still_on {
        return Ok(());
    }
    let executable = process::executable(pid);
    Err(refusals::secure_input(executable.as_deref()))
}
