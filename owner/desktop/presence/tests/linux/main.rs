//! Tests the real presence process on real desktops: Xvfb, sway, a session bus and dunst.
#![cfg(target_os = "linux")]
#![cfg(test)]

mod notifications;
mod presence;
mod process;
mod screenshots;
mod services;
mod tray;
mod wayland;
mod x11;
