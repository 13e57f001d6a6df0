//! The form of the errors with which a build or a launch is refused.

use adom_bridge_sdk::{Code, Error};

/// Builds an error that repeats its code in a `reason` field.
pub fn refusal(code: Code, message: impl Into<String>) -> Error {
    Error::new(code.clone(), message).with("reason", code)
}
