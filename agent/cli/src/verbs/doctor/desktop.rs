//! `doctor`'s checks of one desktop: its link, its version, and what its system allows.

use adom_protocol::bridge::Version;
use adom_protocol::{Error, VERSION};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::bridges::check_bridges;
use super::check::{Check, Verdict};
use crate::call::ask_desktop;
use crate::request::Request;

/// The capabilities that every desktop with a display should have.
const BASIC_CAPABILITIES: [&str; 3] = ["screenshot", "input", "accessibility"];
/// The capabilities that need another program, each with that program's name.
const OPTIONAL_CAPABILITIES: [(&str, &str); 2] = [("ocr", "tesseract"), ("recording", "ffmpeg")];

/// The result of `status`.
#[derive(Deserialize)]
struct Status {
    desktop: DesktopStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DesktopStatus {
    name: String,
    os: String,
    version: String,
    session: Session,
    capabilities: Vec<String>,
    paused: bool,
}

impl DesktopStatus {
    fn has(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|name| name == capability)
    }
}

/// The kind of window system that a desktop runs.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Session {
    /// The computer has no display, like a server.
    #[serde(rename = "none")]
    Headless,
    Macos,
    Windows,
    Wayland,
    /// X11, or a kind that this CLI does not know.
    #[default]
    #[serde(other)]
    Other,
}

/// Checks the desktop that `request` is for.
pub fn check_desktop(request: &Request) -> Vec<Check> {
    let status = match ask_desktop(request, "status") {
        Ok(Status { desktop }) => desktop,
        Err(error) => {
            return vec![Check::from_error("link", error).on_desktop(request.target.clone())];
        }
    };

    let mut checks = vec![
        Check::ok("link", format!("It answers, and runs {}.", status.os)),
        check_version(&status.version),
    ];
    if status.paused {
        let fix = "Ask them to run `adom-bridge resume`.";
        checks.push(Check::failed("pause", "The owner has paused all agents.", fix));
    } else {
        let window_list_error = explain_missing_window_list(request, &status);
        checks.extend(check_capabilities(&status, window_list_error));
        match check_bridges(request) {
            Ok(bridge_checks) => checks.extend(bridge_checks),
            Err(error) => checks.push(Check::from_error("bridges", error)),
        }
    }

    for check in &mut checks {
        check.desktop = Some(status.name.clone());
    }
    checks
}

fn check_version(desktop_version: &str) -> Check {
    if desktop_version == VERSION {
        return Check::ok("version", format!("Both ends are {VERSION}."));
    }
    let fix = if is_newer_than_this_cli(desktop_version) {
        "Update adom-desktop here, and restart the relay."
    } else {
        "Ask the owner to update adom-bridge."
    };
    let detail = format!("adom-desktop is {VERSION}, and adom-bridge is {desktop_version}.");
    Check::warning("version", detail, fix)
}

fn is_newer_than_this_cli(version: &str) -> bool {
    let Ok(theirs) = Version::try_from(version.to_owned()) else { return false };
    let Ok(ours) = Version::try_from(VERSION.to_owned()) else { return false };
    theirs.is_newer_than(&ours)
}

/// Explains why a desktop cannot list its windows. It asks for the list anyway, because the
/// resulting error gives the reason.
fn explain_missing_window_list(request: &Request, status: &DesktopStatus) -> Option<Error> {
    if status.has("windows") {
        return None;
    }
    ask_desktop::<IgnoredAny>(request, "desktop_list_windows").err()
}

fn check_capabilities(status: &DesktopStatus, window_list_error: Option<Error>) -> Vec<Check> {
    let mut checks = vec![Check::ok("capabilities", status.capabilities.join(", "))];

    // A server has no display, and Wayland desktops differ in what they allow. So on those two, a
    // missing capability is not a fault.
    let verdict_of_gap = match status.session {
        Session::Headless | Session::Wayland => Verdict::Warning,
        _ => Verdict::Failed,
    };
    if let Some(error) = window_list_error {
        checks.push(Check::from_error("windows", error).with_result(verdict_of_gap));
    }
    if status.session == Session::Headless {
        return checks;
    }

    for capability in BASIC_CAPABILITIES {
        if !status.has(capability) {
            let fix = fix_for_missing(capability, status.session);
            let check = Check::failed(capability, "The system does not allow it now.", fix);
            checks.push(check.with_result(verdict_of_gap));
        }
    }
    for (capability, program) in OPTIONAL_CAPABILITIES {
        // Both work on pictures of the screen, so without screenshots the program would not help.
        if status.has("screenshot") && !status.has(capability) {
            let fix = format!("If you need it, ask the owner to install {program}.");
            checks.push(Check::warning(capability, format!("{program} is missing."), fix));
        }
    }
    checks
}

fn fix_for_missing(capability: &str, session: Session) -> &'static str {
    match session {
        Session::Macos if capability == "screenshot" => {
            "Ask the owner to unlock the screen, and to turn on Adom Bridge in System Settings > \
             Privacy & Security > Screen Recording."
        }
        Session::Macos => {
            "Ask the owner to unlock the screen, and to turn on Adom Bridge in System Settings > \
             Privacy & Security > Accessibility."
        }
        Session::Windows => {
            "Ask the owner to unlock the screen, and to answer any elevation prompt."
        }
        // The remaining sessions are X11, Wayland and unknown kinds.
        _ if capability == "accessibility" => {
            "Ask the owner to install at-spi2-core, and to start adom-bridge inside their desktop \
             session."
        }
        Session::Wayland => {
            "Ask the owner to install their desktop's xdg-desktop-portal, or to use an X11 session."
        }
        _ => {
            "Ask the owner to restart adom-bridge in their desktop session, or with \
             --virtual-display."
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_mac_that_lacks_a_permission_is_told_which_pane() {
        let status =
            json!({ "session": "macos", "capabilities": ["windows", "input", "accessibility"] });
        let status = DesktopStatus::deserialize(status).unwrap();

        let window_list_error = None;
        let checks = check_capabilities(&status, window_list_error);

        // The first check only lists the capabilities. The second is the missing `screenshot`.
        assert_eq!(checks.len(), 2);
        assert_eq!(checks[1].result, Verdict::Failed);
        assert!(checks[1].fix.as_ref().unwrap().contains("Screen Recording"));
    }

    #[test]
    fn the_older_end_is_the_one_to_update() {
        assert!(check_version("9999.0").fix.unwrap().contains("adom-desktop"));
        assert!(check_version("0.0.1").fix.unwrap().contains("adom-bridge"));
    }
}
