//! Turns the portal's failures into errors, and says what the owner can do about them.

use std::fmt::Display;

use ashpd::PortalError;
use ashpd::desktop::ResponseError;

use crate::os::linux::errors::could_not;
use crate::{Error, ErrorKind};

/// Returns the error for something that the owner has not allowed in the portal's dialog.
pub fn not_allowed(message: &str) -> Error {
    Error::new(ErrorKind::NotAllowed, message).with_remedy(
        "Ask the owner to allow remote interaction and share every monitor in the desktop's \
         dialog, then try again.",
    )
}

/// Returns the error for a desktop that has no session bus, no portal, or no remote control in it.
pub fn no_portal(cause: impl Display) -> Error {
    let message = format!("this Wayland desktop has no remote control portal: {cause}");
    Error::new(ErrorKind::Unsupported, message).with_remedy(
        "Install xdg-desktop-portal with xdg-desktop-portal-gnome or xdg-desktop-portal-kde, or \
         run `adom-bridge --virtual-display`.",
    )
}

/// Returns a function for `map_err` that describes the failure of one of the portal's methods.
pub fn call_failed(method: &str) -> impl Fn(ashpd::Error) -> Error {
    move |error| match error {
        ashpd::Error::Response(ResponseError::Cancelled) => {
            not_allowed("the owner refused remote control")
        }
        ashpd::Error::Response(ResponseError::Other) => {
            not_allowed("the desktop did not grant remote control")
        }
        ashpd::Error::Zbus(cause) | ashpd::Error::Portal(PortalError::ZBus(cause))
            if names_something_unknown(&cause) =>
        {
            no_portal(cause)
        }
        other => could_not(&format!("call the desktop portal's {method}"))(other),
    }
}

/// Returns whether this is one of D-Bus's errors for an unknown service, interface or method.
fn names_something_unknown(error: &zbus::Error) -> bool {
    matches!(error, zbus::Error::MethodError(name, ..) if name.contains("Unknown"))
}
