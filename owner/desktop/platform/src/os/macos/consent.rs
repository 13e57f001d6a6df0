//! The Screen Recording and Accessibility permissions.
//!
//! Without them macOS fails silently, so each call checks for its permission first.

use adom_macos::permissions::Permission;
use adom_macos::process;

use crate::os::macos_rules::refusals::{self, ResponsibleProgram};
use crate::{Consent, Error, Result};

pub fn is_given(consent: Consent) -> bool {
    permission_for(consent).is_granted()
}

pub fn require(consent: Consent) -> Result<()> {
    if is_given(consent) {
        Ok(())
    } else {
        Err(refusal(consent))
    }
}

/// Makes the error that tells the owner which program to give the permission to.
pub fn refusal(consent: Consent) -> Error {
    refusals::missing_consent(consent, &responsible_program())
}

/// Lists the permissions that this process lacks, without showing the owner anything.
pub(crate) fn missing_consents() -> Vec<Consent> {
    [Consent::ScreenRecording, Consent::Accessibility]
        .into_iter()
        .filter(|&consent| !is_given(consent))
        .collect()
}

/// Has macOS list this program in its settings, and opens that pane for the owner.
pub(crate) fn request_consent(consent: Consent) {
    let permission = permission_for(consent);
    permission.request();
    permission.open_settings();
}

fn permission_for(consent: Consent) -> Permission {
    match consent {
        Consent::ScreenRecording => Permission::ScreenRecording,
        Consent::Accessibility => Permission::Accessibility,
    }
}

/// Finds the program whose permissions macOS applies to this process, such as its terminal.
fn responsible_program() -> ResponsibleProgram {
    let own_pid = process::own_pid();
    let Some(pid) = process::responsible_for(own_pid) else { return ResponsibleProgram::Unknown };
    match process::executable(pid) {
        Some(path) if pid == own_pid => ResponsibleProgram::Itself(path),
        Some(path) => ResponsibleProgram::Launcher(path),
        None => ResponsibleProgram::Unknown,
    }
}
