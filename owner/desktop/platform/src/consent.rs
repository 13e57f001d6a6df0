//! The system's own permissions, which only the owner can give.

use crate::os;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    ScreenRecording,
    Accessibility,
}

impl Consent {
    /// Those that this process needs and lacks. Only macOS has any. It shows nothing.
    pub fn missing() -> Vec<Self> {
        os::missing_consents()
    }

    /// Has the system list this program in its settings, and opens that pane.
    pub fn request(self) {
        os::request_consent(self);
    }
}
