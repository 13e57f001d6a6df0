//! The graphical login session that this process runs in.

use objc2::MainThreadMarker;
use objc2_core_graphics::CGSessionCopyCurrentDictionary;

use crate::core_foundation::PropertyList;

#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    fn IsSecureEventInputEnabled() -> u8;
}

/// The state of the login session at one moment.
pub struct Session {
    /// Whether the lock screen is showing.
    pub is_screen_locked: bool,
    /// Whether another user's session has the screen.
    pub is_switched_out: bool,
    /// The process that turned on secure keyboard input. This record may be stale.
    pub secure_input_pid: Option<i32>,
}

impl Session {
    /// Reads the session, or returns `None` if this process is in none, as under SSH.
    pub fn current() -> Option<Self> {
        let dictionary = CGSessionCopyCurrentDictionary()?;
        // SAFETY: the session's dictionary is a property list.
        let properties = unsafe { PropertyList::new(dictionary) };

        let secure_input_pid = properties.integer::<i32>("kCGSSessionSecureInputPID");
        let has_the_screen = properties.flag("kCGSSessionOnConsoleKey");
        Some(Self {
            is_screen_locked: properties.flag("CGSSessionScreenIsLocked") == Some(true),
            is_switched_out: has_the_screen == Some(false),
            secure_input_pid: secure_input_pid.filter(|&pid| pid > 0),
        })
    }
}

/// Says whether secure keyboard input is on, as it is while a password field has the focus.
pub fn is_secure_input_on(_main: MainThreadMarker) -> bool {
    // SAFETY: the function is not thread safe, and the marker proves that this is the main thread.
    unsafe { IsSecureEventInputEnabled() != 0 }
}
