//! Fusion as the operating system sees it: its installation, process, windows and recovery files.
//!
//! Nothing here needs the add-in, so all of it works while Fusion's main thread is stuck.

pub mod dialogs;
pub mod installation;
mod last_seen;
pub mod process;
pub mod recovery;
pub mod screenshots;
pub mod windows;

pub use last_seen::LastSeen;
