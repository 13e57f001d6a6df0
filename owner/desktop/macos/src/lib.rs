//! Safe wrappers over the desktop APIs of macOS.
//!
//! The owner's computer runs this crate, and on other systems it compiles to nothing. It holds all
//! the `unsafe` code that the macOS adapters of `adom-platform`, `adom-accessibility` and
//! `adom-presence` need. It makes no decisions: retries and messages for people belong to those
//! adapters.
//!
//! - [`window_list`], [`accessibility`] and [`process`] read and operate other applications.
//! - [`displays`], [`capture`], [`session`] and [`permissions`] describe and capture the screen.
//! - [`input`], [`keyboard_layout`] and [`pasteboard`] drive the keyboard, mouse and clipboard.
//! - [`application`], [`overlay`] and [`notifications`] show this program's own things.
//! - [`main_thread`] and [`run_loop`] run code where macOS requires it to run.
#![cfg(target_os = "macos")]
#![allow(unsafe_code)]

pub mod accessibility;
pub mod application;
pub mod capture;
mod core_foundation;
pub mod displays;
mod geometry;
pub mod input;
pub mod keyboard_layout;
pub mod main_thread;
pub mod notifications;
pub mod overlay;
pub mod pasteboard;
pub mod permissions;
mod private_symbols;
pub mod process;
pub mod run_loop;
pub mod session;
pub mod window_list;

pub use geometry::{Point, Rect, Size};
pub use objc2::MainThreadMarker;
