//! Keeping a link to each relay in the config.
//!
//! `manager` decides which relays are dialled, and `dialler` keeps up the link to one of them.
//! `via` builds the command that carries a link to a machine which has no open port.

mod dialler;
mod manager;
mod via;

pub use dialler::LinkContext;
pub use manager::{AutoConnect, Connections};
pub use via::via_command;
