//! Tests the X11 adapter against a real X server, window manager and applications.
//!
//! They need the Debian packages xvfb, openbox, zenity, xterm, xclip, xdotool, x11-utils and
//! x11-xkb-utils.
#![cfg(target_os = "linux")]
#![cfg(test)]

mod app;
mod capture;
mod changes;
mod clicking;
mod clipboard;
mod input;
mod rig;
mod sessions;
#[path = "../support/mod.rs"]
mod support;
mod typing;
mod window_capture;
mod windows;
mod x_client;
