//! Overlays on X11 and XWayland.
//!
//! `screen` creates and paints the windows, and `stacking` keeps them above all others.

mod screen;
mod stacking;

pub use self::screen::{ServerKind, X11Screen};
