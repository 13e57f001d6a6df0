//! The virtual keyboard's own keymap, which makes the owner's layout irrelevant.
//!
//! It is a US keyboard, since some applications go by a key's place and not by its symbol.
//!
//! A key has several *levels*. The first is what it types by itself, and the second is what it
//! types with Shift. We use the third level for characters beyond ASCII, which we call *extras*.

use crate::os::linux::keysyms::{character_keysym, first_distinct, named_keys};
use crate::os::linux::wayland::input::{XKB_KEYCODE_OFFSET, named_key};
use crate::{Key, Result};

// The bits of the modifiers, as the keymap's text assigns them. There, Alt is `Mod1`, Super is
// `Mod4`, and the modifier that selects the third level is `Mod5`.
const NO_MODIFIERS: u32 = 0;
const SHIFT: u32 = 1;
const CONTROL: u32 = 1 << 2;
const ALT: u32 = 1 << 3;
const SUPER: u32 = 1 << 6;
const THIRD_LEVEL: u32 = 1 << 7;

/// Neighbouring keys of a US keyboard, whose codes are consecutive.
struct KeyRow {
    /// The kernel's code for the first key.
    first_code: u32,
    plain: &'static str,
    shifted: &'static str,
}

const KEY_ROWS: [KeyRow; 4] = [
    KeyRow { first_code: 2, plain: "1234567890-=", shifted: "!@#$%^&*()_+" },
    KeyRow { first_code: 16, plain: "qwertyuiop[]", shifted: "QWERTYUIOP{}" },
    KeyRow { first_code: 30, plain: "asdfghjkl;'`", shifted: "ASDFGHJKL:\"~" },
    KeyRow { first_code: 43, plain: "\\zxcvbnm,./", shifted: "|ZXCVBNM<>?" },
];

/// A key that types one character by itself and another with Shift.
struct PrintingKey {
    code: u32,
    plain: char,
    shifted: char,
}

impl KeyRow {
    fn keys(&self) -> impl Iterator<Item = PrintingKey> {
        let characters = self.plain.chars().zip(self.shifted.chars());
        (self.first_code..)
            .zip(characters)
            .map(|(code, (plain, shifted))| PrintingKey { code, plain, shifted })
    }
}

fn printing_keys() -> impl Iterator<Item = PrintingKey> {
    KEY_ROWS.iter().flat_map(KeyRow::keys)
}

/// A key to press, and the modifiers that are in force while it is down.
#[derive(Clone, Copy)]
pub struct Keystroke {
    /// The kernel's code for the key.
    pub code: u32,
    pub modifiers: u32,
}

/// A US keymap with some extra characters.
#[derive(Default)]
pub struct Keymap {
    /// The character on the third level of each printing key, as far as this list goes.
    extras: Vec<char>,
}

impl Keymap {
    /// Returns a keymap that has the first of these characters, and as many of the rest as fit.
    pub fn with_characters(characters: &[char]) -> Self {
        let beyond_ascii = characters.iter().copied().filter(|character| !character.is_ascii());
        Self { extras: first_distinct(beyond_ascii, printing_keys().count()) }
    }

    /// Returns whether some key types this character.
    pub fn has(&self, character: char) -> bool {
        character.is_ascii() || self.extras.contains(&character)
    }

    /// Returns how to press a key, or fails if the keymap lacks it.
    pub fn keystroke(&self, key: Key) -> Result<Keystroke> {
        if let Key::Character(character) = key
            && let Some(keystroke) = self.character_keystroke(character)
        {
            return Ok(keystroke);
        }
        let modifiers = match key {
            Key::Shift => SHIFT,
            Key::Control => CONTROL,
            Key::Alt => ALT,
            Key::Meta => SUPER,
            _ => NO_MODIFIERS,
        };
        Ok(Keystroke { code: named_key(key)?.code, modifiers })
    }

    /// Returns the keymap in XKB's text format, with the closing NUL that the protocol wants.
    pub fn to_xkb_text(&self) -> String {
        let mut keycodes = String::new();
        let mut symbols = String::new();
        for (code, definition) in self.key_definitions() {
            keycodes.push_str(&format!("<K{code}> = {};\n", code + XKB_KEYCODE_OFFSET));
            symbols.push_str(&format!("key <K{code}> {{ {definition} }};\n"));
        }

        let mut text = format!(
            r#"xkb_keymap {{
                xkb_keycodes "adom" {{ minimum = 8; maximum = 255; {keycodes} }};
                xkb_types "adom" {{
                    include "complete"
                    type "WITH_EXTRA" {{
                        modifiers = Shift + Mod5;
                        map[Shift] = Level2;
                        map[Mod5] = Level3;
                    }};
                }};
                xkb_compatibility "adom" {{ include "complete" }};
                xkb_symbols "adom" {{
                    {symbols}
                    modifier_map Shift {{ Shift_L }};
                    modifier_map Control {{ Control_L }};
                    modifier_map Mod1 {{ Alt_L }};
                    modifier_map Mod4 {{ Super_L }};
                }};
            }};"#
        );
        text.push('\0');
        text
    }

    fn character_keystroke(&self, character: char) -> Option<Keystroke> {
        for (index, key) in printing_keys().enumerate() {
            let modifiers = if character == key.plain {
                NO_MODIFIERS
            } else if character == key.shifted {
                SHIFT
            } else if self.extras.get(index) == Some(&character) {
                THIRD_LEVEL
            } else {
                continue;
            };
            return Some(Keystroke { code: key.code, modifiers });
        }
        None
    }

    /// Returns each key's code, with the XKB text that says what the key gives on each level.
    fn key_definitions(&self) -> Vec<(u32, String)> {
        let mut definitions = Vec::new();
        for named in named_keys() {
            let definition = match named.key {
                // With Shift, a real keyboard's Tab gives the keysym for tabbing backwards.
                Key::Tab => "[ Tab, ISO_Left_Tab ]".to_owned(),
                _ => format!("[ {:#x} ]", named.keysym.raw()),
            };
            definitions.push((named.code, definition));
        }

        for (index, key) in printing_keys().enumerate() {
            let plain = keysym_text(key.plain);
            let shifted = keysym_text(key.shifted);
            let extra = match self.extras.get(index) {
                Some(&extra) => keysym_text(extra),
                None => "NoSymbol".to_owned(),
            };
            let definition = format!(r#"type = "WITH_EXTRA", [ {plain}, {shifted}, {extra} ]"#);
            definitions.push((key.code, definition));
        }
        definitions
    }
}

fn keysym_text(character: char) -> String {
    format!("{:#x}", character_keysym(character).raw())
}
