//! Creates the adapter's errors, and translates those of D-Bus.

use crate::{Error, ErrorKind};

const DBUS_ERROR_PREFIX: &str = "org.freedesktop.DBus.Error.";

/// Creates the error for something that a control cannot do.
pub fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

/// Creates the error for a control that has been destroyed, or whose application has ended.
pub fn gone() -> Error {
    Error::new(ErrorKind::Gone, "the control no longer exists")
}

/// Translates the failure of a call to `method`.
pub fn from_dbus(method: &str, error: &zbus::Error) -> Error {
    let name = match error {
        zbus::Error::MethodError(name, ..) => name.trim_start_matches(DBUS_ERROR_PREFIX),
        zbus::Error::InputOutput(_) => return gone(),
        _ => "",
    };
    match name {
        "ServiceUnknown" | "NameHasNoOwner" | "NoReply" | "Disconnected" | "UnknownObject" => {
            gone()
        }
        "UnknownMethod" | "UnknownInterface" | "UnknownProperty" | "NotSupported" => {
            unsupported(format!("the control does not support {method}"))
        }
        _ => Error::new(ErrorKind::Failed, format!("{method} failed: {error}")),
    }
}
