//! Turns the errors of the platform and accessibility crates into those that an agent sees.

use adom_protocol::{Code, Error, Result};

/// The advice for an application whose controls cannot be read.
pub const USE_PIXELS_HINT: &str = "Use a screenshot or desktop_ocr, and desktop_click.";

/// A result whose error can be given a code and a hint for the agent.
pub trait Explain<T> {
    /// Converts the error, and keeps its message.
    fn explained(self) -> Result<T>;
}

impl<T> Explain<T> for adom_platform::Result<T> {
    fn explained(self) -> Result<T> {
        self.map_err(platform_error)
    }
}

impl<T> Explain<T> for adom_accessibility::Result<T> {
    fn explained(self) -> Result<T> {
        self.map_err(accessibility_error)
    }
}

/// Creates the refusal to read or operate the controls of a hidden application.
pub fn application_hidden(app: &str) -> Error {
    Error::new(Code::APPLICATION_HIDDEN, format!("{app:?} is hidden from agents."))
        .hint("Ask the owner to do that step.")
}

fn platform_error(cause: adom_platform::Error) -> Error {
    use adom_platform::ErrorKind;

    let code = match cause.kind {
        ErrorKind::NoDisplay => Code::NO_DISPLAY,
        ErrorKind::Unsupported => Code::UNSUPPORTED,
        ErrorKind::WindowGone => Code::WINDOW_NOT_FOUND,
        ErrorKind::FocusLost => Code::FOCUS_LOST,
        ErrorKind::Covered => Code::WINDOW_COVERED,
        ErrorKind::OffScreen => Code::OFF_SCREEN,
        ErrorKind::Untypeable => Code::UNTYPEABLE,
        ErrorKind::Interrupted => Code::INTERRUPTED,
        ErrorKind::NotAllowed => Code::SCREEN_NOT_ALLOWED,
        ErrorKind::NotTrusted => Code::AX_NOT_TRUSTED,
        ErrorKind::Locked => Code::SESSION_LOCKED,
        ErrorKind::Elevated => Code::TARGET_ELEVATED,
        ErrorKind::Protected => Code::HUMAN_ONLY,
        ErrorKind::Confined => Code::OUTSIDE_APPLICATION,
        ErrorKind::Failed => Code::DESKTOP_ERROR,
    };
    Error { hint: cause.remedy, ..Error::new(code, cause.message) }
}

fn accessibility_error(cause: adom_accessibility::Error) -> Error {
    use adom_accessibility::ErrorKind;

    let (code, hint) = match cause.kind {
        ErrorKind::Unavailable => (Code::AX_UNAVAILABLE, USE_PIXELS_HINT),
        ErrorKind::NotTrusted => (
            Code::AX_NOT_TRUSTED,
            "Ask the owner to allow it in System Settings > Privacy & Security > Accessibility.",
        ),
        ErrorKind::Elevated => (
            Code::TARGET_ELEVATED,
            "Ask the owner to start that application without administrator rights.",
        ),
        ErrorKind::Gone => (Code::STALE_REF, "Take a new desktop_snapshot."),
        ErrorKind::Hung => {
            (Code::APP_NOT_RESPONDING, "It may be busy; try again, or look at a screenshot.")
        }
        ErrorKind::Unsupported => {
            (Code::UNSUPPORTED, "desktop_click and desktop_type take its ref too.")
        }
        ErrorKind::Password => (Code::PASSWORD_FIELD, "Passwords are never read."),
        ErrorKind::Failed => (Code::DESKTOP_ERROR, USE_PIXELS_HINT),
    };
    Error::new(code, cause.message).hint(hint)
}
