//! The stand-in for a system on which commands cannot be confined. Its [`prepare`] always fails.

use std::convert::Infallible;
use std::ffi::OsStr;
use std::process::ExitCode;

use adom_protocol::{Code, Error, Result};

use crate::prepared::Prepared;
use crate::request::{Host, Request};

/// What would serve a confined command.
pub struct Supervisor<'a>(&'a Infallible);

impl Supervisor<'_> {
    /// Cannot be called, since there is no supervisor.
    pub fn run(self) -> Result<()> {
        match *self.0 {}
    }
}

/// Fails, because this system has no mechanism that can keep the promises of a `run` grant.
pub fn prepare(_request: Request, _host: &dyn Host) -> Result<Prepared<Supervisor<'_>>> {
    Err(Error::new(Code::CONFINEMENT_UNAVAILABLE, "Commands cannot be confined on this system."))
}

pub fn run_if_init(_first_argument: &OsStr) -> Option<ExitCode> {
    None
}
