//! The three ways to get a browser to drive.
//!
//! - [`isolated`] launches a browser of the bridge's own, with the help of `flags`, `profile` and
//!   `cookie_store`.
//! - [`native`] opens a window in the owner's browser, through the port that `debug_port` finds.
//!   `relaunch` decides whether that browser may be restarted to open the port.
//! - [`extension`] waits for the owner to allow tabs of their browser through an extension.

mod cookie_store;
mod debug_port;
pub mod extension;
mod flags;
pub mod isolated;
pub mod native;
mod profile;
mod relaunch;

pub use profile::list_profiles;
