//! The error of every call, which says what went wrong and what to do about it.

/// The result of a call to the desktop.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to see or drive the desktop.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The class of failure, for callers that handle some classes specially.
    pub kind: ErrorKind,
    /// What went wrong, in lower case and with no full stop.
    pub message: String,
    /// What the agent or the owner can do about it, in full sentences.
    pub remedy: Option<String>,
}

/// The classes of failure that callers tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// There is no display, or it went away.
    NoDisplay,
    /// This window system cannot do what was asked.
    Unsupported,
    /// The window has closed, or never existed.
    WindowGone,
    /// The window did not get the keyboard focus, or did not keep it.
    FocusLost,
    /// Something other than the window would have received the click.
    Covered,
    /// The point is on no monitor.
    OffScreen,
    /// The text holds a character that no key can produce.
    Untypeable,
    /// The caller asked to stop, or somebody used the keyboard meanwhile.
    Interrupted,
    /// The owner has not granted, or has refused, the operating system's own permission.
    NotAllowed,
    /// macOS has not been told to let this program control the computer.
    NotTrusted,
    /// The session is locked, or shows a secure desktop.
    Locked,
    /// The window's program has more rights than this one, so the system would drop the input.
    Elevated,
    /// The window is one of the daemon's own.
    Protected,
    /// The input is confined to one application, and would have reached beyond it.
    Confined,
    /// Something else went wrong, and only the message says what.
    Failed,
}

impl Error {
    /// Creates an error that has no remedy.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), remedy: None }
    }

    /// Adds advice on what to do about the error.
    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Creates the error "this desktop does not let a program …", which `action` completes.
    pub(crate) fn unsupported(action: &str) -> Self {
        let message = format!("this desktop does not let a program {action}");
        Self::new(ErrorKind::Unsupported, message).with_remedy(
            "`status` lists what works here. An X11 session or `adom-bridge --virtual-display` \
             allows more.",
        )
    }

    /// Creates the refusal to read content that a password manager has marked as secret.
    pub(crate) fn secret_on_clipboard() -> Self {
        Self::new(ErrorKind::Failed, "the clipboard holds a password, which is never read")
            .with_remedy("Copy something else first.")
    }

    /// Appends to the message how much of the job was done before the failure.
    pub(crate) fn with_progress(self, progress: &str) -> Self {
        Self { message: format!("{}; {progress}", self.message), ..self }
    }
}
