//! The adapters, with a folder for each operating system.
//!
//! The `macos_rules` and `windows_rules` folders hold the parts of those adapters that call no
//! system interface, so that their tests run on every system. `native_rules` holds what those two
//! have in common, and `failures` has the errors that all adapters share.

mod failures;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub(crate) use linux::adapter;

#[cfg(any(test, not(target_os = "linux")))]
mod native_rules;

#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
pub(crate) use macos::adapter;
#[cfg(any(test, target_os = "macos"))]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod macos_rules;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub(crate) use windows::adapter;

#[cfg(any(test, windows))]
#[cfg_attr(not(windows), allow(dead_code))]
mod windows_rules;
