//! The privacy permissions that the owner gives a program in System Settings.

use objc2::rc::autoreleasepool;
use objc2_app_kit::NSWorkspace;
use objc2_application_services::{
    AXIsProcessTrusted, AXIsProcessTrustedWithOptions, kAXTrustedCheckOptionPrompt,
};
use objc2_core_foundation::{CFBoolean, CFDictionary};
use objc2_core_graphics::{CGPreflightScreenCaptureAccess, CGRequestScreenCaptureAccess};
use objc2_foundation::{NSString, NSURL};

/// A permission without which macOS's calls fail, often silently.
#[derive(Debug, Clone, Copy)]
pub enum Permission {
    /// Lets a program capture the screen and read the titles of windows.
    ScreenRecording,
    /// Lets a program send input, and read and operate other applications' controls.
    Accessibility,
}

impl Permission {
    /// Says whether this process has the permission. It shows the owner nothing.
    pub fn is_granted(self) -> bool {
        match self {
            Self::ScreenRecording => CGPreflightScreenCaptureAccess(),
            // SAFETY: the call has no preconditions.
            Self::Accessibility => unsafe { AXIsProcessTrusted() },
        }
    }

    /// Has macOS list this program in its settings, and perhaps prompt the owner.
    pub fn request(self) {
        match self {
            Self::ScreenRecording => {
                CGRequestScreenCaptureAccess();
            }
            Self::Accessibility => request_accessibility(),
        }
    }

    /// Opens the pane of System Settings in which the owner gives this permission.
    pub fn open_settings(self) {
        let pane = match self {
            Self::ScreenRecording => "Privacy_ScreenCapture",
            Self::Accessibility => "Privacy_Accessibility",
        };
        let address = format!("x-apple.systempreferences:com.apple.preference.security?{pane}");
        autoreleasepool(|_| {
            if let Some(url) = NSURL::URLWithString(&NSString::from_str(&address)) {
                NSWorkspace::sharedWorkspace().openURL(&url);
            }
        });
    }
}

fn request_accessibility() {
    // SAFETY: the key is a constant of the framework.
    let prompt_key = unsafe { kAXTrustedCheckOptionPrompt };
    let options = CFDictionary::from_slices(&[prompt_key], &[CFBoolean::new(true)]);
    // SAFETY: that key takes a boolean.
    unsafe { AXIsProcessTrustedWithOptions(Some(options.as_opaque())) };
}
