//! What each system's `prepare` gives back.

use std::io::PipeWriter;
use std::process::Command;

use crate::diagnosis::Diagnosis;

/// A command that is ready to start confined, with this system's kind of `Supervisor`.
pub struct Prepared<Supervisor> {
    /// The command to start, in place of the one in the request. Its streams are not set.
    pub command: Command,
    /// What serves the command. Call its `run` beside the command.
    pub supervisor: Supervisor,
    /// Drop this once the command has ended, or could not be started.
    pub stop: Stop,
    /// What explains the command's output.
    pub diagnosis: Diagnosis,
}

/// Dropping this makes the supervisor kill what is left of the command, and return.
pub struct Stop {
    /// The supervisor waits for the other end of this pipe to close.
    pub(crate) _pipe: PipeWriter,
}
