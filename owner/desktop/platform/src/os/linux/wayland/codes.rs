//! The numbers by which Linux and XKB know buttons and keys.

use xkeysym::Keysym;

use crate::{Button, Error, ErrorKind, Key, Result};

pub const UNICODE_KEYSYMS: u32 = 0x0100_0000;
/// XKB numbers a key this much higher than the kernel does.
pub const XKB_OFFSET: u32 = 8;

pub fn button_code(button: Button) -> u16 {
    match button {
        Button::Left => 0x110,
        Button::Right => 0x111,
        Button::Middle => 0x112,
    }
}

pub fn key_for(character: char) -> Key {
    match character {
        '\n' => Key::Enter,
        '\t' => Key::Tab,
        ' ' => Key::Space,
        _ => Key::Character(character),
    }
}

/// Beyond Latin-1 this is the Unicode keysym, which every toolkit reads alike.
pub fn character_keysym(character: char) -> Keysym {
    let code = u32::from(character);
    Keysym::new(if code < 0x100 { code } else { UNICODE_KEYSYMS | code })
}

/// The keys that are in the same place on every layout, with the kernel's code for each.
pub fn named_keys() -> impl Iterator<Item = (Key, Keysym, u32)> {
    let function = |number: u8| {
        let code = match number {
            ..=10 => 58,
            11..=12 => 76,
            13.. => 170,
        } + u32::from(number);
        (Key::Function(number), Keysym::new(Keysym::F1.raw() + u32::from(number) - 1), code)
    };
    [
        (Key::Control, Keysym::Control_L, 29),
        (Key::Shift, Keysym::Shift_L, 42),
        (Key::Alt, Keysym::Alt_L, 56),
        (Key::Meta, Keysym::Super_L, 125),
        (Key::Enter, Keysym::Return, 28),
        (Key::Tab, Keysym::Tab, 15),
        (Key::Escape, Keysym::Escape, 1),
        (Key::Space, Keysym::space, 57),
        (Key::Backspace, Keysym::BackSpace, 14),
        (Key::Delete, Keysym::Delete, 111),
        (Key::Insert, Keysym::Insert, 110),
        (Key::Home, Keysym::Home, 102),
        (Key::End, Keysym::End, 107),
        (Key::PageUp, Keysym::Page_Up, 104),
        (Key::PageDown, Keysym::Page_Down, 109),
        (Key::Up, Keysym::Up, 103),
        (Key::Down, Keysym::Down, 108),
        (Key::Left, Keysym::Left, 105),
        (Key::Right, Keysym::Right, 106),
        (Key::Menu, Keysym::Menu, 127),
    ]
    .into_iter()
    .chain((1..=24).map(function))
}

pub fn named_key(key: Key) -> Result<(Keysym, u32)> {
    named_keys()
        .find_map(|(named, keysym, code)| (named == key).then_some((keysym, code)))
        .ok_or_else(|| Error::new(ErrorKind::Untypeable, format!("there is no key {key:?}")))
}
