//! The virtual keyboard's own layout, which leaves the owner's out of the matter.
//!
//! It is a US keyboard, since some applications go by a key's place rather than its symbol. Any other
//! character is a guest on the third level of a printing key.

use super::super::codes::{XKB_OFFSET, character_keysym, named_key, named_keys};
use crate::{Key, Result};

const SHIFT: u32 = 1;
const CONTROL: u32 = 1 << 2;
const ALT: u32 = 1 << 3;
const SUPER: u32 = 1 << 6;
const THIRD_LEVEL: u32 = 1 << 7;

/// The kernel's code for the first key of a run, and what the run gives without and with Shift.
const RUNS: [(u32, &str, &str); 4] = [
    (2, "1234567890-=", "!@#$%^&*()_+"),
    (16, "qwertyuiop[]", "QWERTYUIOP{}"),
    (30, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (43, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
];

fn printing_keys() -> impl Iterator<Item = (u32, (char, char))> {
    RUNS.into_iter()
        .flat_map(|(first, plain, shifted)| (first..).zip(plain.chars().zip(shifted.chars())))
}

/// A key, and the modifiers that are in force while it is down.
#[derive(Clone, Copy)]
pub struct Stroke {
    pub code: u32,
    pub modifiers: u32,
}

#[derive(Default)]
pub struct Keymap {
    guests: Vec<char>,
}

impl Keymap {
    /// Has the first of these characters, and as many of the rest as fit.
    pub fn hosting(characters: &[char]) -> Self {
        let (mut guests, room) = (Vec::new(), printing_keys().count());
        for &character in characters.iter().filter(|character| !character.is_ascii()) {
            if guests.len() == room {
                break;
            }
            if !guests.contains(&character) {
                guests.push(character);
            }
        }
        Self { guests }
    }

    pub fn has(&self, character: char) -> bool {
        character.is_ascii() || self.guests.contains(&character)
    }

    pub fn stroke(&self, key: Key) -> Result<Stroke> {
        let modifiers = match key {
            Key::Character(character) if let Some(stroke) = self.printing_stroke(character) => {
                return Ok(stroke);
            }
            Key::Shift => SHIFT,
            Key::Control => CONTROL,
            Key::Alt => ALT,
            Key::Meta => SUPER,
            _ => 0,
        };
        Ok(Stroke { code: named_key(key)?.1, modifiers })
    }

    fn printing_stroke(&self, character: char) -> Option<Stroke> {
        printing_keys()
            .enumerate()
            .find_map(|(index, (code, (plain, shifted)))| {
                let levels = [
                    (Some(&plain), 0),
                    (Some(&shifted), SHIFT),
                    (self.guests.get(index), THIRD_LEVEL),
                ];
                let (_, modifiers) =
                    levels.into_iter().find(|(given, _)| *given == Some(&character))?;
                Some(Stroke { code, modifiers })
            })
    }

    /// In XKB's text format, with the closing NUL that the protocol wants.
    pub fn text(&self) -> String {
        let number = |character| format!("{:#x}", character_keysym(character).raw());
        let named = named_keys().map(|(key, keysym, code)| match key {
            Key::Tab => (code, "[ Tab, ISO_Left_Tab ]".to_owned()),
            _ => (code, format!("[ {:#x} ]", keysym.raw())),
        });
        let printing = printing_keys().enumerate().map(|(index, (code, (plain, shifted)))| {
            let guest = self
                .guests
                .get(index)
                .map_or_else(|| "NoSymbol".to_owned(), |&guest| number(guest));
            (code, format!("type = \"HOST\", [ {}, {}, {guest} ]", number(plain), number(shifted)))
        });
        let (keycodes, symbols): (String, String) = named
            .chain(printing)
            .map(|(code, levels)| {
                (
                    format!("<K{code}> = {};\n", code + XKB_OFFSET),
                    format!("key <K{code}> {{ {levels} }};\n"),
                )
            })
            .unzip();
        format!(
            r#"xkb_keymap {{
            xkb_keycodes "adom" {{ minimum = 8; maximum = 255; {keycodes} }};
            xkb_types "adom" {{
                include "complete"
                type "HOST" {{ modifiers = Shift + Mod5; map[Shift] = Level2; map[Mod5] = Level3; }};
            }};
            xkb_compatibility "adom" {{ include "complete" }};
            xkb_symbols "adom" {{
                {symbols}
                modifier_map Shift {{ Shift_L }};
                modifier_map Control {{ Control_L }};
                modifier_map Mod1 {{ Alt_L }};
                modifier_map Mod4 {{ Super_L }};
            }};
            }};{}"#,
            '\0'
        )
    }
}
