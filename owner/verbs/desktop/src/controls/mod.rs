//! Finds, describes and operates other applications' controls through their accessibility trees.
//!
//! Nothing here moves the pointer. From the bottom up:
//!
//! - `service` connects to the accessibility service, and `signal` waits for its events.
//! - `open_window` lists windows, `pairing` finds a window's accessibility tree, and `placement`
//!   converts that tree's coordinates. `app_window` puts the three together.
//! - `refs` gives each control a short name, which an agent reads in a snapshot and sends back.
//! - `filter` and `selector` find the control that a call names, and `subtree` reads everything
//!   inside a window or a control.
//! - `info` describes a control in a reply, and `operate` acts on one.

mod app_window;
mod filter;
mod info;
mod open_window;
pub mod operate;
mod pairing;
mod placement;
pub mod refs;
mod selector;
mod service;
mod signal;
mod subtree;

pub use app_window::{ALL_CONTROLS, AppWindow, Control, SHOWING_CONTROLS, require_complete};
pub use filter::{Filter, normalized_name};
pub use info::ControlInfo;
pub use open_window::{OpenWindow, open_windows};
pub use selector::Selector;
pub use service::{accessibility, read_node};
pub use signal::ChangeSignal;
pub use subtree::Subtree;
