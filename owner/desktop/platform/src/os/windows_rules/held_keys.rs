//! The keys that this program has down, and the strokes that press and release them.
//!
//! A [`Stroke`] is one key going down or up. `VkKeyScanEx` is Windows's function that says which
//! key and modifiers type a character on a layout.

use super::key_codes::{CONTROL, KeyCode, RIGHT_ALT, SHIFT, Stroke, fixed_code, text_units};
use crate::{Error, ErrorKind, Key, Result};

// These are the bits by which `VkKeyScanEx` says which modifiers a character needs.
const NEEDS_SHIFT: u8 = 1;
const NEEDS_CONTROL: u8 = 2;
const NEEDS_ALT: u8 = 4;
const NEEDS_CONTROL_AND_ALT: u8 = NEEDS_CONTROL | NEEDS_ALT;

struct HeldKey {
    key: Key,
    /// The codes that were pressed for this key. Exactly these are released, even if the layout has
    /// changed since.
    codes: Vec<KeyCode>,
}

#[derive(Default)]
pub struct HeldKeys {
    keys: Vec<HeldKey>,
}

impl HeldKeys {
    /// Records a press, and returns the strokes to send.
    ///
    /// `key_scan` is `VkKeyScanEx` on the layout of the window that has the keyboard.
    pub fn press(&mut self, key: Key, key_scan: impl Fn(u16) -> i16) -> Result<Vec<Stroke>> {
        let codes = match key {
            Key::Character(character) => self.codes_for(character, key_scan),
            _ => fixed_code(key).map(|code| vec![KeyCode::Virtual(code)]),
        };
        let mut codes = codes.ok_or_else(|| not_on_layout(key))?;

        self.keys.retain(|held| held.key != key);
        // A modifier that is already down is not pressed again, and so not released with this key.
        codes.retain(|&code| !self.is_real_key_down(code));
        let strokes = codes.iter().copied().map(Stroke::Down).collect();
        self.keys.push(HeldKey { key, codes });
        Ok(strokes)
    }

    /// Records a release, and returns the strokes to send. There are none if the key was not down.
    pub fn release(&mut self, key: Key) -> Vec<Stroke> {
        let Some(index) = self.keys.iter().position(|held| held.key == key) else {
            return Vec::new();
        };
        let released = self.keys.remove(index);
        released.codes.into_iter().rev().map(Stroke::Up).collect()
    }

    /// Returns whether `code` is a key, and not a unit of text, and is down already.
    fn is_real_key_down(&self, code: KeyCode) -> bool {
        matches!(code, KeyCode::Virtual(_))
            && self.keys.iter().any(|held| held.codes.contains(&code))
    }

    fn codes_for(&self, character: char, key_scan: impl Fn(u16) -> i16) -> Option<Vec<KeyCode>> {
        let is_shortcut = self
            .keys
            .iter()
            .any(|held| matches!(held.key, Key::Control | Key::Alt | Key::Meta));
        // A letter's or digit's virtual-key code is its ASCII capital. Shortcuts go by that code
        // even where the layout is Cyrillic, or needs Shift for digits.
        if is_shortcut && character.is_ascii_alphanumeric() {
            return Some(vec![KeyCode::Virtual(character.to_ascii_uppercase() as u16)]);
        }

        if let Ok(unit) = u16::try_from(character)
            && let Some(codes) = parse_key_scan(key_scan(unit))
        {
            return Some(codes);
        }
        // A character that has no key can be sent as text. Modifiers do not apply to text, so that
        // is done only while no key is down.
        if self.keys.is_empty() {
            Some(text_units(character))
        } else {
            None
        }
    }
}

/// Turns an answer of `VkKeyScanEx` into the modifiers to press, followed by the key itself.
fn parse_key_scan(answer: i16) -> Option<Vec<KeyCode>> {
    // The answer for a character with no key is -1. That sets unknown modifier bits, so the `match`
    // below returns `None`.
    let [key, modifiers] = answer.to_le_bytes();
    let mut keys = Vec::new();
    if modifiers & NEEDS_SHIFT != 0 {
        keys.push(SHIFT);
    }
    match modifiers & !NEEDS_SHIFT {
        0 => {}
        // Windows reports AltGr as Control and Alt.
        NEEDS_CONTROL_AND_ALT => keys.extend([CONTROL, RIGHT_ALT]),
        _ => return None,
    }
    keys.push(key.into());
    Some(keys.into_iter().map(KeyCode::Virtual).collect())
}

fn not_on_layout(key: Key) -> Error {
    Error::new(ErrorKind::Untypeable, format!("the window's keyboard layout has no key for {key}"))
        .with_remedy("Use another shortcut, or type it as text.")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;

    /// This keeps the key and the bits of Shift, Control and Alt in an answer of `VkKeyScanEx`.
    const ORDINARY_ANSWER_BITS: i16 = 0x7FF;

    /// Answers as `VkKeyScanEx` does on a French layout.
    ///
    /// The high byte is the modifiers (1 for Shift, 6 for AltGr), and the low byte is the key.
    fn french(unit: u16) -> i16 {
        match char::from_u32(unit.into()) {
            Some('1') => 0x0131,
            Some('?') => 0x01BC,
            Some('@') => 0x0630,
            _ => -1,
        }
    }

    /// Presses the modifiers and then the character, and returns the character's strokes.
    fn press(modifiers: &[Key], character: char) -> Result<Vec<Stroke>> {
        let mut held = HeldKeys::default();
        for &modifier in modifiers {
            held.press(modifier, french).unwrap();
        }
        held.press(Key::Character(character), french)
    }

    fn down(virtual_key: u16) -> Stroke {
        Stroke::Down(KeyCode::Virtual(virtual_key))
    }

    fn opposite(stroke: Stroke) -> Stroke {
        match stroke {
            Stroke::Down(code) => Stroke::Up(code),
            Stroke::Up(code) => Stroke::Down(code),
        }
    }

    #[test]
    fn a_character_brings_the_modifiers_that_its_layout_needs() {
        // The codes are the low bytes of `french`'s answers.
        assert_eq!(press(&[], '1').unwrap(), [down(SHIFT), down(0x31)]);
        assert_eq!(press(&[], '@').unwrap(), [down(CONTROL), down(RIGHT_ALT), down(0x30)]);
        // Shift is down already, so it is not pressed again.
        assert_eq!(press(&[Key::Shift], '?').unwrap(), [down(0xBC)]);
    }

    #[test]
    fn letter_and_digit_shortcuts_work_on_any_layout() {
        // The codes are those of `1` and `C` in ASCII.
        assert_eq!(press(&[Key::Control], '1').unwrap(), [down(0x31)]);
        assert_eq!(press(&[Key::Control], 'c').unwrap(), [down(0x43)]);
    }

    #[test]
    fn a_character_with_no_key_is_text_alone_and_an_error_in_a_chord() {
        assert_eq!(press(&[], '中').unwrap(), [Stroke::Down(KeyCode::TextUnit(0x4E2D))]);
        assert_eq!(press(&[Key::Alt], '中').unwrap_err().kind, ErrorKind::Untypeable);
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn whatever_goes_down_comes_up_in_reverse(
            mut keys in prop::sample::subsequence(vec![Key::Control, Key::Shift, Key::Alt], 0..=3),
            character: char,
            answer: i16,
        ) {
            keys.push(Key::Character(character));
            let key_scan = |_unit| answer & ORDINARY_ANSWER_BITS;
            let mut held = HeldKeys::default();

            let mut presses = Vec::new();
            for &key in &keys {
                // A character that the layout lacks presses nothing.
                presses.extend(held.press(key, key_scan).unwrap_or_default());
            }
            let mut releases = Vec::new();
            for &key in keys.iter().rev() {
                releases.extend(held.release(key));
            }

            prop_assert!(releases.iter().all(|stroke| matches!(stroke, Stroke::Up(_))));
            let undone_presses: Vec<_> = presses.into_iter().rev().map(opposite).collect();
            prop_assert_eq!(releases, undone_presses);
            prop_assert!(held.keys.is_empty());
        }
    }
}
