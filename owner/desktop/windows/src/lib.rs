//! Safe wrappers over the desktop APIs of Microsoft Windows.
//!
//! The owner's computer runs this crate, and on other systems it compiles to nothing. It holds all
//! the `unsafe` code that the Windows adapters of `adom-platform`, `adom-accessibility` and
//! `adom-presence` need. It makes no decisions: timeouts, retries and messages belong to those
//! adapters.
//!
//! - [`window`], [`menu`], [`taskbar`] and [`process`] read and operate other programs' windows.
//! - [`automation`] and [`events`] read and watch the controls inside those windows.
//! - [`monitors`], [`dpi`], [`capture`] and [`session`] describe and capture the screen.
//! - [`input`] and [`clipboard`] drive the keyboard, the mouse and the clipboard.
//! - [`event_loop`], [`overlay`] and [`toast`] show this program's own things to the owner.
#![cfg(windows)]
#![allow(unsafe_code)]

pub mod automation;
mod canvas;
pub mod capture;
pub mod clipboard;
pub mod dpi;
pub mod event_loop;
pub mod events;
mod geometry;
pub mod input;
pub mod menu;
mod message_queue;
pub mod monitors;
pub mod overlay;
pub mod process;
pub mod session;
pub mod taskbar;
pub mod toast;
pub mod window;

pub use geometry::{Point, Rect};
pub use windows::core::{Error, Result};
