//! The login session: whether there is one, and whether it takes input.

use objc2_core_graphics::CGSessionCopyCurrentDictionary;

use super::{cf, consent, main_thread, process};
use crate::os::macos_rules::refusals;
use crate::{Consent, Error, ErrorKind, Result};

#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    fn IsSecureEventInputEnabled() -> u8;
}

pub struct Session {
    pub is_locked: bool,
    secure_input_holder: Option<i32>,
}

impl Session {
    pub fn current() -> Result<Self> {
        let facts = CGSessionCopyCurrentDictionary().ok_or_else(|| {
            Error::new(ErrorKind::NoDisplay, "this process is outside the desktop's login session")
                .with_remedy(
                    "Log in at the Mac and start adom-bridge there, or run `adom-bridge service install`.",
                )
        })?;
        let holder =
            cf::integer(&facts, "kCGSSessionSecureInputPID").and_then(|pid| pid.try_into().ok());
        Ok(Self {
            is_locked: cf::flag(&facts, "CGSSessionScreenIsLocked") == Some(true)
                || cf::flag(&facts, "kCGSSessionOnConsoleKey") == Some(false),
            secure_input_holder: holder.filter(|&pid| pid > 0),
        })
    }

    /// The session, if it is unlocked and the owner has given that consent.
    pub fn open_to(consent: Consent) -> Result<Self> {
        let session = Self::current()?;
        consent::require(consent)?;
        if session.is_locked {
            Err(refusals::locked())
        } else {
            Ok(session)
        }
    }

    pub fn require_keyboard(&self) -> Result<()> {
        // The session's record may be stale, so Carbon has the last word.
        // SAFETY: it is not thread safe, and runs on the main thread.
        let is_still_on =
            |_: &i32| main_thread::ask(|_| unsafe { IsSecureEventInputEnabled() }) != Some(0);
        match self.secure_input_holder.filter(is_still_on) {
            Some(pid) => Err(refusals::secure_input(process::executable(pid).as_deref())),
            None => Ok(()),
        }
    }
}
