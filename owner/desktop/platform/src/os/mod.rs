//! The adapters, in a folder for each operating system.
//!
//! `macos_rules` and `windows_rules` hold those adapters' decisions without any system call, so
//! that their tests run on every system.

use crate::adapter::Adapter;
use crate::{Result, WindowSystem};

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::VirtualDisplay;
#[cfg(target_os = "linux")]
pub(crate) use linux::detect;

#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
pub use macos::beside_main_thread;
#[cfg(target_os = "macos")]
pub(crate) use macos::{detect, missing_consents, request_consent};
#[cfg(any(test, target_os = "macos"))]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod macos_rules;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub(crate) use windows::detect;

#[cfg(not(target_os = "linux"))]
mod no_virtual_display;
#[cfg(not(target_os = "linux"))]
pub use no_virtual_display::VirtualDisplay;

#[cfg(any(test, windows))]
#[cfg_attr(not(windows), allow(dead_code))]
mod windows_rules;

/// The window system, and its adapter or the reason why there is none.
type Detected = (WindowSystem, Result<Box<dyn Adapter>>);

/// Runs a program's work, and returns its result.
///
/// Call it from `main`. macOS needs that thread for its event loop, and runs `work` on another.
#[cfg(not(target_os = "macos"))]
pub fn beside_main_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    work()
}

/// Returns no permissions, since only macOS has any to grant.
#[cfg(not(target_os = "macos"))]
pub(crate) fn missing_consents() -> Vec<crate::Consent> {
    Vec::new()
}

/// Does nothing, since only macOS has permissions to grant.
#[cfg(not(target_os = "macos"))]
pub(crate) fn request_consent(_: crate::Consent) {}
