//! What to say when macOS stands in the way.

use crate::{Consent, Error, ErrorKind};

/// The executable that macOS holds responsible for this process, and so looks up in its settings.
pub enum Grantee {
    /// As under launchd.
    Itself(String),
    /// A terminal, say.
    Launcher(String),
    Unknown,
}

pub fn missing(consent: Consent, grantee: &Grantee) -> Error {
    let (kind, pane, then) = match consent {
        Consent::ScreenRecording => {
            (ErrorKind::NotAllowed, "Screen Recording", ", then restart it")
        }
        Consent::Accessibility => (ErrorKind::NotTrusted, "Accessibility", ""),
    };
    let (name, why) = match grantee {
        Grantee::Itself(path) => (listed_name(path), ""),
        Grantee::Launcher(path) => {
            (listed_name(path), ", which started Adom Bridge and so answers for it")
        }
        Grantee::Unknown => ("Adom Bridge (or the terminal that started it)", ""),
    };
    Error::new(kind, format!("macOS has not given the {pane} permission to {name}{why}")).with_remedy(
        format!("Ask the owner to turn on {name} in System Settings > Privacy & Security > {pane}{then}."),
    )
}

/// Settings lists the outermost application around an executable, and a bare one has to be added by its path.
pub fn listed_name(path: &str) -> &str {
    path.split('/')
        .find_map(|part| part.strip_suffix(".app"))
        .unwrap_or(path)
}

pub fn locked() -> Error {
    Error::new(ErrorKind::Locked, "the screen is locked, or another user is at it")
        .with_remedy("Ask the owner to unlock it.")
}

/// macOS names the application that was in front at the time, which is usually the one that asked.
pub fn secure_input(holder: Option<&str>) -> Error {
    let holder = holder.map_or("a password field", listed_name);
    Error::new(ErrorKind::Locked, format!("secure keyboard input is on, probably for {holder}"))
        .with_remedy(
            "Click outside the password field, or ask the owner to turn off Secure Keyboard Entry.",
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_a_terminal_the_terminal_needs_the_grant() {
        let helper = "/Applications/iTerm.app/Contents/Helpers/Server.app/Contents/MacOS/Server";
        let error = missing(Consent::ScreenRecording, &Grantee::Launcher(helper.into()));
        assert_eq!(error.kind, ErrorKind::NotAllowed);
        assert!(
            error
                .remedy
                .unwrap()
                .contains("iTerm in System Settings > Privacy & Security > Screen Recording")
        );
    }

    #[test]
    fn under_launchd_the_executable_needs_it() {
        let error =
            missing(Consent::Accessibility, &Grantee::Itself("/opt/bin/adom-bridge".into()));
        assert_eq!(error.kind, ErrorKind::NotTrusted);
        assert!(
            error
                .message
                .ends_with("Accessibility permission to /opt/bin/adom-bridge")
        );
    }
}
