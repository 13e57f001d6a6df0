//! `adom-desktop serve`, which hosts the relay, and `adom-desktop link`, which connects to it.
//!
//! `serve --supervise` starts a detached watchdog process, which starts a relay process and starts
//! it again whenever it ends. Plain `serve` runs the relay in the calling process.

mod command;
mod host;
mod runs;
mod serving;
mod stdio_link;
mod watchdog;

pub use command::{ensure_supervised, run, start_log};
pub use stdio_link::run_stdio_link;
