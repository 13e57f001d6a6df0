//! The adapter for Wayland, which has no one way to see and drive a desktop.
//!
//! - `adapter` implements the platform's traits, by calling `wlroots`, `portal` or `sway`.
//! - `wlroots` uses the protocols that sway and its relatives offer to any program.
//! - `portal` uses the desktop portal, as GNOME and KDE require.
//! - `sway` lists and changes windows, which is possible only on sway.
//! - `outputs`, `stitch` and `input` hold what those share.
//! - `client`, `events` and `timed_io` make up one connection to the compositor.

mod adapter;
mod client;
mod events;
mod input;
mod outputs;
mod portal;
mod stitch;
mod sway;
mod timed_io;
mod wlroots;

pub use self::adapter::Wayland;
