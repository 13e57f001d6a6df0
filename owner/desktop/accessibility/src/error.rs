//! The ways in which reading or operating a control can fail.

/// The result of a call to an adapter.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to read or operate a control.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The cause, for code to branch on.
    pub kind: ErrorKind,
    /// The cause, for a person or an agent to read.
    pub message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

/// The cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// There is no accessibility service.
    Unavailable,
    /// macOS has not been told to let this program control the computer.
    NotTrusted,
    /// The application runs with more rights than this program.
    Elevated,
    /// The control or its application no longer exists.
    Gone,
    /// The application did not answer in time.
    Hung,
    /// The control cannot do what was asked, or refused to.
    Unsupported,
    /// The control is a password field, whose content is never read.
    Password,
    /// Something else went wrong, which the message describes.
    Failed,
}
