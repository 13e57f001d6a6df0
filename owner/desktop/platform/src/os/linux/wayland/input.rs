//! The codes and delays for input on Wayland, whether by virtual devices or through the portal.

use std::time::Duration;

use crate::os::linux::keysyms::{NamedKey, find_named_key};
use crate::{Button, Error, ErrorKind, Key, Result};

/// The pause after a seat, which is one user's set of devices, gets its first pointer or keyboard.
///
/// An application gets no events from a new device until it has subscribed to that device. Nothing
/// tells us when it has subscribed, so we wait for a fixed time.
pub const NEW_DEVICE_PAUSE: Duration = Duration::from_millis(300);
/// The pause between typed keys. A compositor disconnects an application that falls far behind.
pub const KEY_INTERVAL: Duration = Duration::from_millis(2);
/// How much higher XKB numbers a key than the kernel does.
pub const XKB_KEYCODE_OFFSET: u32 = 8;

/// Returns the kernel's code for a button, from `input-event-codes.h`.
pub fn button_code(button: Button) -> u16 {
    match button {
        Button::Left => 0x110,
        Button::Right => 0x111,
        Button::Middle => 0x112,
    }
}

/// Returns the key that types a character of a text.
pub fn key_for(character: char) -> Key {
    match character {
        '\n' => Key::Enter,
        '\t' => Key::Tab,
        ' ' => Key::Space,
        _ => Key::Character(character),
    }
}

/// Returns the keysym and code of a key that types no character, or fails if there is no such key.
pub fn named_key(key: Key) -> Result<NamedKey> {
    find_named_key(key)
        .ok_or_else(|| Error::new(ErrorKind::Untypeable, format!("there is no key {key:?}")))
}
