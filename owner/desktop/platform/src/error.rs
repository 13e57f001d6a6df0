//! Why a call failed, and what to do about it.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub remedy: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// There is no display, or it went away.
    NoDisplay,
    /// This window system cannot do it.
    Unsupported,
    WindowGone,
    /// The window did not get the keyboard, or did not keep it.
    FocusLost,
    /// Something other than the window would have got the click.
    Covered,
    /// The point is on no monitor.
    OffScreen,
    /// The text holds a character that no key can produce.
    Untypeable,
    /// The caller asked to stop, or somebody used the keyboard meanwhile.
    Interrupted,
    /// The owner has not given, or has refused, the system's own consent.
    NotAllowed,
    /// macOS has not been told to let this program control the computer.
    NotTrusted,
    /// The session is locked, or shows a secure desktop.
    Locked,
    /// The window is of a program with more rights than this one, so the system would drop the input.
    Elevated,
    /// The window is one of the daemon's own.
    Protected,
    Failed,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), remedy: None }
    }

    /// `what` completes "this desktop does not let a program …".
    pub(crate) fn unsupported(what: &str) -> Self {
        Self::new(ErrorKind::Unsupported, format!("this desktop does not let a program {what}")).with_remedy(
            "`status` lists what works here. An X11 session or `adom-bridge --virtual-display` allows more.",
        )
    }

    /// Password managers mark what they copy.
    pub(crate) fn secret_on_clipboard() -> Self {
        Self::new(ErrorKind::Failed, "the clipboard holds a password, which is never read")
            .with_remedy("Copy something else first.")
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}
