//! The verbs that describe other verbs: `commands`, `help` and `timeouts`.
//!
//! They need no desktop, but one that is connected adds the verbs of its bridges.

mod commands;
mod explain;
mod listing;
mod search;
mod timeouts;

pub use commands::COMMANDS;
pub use explain::HELP;
pub use timeouts::TIMEOUTS;
