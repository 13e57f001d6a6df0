//! Converts x11rb's errors into this crate's.

use x11rb::errors::{ConnectionError, ReplyError, ReplyOrIdError};
use x11rb::protocol::ErrorKind as X11ErrorKind;
use x11rb::x11_utils::X11Error;

use crate::os::linux::errors::no_display;
use crate::{Error, ErrorKind, Result};

/// Returns the error for a window that has closed or never existed.
pub fn window_gone(id: u64) -> Error {
    Error::new(ErrorKind::WindowGone, format!("window {id} no longer exists"))
        .with_remedy("List the windows again.")
}

/// Turns the error for a closed window into `None`. Any window may close between two requests.
pub fn unless_gone<T>(result: Result<T, impl Into<Error>>) -> Result<Option<T>> {
    match result.map_err(Into::into) {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind == ErrorKind::WindowGone => Ok(None),
        Err(error) => Err(error),
    }
}

impl From<X11Error> for Error {
    fn from(error: X11Error) -> Self {
        let kind = error.error_kind;
        let names_missing_window = matches!(kind, X11ErrorKind::Window | X11ErrorKind::Drawable);
        if names_missing_window {
            return window_gone(error.bad_value.into());
        }
        let request = error.request_name.unwrap_or("a request");
        Self::new(ErrorKind::Failed, format!("the X server refused {request} ({kind:?})"))
    }
}

impl From<ConnectionError> for Error {
    fn from(error: ConnectionError) -> Self {
        match error {
            ConnectionError::IoError(error) => {
                no_display(format!("the X display stopped answering: {error}"))
            }
            other => Self::new(ErrorKind::Failed, format!("cannot talk to the X server: {other}")),
        }
    }
}

impl From<ReplyError> for Error {
    fn from(error: ReplyError) -> Self {
        ReplyOrIdError::from(error).into()
    }
}

impl From<ReplyOrIdError> for Error {
    fn from(error: ReplyOrIdError) -> Self {
        match error {
            ReplyOrIdError::ConnectionError(error) => error.into(),
            ReplyOrIdError::X11Error(error) => error.into(),
            ReplyOrIdError::IdsExhausted => Self::new(ErrorKind::Failed, error.to_string()),
        }
    }
}
