//! The adapter for macOS, built on the wrappers of `adom-macos`.
//!
//! Windows are listed by the window server and operated through accessibility. Pictures come from
//! ScreenCaptureKit, and input is Quartz events. What can be decided without macOS is in
//! `macos_rules`.

mod adapter;
mod ax;
mod capture;
mod change;
mod clipboard;
mod consent;
mod descriptions;
mod displays;
mod errors;
mod focus;
mod keyboard;
mod listing;
mod main_thread;
mod pointer;
mod session;
mod surfaces;
mod timing;

pub(crate) use self::adapter::detect;
pub(crate) use self::consent::{missing_consents, request_consent};
pub use self::main_thread::beside_main_thread;
