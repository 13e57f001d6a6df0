//! Presses keys and types text, through the XTEST and XKB extensions.
//!
//! A key event carries only a keycode, which the application looks up in the keymap only when it
//! handles the event. A character that the layout lacks is therefore mapped to a spare keycode, and
//! that mapping must last until the application has read the event.
//!
//! - `typist` types text, and `held_keys` holds keys down for chords.
//! - `takeover` prepares the keyboard for either, and puts it back afterwards.
//! - `layout` finds the keys for a character, and `spare_keys` assigns the spare keycodes.
//! - `device` makes the requests to the server.

mod device;
mod held_keys;
mod layout;
mod spare_keys;
mod takeover;
mod typist;

pub use self::held_keys::HeldKeys;
pub use self::takeover::require_extensions;
pub use self::typist::X11Typist;
