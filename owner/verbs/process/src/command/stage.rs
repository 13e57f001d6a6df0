//! The stages at which running a command can fail, which a failure's `failedAt` names.

use adom_protocol::Error;
use serde::Serialize;

/// The exit code that a reply gives when the process has none.
pub const NO_EXIT_CODE: i32 = -1;

/// A step on the way from a call's arguments to a finished command.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Checking the arguments.
    Args,
    /// Decoding the script.
    Decode,
    /// Reading the decoded script as text. Only `wsl_exec` reports this separately from `Decode`.
    Utf8,
    /// Looking for a `start` that would show the owner an error dialog.
    PopupScan,
    /// Writing the script to a file.
    Tempfile,
    /// Starting the process.
    Spawn,
    /// Waiting for the process to end.
    Timeout,
}

impl Stage {
    /// Adds this stage to `error`, with the other fields that every failure to run a command has.
    pub fn fail(self, error: Error) -> Error {
        error
            .with("failedAt", self)
            .with("exitCode", NO_EXIT_CODE)
            .with("stdout", "")
            .with("stderr", "")
    }

    /// Builds the error for an argument that this stage refuses.
    pub fn refuse(self, message: &str, hint: &str) -> Error {
        self.fail(Error::invalid(message).hint(hint))
    }
}
