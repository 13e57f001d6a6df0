//! Commands that the system confines to a folder, under a `run` grant.
//!
//! The mechanism is in the crate `adom-confine`. This module connects it to the daemon.
//!
//! | Module | Job |
//! |---|---|
//! | `availability` | whether confinement has been proved to work here, and for which folders |
//! | `planning` | whether a call's command runs confined, and what the owner is then asked |
//! | `host` | the owner's permissions and the history, as a command's supervisor sees them |
//! | `running` | starting a supervisor, and collecting what it has to report |

mod availability;
mod host;
mod planning;
mod running;

pub(crate) use availability::{check_grantable, check_proved};
pub use running::{Confined, ConfinedCommand, ConfinementReport, Reporter};
