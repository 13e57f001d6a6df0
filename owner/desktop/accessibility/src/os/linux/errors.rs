//! Translates the errors of D-Bus.

use crate::os::failures::{gone, unsupported};
use crate::{Error, ErrorKind};

const DBUS_ERROR_PREFIX: &str = "org.freedesktop.DBus.Error.";

/// Translates the failure of a call to `method`.
pub fn from_dbus(method: &str, error: &zbus::Error) -> Error {
    let other_failure = || Error::new(ErrorKind::Failed, format!("{method} failed: {error}"));
    let name = match error {
        zbus::Error::MethodError(name, ..) => name.trim_start_matches(DBUS_ERROR_PREFIX),
        zbus::Error::InputOutput(_) => return gone(),
        _ => return other_failure(),
    };
    match name {
        "ServiceUnknown" | "NameHasNoOwner" | "NoReply" | "Disconnected" | "UnknownObject" => {
            gone()
        }
        "UnknownMethod" | "UnknownInterface" | "UnknownProperty" | "NotSupported" => {
            unsupported(format!("the control does not support {method}"))
        }
        _ => other_failure(),
    }
}
