//! The adapters, a folder for each operating system.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::{TrayItem, beside_event_loop, notifier, screen};

#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
use macos::{EventLoop, on_main_thread};
#[cfg(target_os = "macos")]
pub use macos::{notifier, screen};

#[cfg(windows)]
mod windows;
#[cfg(windows)]
use windows::{EventLoop, on_main_thread};
#[cfg(windows)]
pub use windows::{notifier, screen};

#[cfg(not(target_os = "linux"))]
mod native_event_loop;
#[cfg(not(target_os = "linux"))]
mod native_tray;
#[cfg(not(target_os = "linux"))]
pub use native_event_loop::beside_event_loop;
#[cfg(not(target_os = "linux"))]
pub use native_tray::TrayItem;
