//! The one error type, which becomes a failed reply.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::{Code, Fields};

/// A result whose error can be sent to an agent as it is.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed, and what to do next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    /// The kind of failure.
    pub code: Code,
    /// What went wrong, in a sentence or two. It may quote the call's arguments.
    pub message: String,
    /// The next step, which the reply gives as `_hint`.
    pub hint: Option<String>,
    /// Further facts, which the reply gives as fields of their own.
    pub fields: Box<Fields>,
}

impl Error {
    /// Makes an error that has no hint and no further fields.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, fields: Box::default() }
    }

    /// Makes the error for an argument that cannot be used.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::INVALID_ARGS, message)
    }

    /// Makes the error for a fault in Adom Bridge itself.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::INTERNAL, cause.to_string())
    }

    /// Makes the error for a call that has no desktop to go to.
    pub fn no_desktop() -> Self {
        let hint = "Ask the owner to start adom-bridge. \
            To pair a new desktop, run `adom-desktop setup_desktop`.";
        Self::new(Code::NO_DESKTOP, "No desktop client connected.").hint(hint)
    }

    /// Makes the error for a failure of the operating system. `subject` is usually a path.
    pub fn io(subject: impl fmt::Display, cause: io::Error) -> Self {
        let mut error = Self::from(cause);
        error.message = format!("{subject}: {}", error.message);
        error
    }

    /// Sets the next step that the reply suggests.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds a field to the reply. A value that has no JSON form becomes `null`.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        let value = serde_json::to_value(value).unwrap_or_default();
        self.fields.insert(name.to_owned(), value);
        self
    }

    /// Adds every field of the struct `details` to the reply.
    #[must_use]
    pub fn with_all(mut self, details: impl Serialize) -> Self {
        if let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(details) {
            self.fields.extend(fields);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hint {
            Some(hint) => write!(f, "{} {hint}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let cause = match cause.downcast::<Self>() {
            // The cause only wraps one of our own errors.
            Ok(ours) => return ours,
            Err(cause) => cause,
        };
        let code = match cause.kind() {
            io::ErrorKind::NotFound => Code::NOT_FOUND,
            io::ErrorKind::PermissionDenied => Code::PERMISSION_DENIED,
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Code::DISK_FULL,
            _ => Code::IO,
        };
        Self::new(code, cause.to_string())
    }
}

/// Wraps an error so that it can pass through `Read` or `Write`. Converting back unwraps it.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
