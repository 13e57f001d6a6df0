//! The error codes of the accessibility API.

use objc2_application_services::AXError;

/// The code with which an application, or macOS on its behalf, refused a request.
///
/// Applications use many different codes just to say that they lack what was asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AxError(pub i32);

impl AxError {
    /// The element no longer exists.
    pub const INVALID_ELEMENT: Self = Self(AXError::InvalidUIElement.0);
    /// The application did not answer: it is hung, has ended, or is not listening yet.
    pub const CANNOT_COMPLETE: Self = Self(AXError::CannotComplete.0);
    /// This process lacks the Accessibility permission, or the application has the API turned off.
    pub const API_DISABLED: Self = Self(AXError::APIDisabled.0);

    pub(super) fn check(status: AXError) -> Result<(), Self> {
        if status == AXError::Success {
            Ok(())
        } else {
            Err(Self(status.0))
        }
    }
}
