//! Reads and operates other applications' controls, without the mouse or the keyboard focus.
//!
//! This crate runs on the owner's computer. [`native`] returns the [`Accessibility`] adapter of the
//! operating system. An adapter only translates the system's own interface into the types of this
//! crate, so that everything built on those types is portable.
//!
//! - `adapter` is the interface that every operating system implements.
//! - `node` and `tree` describe controls; `action` operates them; `event` reports changes.
//! - `error` lists the ways in which a call can fail.
//! - [`outline`] turns a tree into the short text that an agent reads.
//! - `os` holds the adapters: AT-SPI on Linux, UI Automation on Windows, and AX on macOS.

mod action;
mod adapter;
mod error;
mod event;
mod node;
mod os;
pub mod outline;
mod tree;

pub use action::Action;
pub use adapter::{Accessibility, Listener, Subscription};
pub use adom_protocol::Role;
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, EventKind};
pub use node::{Checked, Excerpt, Node, NodeId, Range, Rect};
pub use tree::{CellPosition, Grid, Limits, TopLevel, Tree};

/// Returns this system's adapter, which connects on first use and again after losing its service.
///
/// The variables in `env` override those of this process, for example to reach a virtual display.
pub fn native(env: &[(String, String)]) -> Box<dyn Accessibility> {
    os::adapter(env)
}
