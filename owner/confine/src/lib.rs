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
//! | `names`, `orders` | the names that it may not write; and the command, as its sandbox gets it |
//! | `proxy` | its way to public addresses |
//! | `obstacle`, `diagnosis` | what was stopped, and what the agent can ask for |
//! | `probe` | the proof that confinement works on this computer |
//! | `linux`, `seatbelt`, `unsupported` | the mechanism of each system, imported as `native` |

// Only a system with a mechanism uses the portable parts, but all systems compile and test them.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod diagnosis;
mod environment;
mod folder;
#[cfg(target_os = "linux")]
mod linux;
mod names;
mod obstacle;
mod orders;
mod own_folders;
mod prepared;
mod probe;
mod proxy;
mod request;
#[cfg(unix)]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod seatbelt;
mod system;
#[cfg(test)]
#[cfg(unix)]
mod test_host;
mod toolchains;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod unsupported;
mod view;

use std::process::ExitCode;

pub use diagnosis::Diagnosis;
pub use names::ProtectedNames;
pub use native::{Supervisor, prepare};
pub use obstacle::{Blocked, Obstacles};
pub use own_folders::remove_unused;
pub use prepared::{Prepared, Stop};
pub use request::{Host, Request};
pub use system::is_system_place;

#[cfg(target_os = "linux")]
use self::linux as native;
#[cfg(target_os = "macos")]
use self::seatbelt as native;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
use self::unsupported as native;

/// Proves that a confined command really is confined here, or says why it is not. It blocks.
///
/// `state_folder` is the daemon's, in which the proof makes its files. `names` are those that
/// its [`Host`] will give.
pub fn probe(state_folder: &adom_os::Home, names: ProtectedNames) -> adom_protocol::Result<()> {
    probe::run(state_folder, names)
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
