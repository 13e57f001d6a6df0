//! The real process, on real desktops.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod notifications;
mod rig;
mod session;
mod tray;
mod wayland;
mod x11;
