//! Logging an error when the code carries on in spite of it.

use std::any::{Any, type_name};
use std::io;
use std::panic::Location;

/// Turns a `Result` into an `Option`, and logs the error that this drops.
///
/// The line holds `what`, the caller's place in the source, and a summary of the error. The summary
/// never quotes a user's data. For one of our errors it is the code, for an I/O error it is the
/// system's text, and for any other error it is the type's name.
///
/// ```
/// use adom_log::LogError;
///
/// std::fs::remove_file("no such file").or_warn("cannot remove the spooled output");
/// ```
pub trait LogError<T> {
    /// Logs a failure that someone who reads a bug report should see.
    fn or_warn(self, what: &'static str) -> Option<T>;

    /// Logs a failure that happens in normal use, such as sending to a peer that has left.
    fn or_debug(self, what: &'static str) -> Option<T>;
}

impl<T, E: Any> LogError<T> for Result<T, E> {
    #[track_caller]
    fn or_warn(self, what: &'static str) -> Option<T> {
        if let Err(error) = &self {
            warn(what, error, type_name::<E>(), Location::caller());
        }
        self.ok()
    }

    #[track_caller]
    fn or_debug(self, what: &'static str) -> Option<T> {
        if let Err(error) = &self {
            debug(what, error, type_name::<E>(), Location::caller());
        }
        self.ok()
    }
}

fn warn(what: &str, error: &dyn Any, error_type: &str, at: &Location<'_>) {
    tracing::warn!(error = %summary(error, error_type), %at, "{what}");
}

fn debug(what: &str, error: &dyn Any, error_type: &str, at: &Location<'_>) {
    tracing::debug!(error = %summary(error, error_type), %at, "{what}");
}

/// Describes an error without its message, which may quote what a user typed or stored.
fn summary(error: &dyn Any, error_type: &str) -> String {
    if let Some(ours) = error.downcast_ref::<adom_protocol::Error>() {
        return ours.code.as_str().to_owned();
    }
    let Some(io_error) = error.downcast_ref::<io::Error>() else {
        return error_type.to_owned();
    };
    // The system's own text is fixed, whereas any other message could hold anything.
    if io_error.raw_os_error().is_some() {
        return io_error.to_string();
    }
    io_error.kind().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_never_quotes_a_message() {
        // `hunter2` stands for a password that a user typed.
        let ours = adom_protocol::Error::invalid("No key types hunter2.");
        let wrapped = io::Error::new(io::ErrorKind::InvalidData, "hunter2");
        let foreign = serde_json::from_str::<u8>(r#""hunter2""#).unwrap_err();
        assert!(foreign.to_string().contains("hunter2"));

        assert_eq!(summary(&ours, "ours"), "invalid_args");
        assert_eq!(summary(&wrapped, "wrapped"), "invalid data");
        assert_eq!(summary(&foreign, "serde_json::Error"), "serde_json::Error");
    }

    #[test]
    fn a_summary_gives_the_systems_own_text() {
        let missing = std::fs::File::open("no such file").unwrap_err();

        assert_eq!(summary(&missing, "io"), missing.to_string());
    }
}
