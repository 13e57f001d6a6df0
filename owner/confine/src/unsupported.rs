//! The stand-in for a system on which commands cannot be confined. Its [`prepare`] always fails.

use std::convert::Infallible;
use std::ffi::OsStr;
use std::process::{Command, ExitCode};

use adom_protocol::{Code, Error, Result};

use crate::diagnosis::Diagnosis;
use crate::request::{Host, Request};

/// A command that is ready to start confined. There never is one here.
pub struct Prepared<'a> {
    /// The command to start.
    pub command: Command,
    /// What serves it.
    pub supervisor: Supervisor<'a>,
    /// What ends the supervisor.
    pub stop: Stop,
    /// What explains its output.
    pub diagnosis: Diagnosis,
}

/// What would serve a confined command.
pub struct Supervisor<'a>(&'a Infallible);

/// What would end a supervisor.
pub struct Stop {
    _pipe: std::io::PipeWriter,
}

impl Supervisor<'_> {
    /// Cannot be called, since there is no supervisor.
    pub fn run(self) -> Result<()> {
        match *self.0 {}
    }
}

/// Fails, because this system has no mechanism that can keep the promises of a `run` grant.
pub fn prepare(_request: Request, _host: &dyn Host) -> Result<Prepared<'_>> {
    Err(Error::new(Code::CONFINEMENT_UNAVAILABLE, "Commands cannot be confined on this system."))
}

pub fn run_if_init(_first_argument: &OsStr) -> Option<ExitCode> {
    None
}
