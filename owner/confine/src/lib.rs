//! Running a command so that the operating system confines it to one folder.
//!
//! The daemon describes the command in a [`Request`], and answers questions about the owner's
//! permissions as its [`Host`]. [`prepare`] gives back a command to start in its place, and a
//! [`Supervisor`] that has to run until that command has ended. What the confinement stopped is
//! then in the [`Obstacles`].
//!
//! | Module | Job |
//! |---|---|
//! | `view`, `system`, `toolchains`, `environment` | what the command can read, and its variables |
//! | `own_folders` | the temp folder and the caches that it has to itself |
//! | `folder` | which changes it may make in its folder, and which files there are hidden |
//! | `proxy` | its way to public addresses |
//! | `obstacle`, `diagnosis` | what was stopped, and what the agent can ask for |
//! | `probe` | the proof that confinement works on this computer |
//! | `linux`, `unsupported` | the mechanism of each system, imported as `native` |

// Only a system with a mechanism uses the portable parts, but all systems compile and test them.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod diagnosis;
mod environment;
mod folder;
#[cfg(target_os = "linux")]
mod linux;
mod obstacle;
mod own_folders;
mod probe;
mod proxy;
mod request;
mod system;
mod toolchains;
#[cfg(not(target_os = "linux"))]
mod unsupported;
mod view;

use std::process::ExitCode;

pub use diagnosis::Diagnosis;
pub use native::{Prepared, Stop, Supervisor, prepare};
pub use obstacle::{Blocked, Obstacles};
pub use own_folders::remove_unused;
pub use request::{Host, Request};
pub use system::is_system_place;

#[cfg(target_os = "linux")]
use self::linux as native;
#[cfg(not(target_os = "linux"))]
use self::unsupported as native;

/// Proves that a confined command really is confined here, or says why it is not. It blocks.
///
/// `state_folder` is the daemon's, in which the proof makes its files.
pub fn probe(state_folder: &adom_os::Home) -> adom_protocol::Result<()> {
    probe::run(state_folder)
}

/// Plays this executable's part inside a sandbox, if it was started for that. Otherwise it returns
/// `None` at once. Call it first in `main`.
pub fn run_if_inside_sandbox() -> Option<ExitCode> {
    let first_argument = std::env::args_os().nth(1)?;
    if first_argument == probe::ARGUMENT {
        return Some(probe::attempt_everything());
    }
    native::run_if_init(&first_argument)
}
