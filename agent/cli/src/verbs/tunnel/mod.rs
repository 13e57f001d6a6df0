//! `tunnel`, which opens, lists, checks and closes tunnels.
//!
//! The relay and the desktop each keep their own half of a tunnel. The CLI asks both, and joins
//! what they say.

mod actions;
mod halves;
mod survey;
mod verb;

pub use verb::TUNNEL;
