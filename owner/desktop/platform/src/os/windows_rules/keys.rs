//! From portable keys to virtual-key codes, and which of those are down.

use crate::{Error, ErrorKind, Key, Result};

const SHIFT: u16 = 0xA0;
const CONTROL: u16 = 0xA2;
const ALT: u16 = 0xA4;
const RIGHT_ALT: u16 = 0xA5;
const META: u16 = 0x5B;
const F1: u16 = 0x70;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Virtual(u16),
    /// One UTF-16 unit, sent as text rather than as a key.
    Unit(u16),
}

/// A key, and whether it goes down.
pub type Stroke = (Code, bool);

/// Without this mark, an arrow or Delete arrives as the numeric keypad's.
pub fn is_extended(virtual_key: u16) -> bool {
    matches!(virtual_key, 0x21..=0x28 | 0x2D | 0x2E | 0x5B..=0x5D | RIGHT_ALT)
}

fn fixed_code(key: Key) -> Option<u16> {
    Some(match key {
        Key::Control => CONTROL,
        Key::Shift => SHIFT,
        Key::Alt => ALT,
        Key::Meta => META,
        Key::Enter => 0x0D,
        Key::Tab => 0x09,
        Key::Escape => 0x1B,
        Key::Space => 0x20,
        Key::Backspace => 0x08,
        Key::Delete => 0x2E,
        Key::Insert => 0x2D,
        Key::Home => 0x24,
        Key::End => 0x23,
        Key::PageUp => 0x21,
        Key::PageDown => 0x22,
        Key::Up => 0x26,
        Key::Down => 0x28,
        Key::Left => 0x25,
        Key::Right => 0x27,
        Key::Menu => 0x5D,
        Key::Function(number @ 1..=24) => F1 + u16::from(number) - 1,
        Key::Function(_) | Key::Character(_) => return None,
    })
}

fn units(character: char) -> Vec<Code> {
    character
        .encode_utf16(&mut [0; 2])
        .iter()
        .map(|&unit| Code::Unit(unit))
        .collect()
}

/// Types one character, whatever the layout.
pub fn typed(character: char) -> Vec<Stroke> {
    let key = match character {
        '\n' => fixed_code(Key::Enter),
        '\t' => fixed_code(Key::Tab),
        _ => None,
    };
    let codes = key.map_or_else(|| units(character), |key| vec![Code::Virtual(key)]);
    codes
        .into_iter()
        .flat_map(|code| [(code, true), (code, false)])
        .collect()
}

/// Reads an answer of `VkKeyScanEx`: the key in the low byte, its shift state in the high one.
fn on_layout(answer: i16) -> Option<Vec<u16>> {
    let [key, state] = answer.to_le_bytes();
    let level: &[u16] = match state & !1 {
        0 => &[],
        6 => &[CONTROL, RIGHT_ALT],
        _ => return None,
    };
    let shift = (state & 1 == 1).then_some(SHIFT);
    Some(
        shift
            .into_iter()
            .chain(level.iter().copied())
            .chain([key.into()])
            .collect(),
    )
}

/// What each key pressed, so that its release undoes just that even if the layout has changed since.
#[derive(Default)]
pub struct Held(Vec<(Key, Vec<Code>)>);

impl Held {
    /// `look_up` is `VkKeyScanEx` on the layout of the window that has the keyboard.
    pub fn press(&mut self, key: Key, look_up: impl Fn(u16) -> i16) -> Result<Vec<Stroke>> {
        let codes = match key {
            Key::Character(character) => self.codes_for(character, look_up),
            key => fixed_code(key).map(|code| vec![Code::Virtual(code)]),
        };
        let mut codes = codes.ok_or_else(|| {
            Error::new(
                ErrorKind::Untypeable,
                format!("the window's keyboard layout has no key for {key}"),
            )
            .with_remedy("Use another shortcut, or type it as text.")
        })?;
        self.0.retain(|(held, _)| *held != key);
        codes.retain(|code| {
            matches!(code, Code::Unit(_)) || !self.0.iter().any(|(_, down)| down.contains(code))
        });
        let strokes = codes.iter().map(|&code| (code, true)).collect();
        self.0.push((key, codes));
        Ok(strokes)
    }

    pub fn release(&mut self, key: Key) -> Vec<Stroke> {
        let codes = self
            .0
            .extract_if(.., |(held, _)| *held == key)
            .flat_map(|(_, codes)| codes.into_iter().rev());
        codes.map(|code| (code, false)).collect()
    }

    fn codes_for(&self, character: char, look_up: impl Fn(u16) -> i16) -> Option<Vec<Code>> {
        let is_shortcut = self
            .0
            .iter()
            .any(|(key, _)| matches!(key, Key::Control | Key::Alt | Key::Meta));
        // Shortcuts go by these codes even where the layout is Cyrillic, or needs Shift for digits.
        if is_shortcut && character.is_ascii_alphanumeric() {
            return Some(vec![Code::Virtual(character.to_ascii_uppercase() as u16)]);
        }
        match u16::try_from(character).ok().map(look_up).and_then(on_layout) {
            Some(keys) => Some(keys.into_iter().map(Code::Virtual).collect()),
            None => self.0.is_empty().then(|| units(character)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Code::{Unit, Virtual};
    use super::*;

    fn french(unit: u16) -> i16 {
        match char::from_u32(unit.into()) {
            Some('1') => 0x0131,
            Some('?') => 0x01BC,
            Some('@') => 0x0630,
            _ => -1,
        }
    }

    fn last_press(keys: &[Key]) -> Result<Vec<Code>> {
        let mut held = Held::default();
        let strokes = keys
            .iter()
            .map(|&key| held.press(key, french))
            .reduce(|_, next| next)
            .unwrap()?;
        Ok(strokes.into_iter().map(|(code, _)| code).collect())
    }

    #[test]
    fn a_character_brings_the_modifiers_that_its_layout_needs() {
        assert_eq!(last_press(&[Key::Character('1')]).unwrap(), [SHIFT, 0x31].map(Virtual));
        assert_eq!(
            last_press(&[Key::Character('@')]).unwrap(),
            [CONTROL, RIGHT_ALT, 0x30].map(Virtual)
        );
        assert_eq!(last_press(&[Key::Shift, Key::Character('?')]).unwrap(), [Virtual(0xBC)]);
    }

    #[test]
    fn letter_and_digit_shortcuts_work_on_any_layout() {
        assert_eq!(last_press(&[Key::Control, Key::Character('1')]).unwrap(), [Virtual(0x31)]);
        assert_eq!(last_press(&[Key::Control, Key::Character('c')]).unwrap(), [Virtual(0x43)]);
    }

    #[test]
    fn a_character_with_no_key_is_text_alone_and_an_error_in_a_chord() {
        assert_eq!(last_press(&[Key::Character('中')]).unwrap(), [Unit(0x4E2D)]);
        assert_eq!(
            last_press(&[Key::Alt, Key::Character('中')]).unwrap_err().kind,
            ErrorKind::Untypeable
        );
    }

    #[test]
    fn text_is_sent_as_utf16_and_line_ends_as_return() {
        let (high, low) = (Unit(0xD83D), Unit(0xDE00));
        assert_eq!(typed('😀'), [(high, true), (high, false), (low, true), (low, false)]);
        assert_eq!(typed('\n'), [(Virtual(0x0D), true), (Virtual(0x0D), false)]);
    }

    #[test]
    fn navigation_keys_are_extended() {
        let is = |key| is_extended(fixed_code(key).unwrap());
        assert!(
            [Key::PageUp, Key::Down, Key::Insert, Key::Delete, Key::Meta, Key::Menu]
                .into_iter()
                .all(is)
        );
        assert!(
            ![Key::Enter, Key::Control, Key::Alt, Key::Space, Key::Function(24)]
                .into_iter()
                .any(is)
        );
    }

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn whatever_goes_down_comes_up_in_reverse(
            modifiers in prop::sample::subsequence(vec![Key::Control, Key::Shift, Key::Alt], 0..=3),
            character: char,
            answer: i16,
        ) {
            let keys = [modifiers, vec![Key::Character(character)]].concat();
            let mut held = Held::default();
            let down: Vec<_> = keys.iter().flat_map(|&key| held.press(key, |_| answer & 0x7FF).unwrap_or_default()).collect();
            let up: Vec<_> = keys.iter().rev().flat_map(|&key| held.release(key)).collect();
            prop_assert_eq!(up, down.iter().rev().map(|&(code, _)| (code, false)).collect::<Vec<_>>());
            prop_assert!(held.0.is_empty());
        }
    }
}
