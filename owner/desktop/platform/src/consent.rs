//! Checks and requests the operating system's own permissions, which only the owner can grant.

use crate::model::Consent;
use crate::os;

impl Consent {
    /// Returns the permissions that this process needs and lacks, without prompting the owner.
    ///
    /// The list is empty on every system but macOS.
    pub fn missing() -> Vec<Self> {
        os::missing_consents()
    }

    /// Has the system list this program under the permission in its settings, and opens that pane.
    pub fn request(self) {
        os::request_consent(self);
    }
}
