//! The adapter for Windows 10 and 11, built on the wrappers of `adom-windows`.
//!
//! What can be decided without Windows is in `windows_rules`.

mod adapter;
mod capture;
mod change;
mod clipboard;
mod errors;
mod focus;
mod identity;
mod inspect;
mod keyboard;
mod listing;
mod monitors;
mod pointer;
mod rights;
mod session;
mod show;
mod waiting;

pub(crate) use self::adapter::detect;
