//! The error for content that cannot be used, before it is known which file held it.

use std::path::Path;

use adom_protocol::{Code, Error};

/// Why some content is not a usable design.
#[derive(Debug)]
pub struct Refusal {
    code: Code,
    /// The rest of a sentence that starts with the file's path, such as "is empty".
    reason: String,
}

impl Refusal {
    /// Refuses content that is damaged or belongs to another program.
    pub fn invalid(reason: impl Into<String>) -> Self {
        Self { code: Code::INVALID_FILE, reason: reason.into() }
    }

    /// Refuses content that exceeds a size limit.
    pub fn too_large(reason: String) -> Self {
        Self { code: Code::TOO_LARGE, reason }
    }

    /// Returns the error that says this of the file at `path`.
    pub fn into_error(self, path: &Path) -> Error {
        Error::new(self.code, format!("{} {}.", path.display(), self.reason))
    }
}
