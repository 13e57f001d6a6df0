//! The translation of Windows's errors into the portable ones.

use adom_windows::automation::Failure;
use adom_windows::window::is_access_denied;

use crate::os::failures::{gone, hung, unsupported};
use crate::{Error, ErrorKind};

impl From<adom_windows::Error> for Error {
    fn from(cause: adom_windows::Error) -> Self {
        match Failure::of(&cause) {
            Failure::Gone => gone(),
            Failure::TimedOut => hung(),
            Failure::Disabled => unsupported("the control is disabled"),
            Failure::Refused => unsupported("the control refused that"),
            Failure::Unsupported => unsupported("the control cannot do that"),
            Failure::Other => {
                Self::new(ErrorKind::Failed, format!("UI Automation failed: {cause}"))
            }
        }
    }
}

pub fn elevated() -> Error {
    Error::new(ErrorKind::Elevated, "the application has more rights than Adom Bridge")
}

/// Translates the failure to post a message to a window.
pub fn not_posted(cause: adom_windows::Error) -> Error {
    if is_access_denied(&cause) {
        elevated()
    } else {
        cause.into()
    }
}
