//! The numbers by which XKB and the kernel know keys.
//!
//! A keysym is XKB's number for what a key means, such as `a` or Return. A key code is the number
//! of a key's place on the keyboard. The keyboard layout maps one to the other.

use xkeysym::Keysym;

use crate::Key;

/// Setting this bit in a Unicode code point turns it into a keysym.
pub const UNICODE_KEYSYM_FLAG: u32 = 0x0100_0000;
const LAST_FUNCTION_KEY: u8 = 24;
const LAST_LATIN_1: char = '\u{ff}';

/// A key that types no character, and so is in the same place on every layout.
#[derive(Clone, Copy)]
pub struct NamedKey {
    pub key: Key,
    pub keysym: Keysym,
    /// The kernel's key code, from `input-event-codes.h`.
    pub code: u32,
}

/// The named keys other than the function keys.
const NAMED_KEYS: [NamedKey; 20] = [
    NamedKey { key: Key::Control, keysym: Keysym::Control_L, code: 29 },
    NamedKey { key: Key::Shift, keysym: Keysym::Shift_L, code: 42 },
    NamedKey { key: Key::Alt, keysym: Keysym::Alt_L, code: 56 },
    NamedKey { key: Key::Meta, keysym: Keysym::Super_L, code: 125 },
    NamedKey { key: Key::Enter, keysym: Keysym::Return, code: 28 },
    NamedKey { key: Key::Tab, keysym: Keysym::Tab, code: 15 },
    NamedKey { key: Key::Escape, keysym: Keysym::Escape, code: 1 },
    NamedKey { key: Key::Space, keysym: Keysym::space, code: 57 },
    NamedKey { key: Key::Backspace, keysym: Keysym::BackSpace, code: 14 },
    NamedKey { key: Key::Delete, keysym: Keysym::Delete, code: 111 },
    NamedKey { key: Key::Insert, keysym: Keysym::Insert, code: 110 },
    NamedKey { key: Key::Home, keysym: Keysym::Home, code: 102 },
    NamedKey { key: Key::End, keysym: Keysym::End, code: 107 },
    NamedKey { key: Key::PageUp, keysym: Keysym::Page_Up, code: 104 },
    NamedKey { key: Key::PageDown, keysym: Keysym::Page_Down, code: 109 },
    NamedKey { key: Key::Up, keysym: Keysym::Up, code: 103 },
    NamedKey { key: Key::Down, keysym: Keysym::Down, code: 108 },
    NamedKey { key: Key::Left, keysym: Keysym::Left, code: 105 },
    NamedKey { key: Key::Right, keysym: Keysym::Right, code: 106 },
    NamedKey { key: Key::Menu, keysym: Keysym::Menu, code: 127 },
];

/// Returns all named keys, the function keys among them.
pub fn named_keys() -> impl Iterator<Item = NamedKey> {
    let function_keys = (1..=LAST_FUNCTION_KEY).map(function_key);
    NAMED_KEYS.into_iter().chain(function_keys)
}

/// Returns the numbers of a key, or `None` for a character or a function key that does not exist.
pub fn find_named_key(key: Key) -> Option<NamedKey> {
    named_keys().find(|named| named.key == key)
}

/// Returns the keysym that types a character. `'\n'` stands for Return and `'\t'` for Tab.
///
/// A Latin-1 character's keysym is its code point. Any other character gets its Unicode keysym.
/// Many of those have an older keysym too, but toolkits disagree on what some older keysyms mean.
pub fn character_keysym(character: char) -> Keysym {
    match character {
        '\n' => Keysym::Return,
        '\t' => Keysym::Tab,
        ..=LAST_LATIN_1 => Keysym::new(character.into()),
        _ => Keysym::new(UNICODE_KEYSYM_FLAG | u32::from(character)),
    }
}

/// Returns the first `limit` different characters.
///
/// A caller that can remap `limit` keys uses this to choose which characters of a text get a key.
pub fn first_distinct(characters: impl Iterator<Item = char>, limit: usize) -> Vec<char> {
    let mut distinct = Vec::new();
    for character in characters {
        if distinct.len() == limit {
            break;
        }
        if !distinct.contains(&character) {
            distinct.push(character);
        }
    }
    distinct
}

fn function_key(number: u8) -> NamedKey {
    const KEY_F1: u32 = 59;
    const KEY_F11: u32 = 87;
    const KEY_F13: u32 = 183;

    // The keysyms are consecutive, but the key codes come in three runs.
    let keysym = Keysym::new(Keysym::F1.raw() + u32::from(number - 1));
    let code = match number {
        ..=10 => KEY_F1 + u32::from(number - 1),
        11..=12 => KEY_F11 + u32::from(number - 11),
        13.. => KEY_F13 + u32::from(number - 13),
    };
    NamedKey { key: Key::Function(number), keysym, code }
}
