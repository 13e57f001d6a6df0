//! Sees and drives the desktop: its windows, its screen, its pointer and keyboard, its clipboard.
//!
//! This runs on the owner's computer. [`Desktop`] is the entry point. Every call blocks. Callers
//! must make input calls one at a time, but any other call may run beside them.
//!
//! - `desktop` checks each call and passes it on.
//! - `input` holds the portable logic that makes input reach the window it is aimed at.
//! - `protection` keeps input away from the daemon's own windows.
//! - `confinement` keeps a call's input inside one application, by the answers of `ownership`.
//! - `applications` says which applications are hidden or give full control. `blanking` paints
//!   over the hidden ones in a picture, with `drawing`.
//! - `adapter` defines the traits that a window system implements, and `os` holds an
//!   implementation for each of X11, Wayland, macOS and Windows.
//! - `consent` asks for the permissions that macOS requires.
//! - `model`, `window_system`, `geometry`, `frame` and `error` define the types that these share.

mod adapter;
mod applications;
mod blanking;
mod confinement;
mod consent;
mod desktop;
mod drawing;
mod error;
#[cfg(test)]
mod fixed_seed;
mod frame;
mod geometry;
mod input;
mod model;
mod os;
mod ownership;
mod protection;
mod window_system;

pub use adapter::{Capture, Clipboard, Input, Typist, Windows};
pub use adom_keys::{Chord, Conventions, Key, ParseError};
pub use applications::{Applications, Restriction};
pub use confinement::{Confinement, Extent};
pub use desktop::Desktop;
pub use drawing::{Colour, GLYPH_DOTS};
pub use error::{Error, ErrorKind, Result};
pub use frame::Frame;
pub use geometry::{Point, Rect};
pub use model::{
    Button, ClipboardKind, Consent, Icon, Monitor, Surface, Window, WindowChange, WindowId,
};
pub use os::{VirtualDisplay, beside_main_thread};
pub use ownership::Ownership;
pub use window_system::{Capability, WindowSystem};
