//! The adapters, a folder for each operating system.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::{TrayItem, beside_event_loop, notifier, screen};

#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
mod macos;
#[cfg(target_os = "macos")]
use macos::on_main_thread;
#[cfg(target_os = "macos")]
pub use macos::{beside_event_loop, notifier, screen};

#[cfg(windows)]
#[allow(unsafe_code)]
mod windows;
#[cfg(windows)]
use windows::on_main_thread;
#[cfg(windows)]
pub use windows::{beside_event_loop, notifier, screen};

#[cfg(not(target_os = "linux"))]
mod native_tray;
#[cfg(not(target_os = "linux"))]
pub use native_tray::TrayItem;
