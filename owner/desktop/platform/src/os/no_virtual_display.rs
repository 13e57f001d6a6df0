//! Operating systems that have only the owner's desktop.

use crate::adapter::Adapter;
use crate::{Error, ErrorKind, Result};

/// A desktop of our own, which cannot exist on this operating system.
#[derive(Debug)]
pub struct VirtualDisplay(std::convert::Infallible);

impl VirtualDisplay {
    pub fn start(_width: u32, _height: u32) -> Result<Self> {
        Err(Error::new(ErrorKind::Unsupported, "a virtual display needs Linux")
            .with_remedy("Start adom-bridge without --virtual-display."))
    }

    pub fn env(&self) -> Vec<(String, String)> {
        match self.0 {}
    }

    pub(crate) fn adapter(&self) -> Box<dyn Adapter> {
        match self.0 {}
    }
}
