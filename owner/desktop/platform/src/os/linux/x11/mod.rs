//! The adapter for X11.
//!
//! From the top down:
//!
//! - `adapter` implements the platform's traits, and decides which connection each call uses.
//! - `listing` and `surfaces` describe windows, and `change` changes them. `capture`,
//!   `window_capture` and `monitors` see the screen. `pointer`, `keyboard` and `clipboard` act.
//! - `focus`, `responsiveness`, `window_manager` and `tree` answer the questions that those share.
//! - `display`, `atoms`, `socket` and `errors` make up one connection to the server.

mod adapter;
mod atoms;
mod capture;
mod change;
mod clipboard;
mod display;
mod errors;
mod focus;
mod keyboard;
mod listing;
mod monitors;
mod pointer;
mod responsiveness;
mod socket;
mod surfaces;
mod tree;
mod window_capture;
mod window_manager;

pub use self::adapter::X11;
pub use self::socket::{Address, COOKIE_PROTOCOL, Cookie};
pub use self::window_manager::await_window_manager;
