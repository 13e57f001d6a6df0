//! x11rb's errors, in this crate's terms.

use x11rb::errors::{ConnectionError, ReplyError, ReplyOrIdError};
use x11rb::protocol::ErrorKind as Refusal;
use x11rb::x11_utils::X11Error;

use crate::os::linux::no_display;
use crate::{Error, ErrorKind, Result};

pub fn window_gone(id: u64) -> Error {
    Error::new(ErrorKind::WindowGone, format!("window {id} no longer exists"))
        .with_remedy("List the windows again.")
}

/// `None` if the window vanished, as any window may between two requests.
pub fn unless_gone<T>(outcome: Result<T, impl Into<Error>>) -> Result<Option<T>> {
    match outcome.map_err(Into::into) {
        Err(error) if error.kind == ErrorKind::WindowGone => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl From<X11Error> for Error {
    fn from(error: X11Error) -> Self {
        match error.error_kind {
            Refusal::Window | Refusal::Drawable => window_gone(error.bad_value.into()),
            refusal => {
                let request = error.request_name.unwrap_or("a request");
                Self::new(
                    ErrorKind::Failed,
                    format!("the X server refused {request} ({refusal:?})"),
                )
            }
        }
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
