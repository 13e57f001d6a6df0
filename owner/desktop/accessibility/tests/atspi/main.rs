//! Reads and operates real GTK and Qt applications on a virtual display.
//!
//! Each test starts its own X server and session bus. The applications are in `tests/apps`.
#![cfg(target_os = "linux")]
// Clippy allows these inside `#[test]` functions, but not in the helpers that those call.
#![allow(clippy::panic, clippy::unwrap_used)]

mod acting;
mod harness;
mod reading;
mod watching;
