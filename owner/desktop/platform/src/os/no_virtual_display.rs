//! The stand-in for a virtual display on macOS and Windows, which have only the owner's desktop.

use std::convert::Infallible;

use crate::adapter::Adapter;
use crate::{Error, ErrorKind, Result};

/// A desktop of the daemon's own. No value of this type can exist on this operating system.
#[derive(Debug)]
pub struct VirtualDisplay(Infallible);

impl VirtualDisplay {
    /// Fails, with an error that says a virtual display needs Linux.
    pub fn start(_width: u32, _height: u32) -> Result<Self> {
        Err(Error::new(ErrorKind::Unsupported, "a virtual display needs Linux")
            .with_remedy("Start adom-bridge without --virtual-display."))
    }

    /// Returns the environment variables that make a program run on this display.
    pub fn env(&self) -> Vec<(String, String)> {
        match self.0 {}
    }

    /// Returns an adapter that drives this display.
    pub(crate) fn adapter(&self) -> Box<dyn Adapter> {
        match self.0 {}
    }
}
