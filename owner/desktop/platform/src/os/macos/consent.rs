//! The Screen Recording and Accessibility permissions. Without them macOS fails silently, so they are checked first.

use objc2::rc::autoreleasepool;
use objc2_app_kit::NSWorkspace;
use objc2_application_services::{
    AXIsProcessTrusted, AXIsProcessTrustedWithOptions, kAXTrustedCheckOptionPrompt,
};
use objc2_core_foundation::{CFBoolean, CFDictionary};
use objc2_core_graphics::{CGPreflightScreenCaptureAccess, CGRequestScreenCaptureAccess};
use objc2_foundation::{NSString, NSURL};

use super::process;
use crate::os::macos_rules::refusals;
use crate::{Consent, Error, Result};

pub fn is_given(consent: Consent) -> bool {
    match consent {
        Consent::ScreenRecording => CGPreflightScreenCaptureAccess(),
        // SAFETY: it has no preconditions.
        Consent::Accessibility => unsafe { AXIsProcessTrusted() },
    }
}

pub fn refusal(consent: Consent) -> Error {
    refusals::missing(consent, &process::grantee())
}

pub fn require(consent: Consent) -> Result<()> {
    if is_given(consent) {
        Ok(())
    } else {
        Err(refusal(consent))
    }
}

pub(crate) fn missing_consents() -> Vec<Consent> {
    [Consent::ScreenRecording, Consent::Accessibility]
        .into_iter()
        .filter(|&consent| !is_given(consent))
        .collect()
}

pub(crate) fn request_consent(consent: Consent) {
    let pane = match consent {
        Consent::ScreenRecording => {
            CGRequestScreenCaptureAccess();
            "Privacy_ScreenCapture"
        }
        Consent::Accessibility => {
            // SAFETY: the key is the framework's constant, and takes a boolean.
            unsafe {
                let options = CFDictionary::from_slices(
                    &[kAXTrustedCheckOptionPrompt],
                    &[CFBoolean::new(true)],
                );
                AXIsProcessTrustedWithOptions(Some(options.as_opaque()));
            }
            "Privacy_Accessibility"
        }
    };
    autoreleasepool(|_| {
        let address = format!("x-apple.systempreferences:com.apple.preference.security?{pane}");
        if let Some(url) = NSURL::URLWithString(&NSString::from_str(&address)) {
            NSWorkspace::sharedWorkspace().openURL(&url);
        }
    });
}
