//! Tests the Wayland adapter against real compositors, the real portal and a real terminal.
//!
//! They need the Debian packages sway, foot, wl-clipboard, dbus, mutter, xdg-desktop-portal,
//! xdg-desktop-portal-gnome, at-spi2-core, pipewire, wireplumber, gstreamer1.0-tools,
//! gstreamer1.0-plugins-base and gstreamer1.0-pipewire.
#![cfg(target_os = "linux")]
#![cfg(test)]

mod dialog;
mod gnome;
mod session;
#[path = "../support/mod.rs"]
mod support;
mod sway;
mod terminal;
