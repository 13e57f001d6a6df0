//! The errors that X11 and Wayland have in common.

use std::fmt::Display;

use crate::{Error, ErrorKind, Point};

/// Returns the error for a display that is missing or has gone away.
pub fn no_display(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::NoDisplay, message).with_remedy(
        "Start adom-bridge inside a desktop session, or run `adom-bridge --virtual-display` to \
         give it a desktop of its own.",
    )
}

/// Returns the error for a point that the pointer cannot go to.
pub fn off_screen(point: Point) -> Error {
    Error::new(ErrorKind::OffScreen, format!("{point} is on no monitor"))
}

/// Returns a function for `map_err` that makes the error "could not `action`: `cause`".
pub fn could_not<Cause: Display>(action: &str) -> impl FnOnce(Cause) -> Error {
    move |cause| Error::new(ErrorKind::Failed, format!("could not {action}: {cause}"))
}
