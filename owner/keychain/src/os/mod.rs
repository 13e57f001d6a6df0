//! The adapters for each system's keychain. All have the same four functions, which may block for
//! as long as the owner leaves a dialog open.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod native;

#[cfg(target_os = "linux")]
pub use linux::{check, delete, read, write};
#[cfg(not(target_os = "linux"))]
pub use native::{check, delete, read, write};
