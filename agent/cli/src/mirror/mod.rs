//! Mirrors, which keep a copy of a desktop's folder on this machine.
//!
//! Each mirror has a detached process, which pulls the folder whenever it changes.

mod process;
mod pull;
mod record;

pub use process::run;
pub use record::{LeftAlone, Mirror, MirrorStatus};
