//! Sees and drives the desktop: windows, screen capture and input.
//!
//! [`Desktop`] holds the portable logic, and an adapter per window system implements the traits under it.
//! Every call blocks. Callers run input calls one at a time; anything else may run beside them.

mod adapter;
mod consent;
mod desktop;
mod drag;
mod error;
mod geometry;
mod keys;
mod model;
mod os;
mod pointing;
mod protection;
mod typing;

pub use adapter::{Capture, Clipboard, Input, Typist, Windows};
pub use adom_keys::{Chord, Key, ParseError};
pub use consent::Consent;
pub use desktop::Desktop;
pub use error::{Error, ErrorKind, Result};
pub use model::{
    Button, ClipKind, Frame, Icon, Monitor, Point, Rect, Window, WindowChange, WindowId,
};
pub use os::{VirtualDisplay, beside_main_thread};
