//! The errors that several parts of the Windows adapter report.

use std::fmt::Display;

use crate::{Error, ErrorKind};

/// Reports a failed system call. `action` completes "Windows could not …".
pub fn failed(action: &str, cause: adom_windows::Error) -> Error {
    Error::new(ErrorKind::Failed, format!("Windows could not {action}: {cause}"))
}

/// Reports a hang. `subject` is a window, or a phrase that names a program.
pub fn not_responding(subject: impl Display) -> Error {
    Error::new(ErrorKind::Failed, format!("{subject} is not responding"))
        .with_remedy("Wait for it to finish what it is doing, then try again.")
}
