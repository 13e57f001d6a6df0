//! The errors that several parts of the macOS adapter report.

use crate::{Error, ErrorKind, WindowId};

pub fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Failed, message)
}

pub fn window_gone(id: WindowId) -> Error {
    Error::new(ErrorKind::WindowGone, format!("window {id} is closed, or on another Space"))
        .with_remedy("List the windows again.")
}

pub fn no_input_event() -> Error {
    failed("macOS would not make an input event")
}
