//! Overlays on Wayland compositors that have the wlr-layer-shell protocol, such as sway and KWin.
//!
//! `screen` creates and paints the surfaces, and `events` records what the compositor says.

mod events;
mod screen;

pub use self::screen::LayerShellScreen;
