//! The windows of a bridge's application: listing, capturing, reading and typing into them.
//!
//! These are methods of [`Cx`](crate::Cx). They call the daemon with the permissions of
//! the call that the bridge is serving.

mod capture;
mod dialog;
mod input;
mod list;

pub use adom_protocol::bridge::{AppWindow, Area};
pub use dialog::Dialog;
pub use list::POLL_INTERVAL;

pub use crate::desktop::Screenshot;
