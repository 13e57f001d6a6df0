//! The errors for when macOS stands in the way, each with what the owner can do about it.

use crate::{Consent, Error, ErrorKind};

/// The program whose permissions macOS applies to this process.
pub enum ResponsibleProgram {
    /// This program's own executable, at this path, as when launchd has started it.
    Itself(String),
    /// The program at this path that started this one, such as a terminal.
    Launcher(String),
    Unknown,
}

pub fn missing_consent(consent: Consent, responsible: &ResponsibleProgram) -> Error {
    let (kind, pane, last_step) = match consent {
        Consent::ScreenRecording => {
            (ErrorKind::NotAllowed, "Screen Recording", ", then restart it")
        }
        Consent::Accessibility => (ErrorKind::NotTrusted, "Accessibility", ""),
    };
    let name = match responsible {
        ResponsibleProgram::Itself(path) | ResponsibleProgram::Launcher(path) => {
            name_in_settings(path)
        }
        ResponsibleProgram::Unknown => "Adom Bridge (or the terminal that started it)",
    };

    let mut message = format!("macOS has not given the {pane} permission to {name}");
    if matches!(responsible, ResponsibleProgram::Launcher(_)) {
        message.push_str(", which started Adom Bridge and so answers for it");
    }
    Error::new(kind, message).with_remedy(format!(
        "Ask the owner to turn on {name} in System Settings > Privacy & Security > \
         {pane}{last_step}."
    ))
}

pub fn locked() -> Error {
    Error::new(ErrorKind::Locked, "the screen is locked, or another user is at it")
        .with_remedy("Ask the owner to unlock it.")
}

/// Makes the error for secure keyboard input, given the executable that macOS blames for it.
///
/// macOS blames the application that was in front when secure input came on. That is usually the
/// one that turned it on.
pub fn secure_input(executable: Option<&str>) -> Error {
    let holder = executable.map(name_in_settings).unwrap_or("a password field");
    Error::new(ErrorKind::Locked, format!("secure keyboard input is on, probably for {holder}"))
        .with_remedy(
            "Click outside the password field, or ask the owner to turn off Secure Keyboard Entry.",
        )
}

/// Returns the name of the outermost `.app` folder in a path, which is what System Settings lists.
///
/// An executable outside any application has to be added there by its path.
fn name_in_settings(path: &str) -> &str {
    path.split('/')
        .find_map(|name| name.strip_suffix(".app"))
        .unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_a_terminal_the_terminal_needs_the_permission() {
        let helper = "/Applications/iTerm.app/Contents/Helpers/Server.app/Contents/MacOS/Server";
        let terminal = ResponsibleProgram::Launcher(helper.into());

        let error = missing_consent(Consent::ScreenRecording, &terminal);

        assert_eq!(error.kind, ErrorKind::NotAllowed);
        let remedy = error.remedy.unwrap();
        assert!(
            remedy.contains("iTerm in System Settings > Privacy & Security > Screen Recording")
        );
    }

    #[test]
    fn under_launchd_the_executable_needs_the_permission() {
        let executable = ResponsibleProgram::Itself("/opt/bin/adom-bridge".into());

        let error = missing_consent(Consent::Accessibility, &executable);

        assert_eq!(error.kind, ErrorKind::NotTrusted);
        assert!(
            error
                .message
                .ends_with("Accessibility permission to /opt/bin/adom-bridge")
        );
    }
}
