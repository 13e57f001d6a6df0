//! Windows's virtual-key codes, and the strokes that type a character of a text.

use crate::Key;

// The modifiers are the left-hand keys, except for the right Alt, which many layouts call AltGr.
pub const SHIFT: u16 = 0xA0;
pub const CONTROL: u16 = 0xA2;
pub const ALT: u16 = 0xA4;
pub const RIGHT_ALT: u16 = 0xA5;
const LEFT_WINDOWS: u16 = 0x5B;
const CONTEXT_MENU: u16 = 0x5D;
const ENTER: u16 = 0x0D;
const TAB: u16 = 0x09;
const PAGE_UP: u16 = 0x21;
const DOWN_ARROW: u16 = 0x28;
const INSERT: u16 = 0x2D;
const DELETE: u16 = 0x2E;
const F1: u16 = 0x70;

/// What a keyboard event presses or releases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyCode {
    /// A real key, by its virtual-key code.
    Virtual(u16),
    /// One UTF-16 unit, which is sent as text rather than as a key.
    TextUnit(u16),
}

/// One keyboard event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stroke {
    Down(KeyCode),
    Up(KeyCode),
}

/// Says whether a key's event needs the "extended" flag. Without the flag, an arrow key counts as
/// the keypad's arrow.
pub fn is_extended(virtual_key: u16) -> bool {
    // The first range is the paging keys, Home, End and the arrows. The second is the two Windows
    // keys and the menu key.
    matches!(
        virtual_key,
        PAGE_UP..=DOWN_ARROW | INSERT | DELETE | LEFT_WINDOWS..=CONTEXT_MENU | RIGHT_ALT
    )
}

/// Returns the virtual-key code of a key that is the same on every layout.
pub fn fixed_code(key: Key) -> Option<u16> {
    let code = match key {
        Key::Control => CONTROL,
        Key::Shift => SHIFT,
        Key::Alt => ALT,
        Key::Meta => LEFT_WINDOWS,
        Key::Enter => ENTER,
        Key::Tab => TAB,
        Key::Escape => 0x1B,
        Key::Space => 0x20,
        Key::Backspace => 0x08,
        Key::Delete => DELETE,
        Key::Insert => INSERT,
        Key::Home => 0x24,
        Key::End => 0x23,
        Key::PageUp => PAGE_UP,
        Key::PageDown => 0x22,
        Key::Up => 0x26,
        Key::Down => DOWN_ARROW,
        Key::Left => 0x25,
        Key::Right => 0x27,
        Key::Menu => CONTEXT_MENU,
        Key::Function(number @ 1..=24) => F1 + u16::from(number) - 1,
        Key::Function(_) | Key::Character(_) => return None,
    };
    Some(code)
}

/// Returns a character's one or two UTF-16 units.
pub fn text_units(character: char) -> Vec<KeyCode> {
    let mut buffer = [0; 2];
    let units = character.encode_utf16(&mut buffer);
    units.iter().map(|&unit| KeyCode::TextUnit(unit)).collect()
}

/// Returns the strokes that type one character, whatever the layout.
pub fn strokes_for_text(character: char) -> Vec<Stroke> {
    let codes = match character {
        '\n' => vec![KeyCode::Virtual(ENTER)],
        '\t' => vec![KeyCode::Virtual(TAB)],
        _ => text_units(character),
    };
    codes
        .into_iter()
        .flat_map(|code| [Stroke::Down(code), Stroke::Up(code)])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::Stroke::{Down, Up};
    use super::*;

    #[test]
    fn text_is_sent_as_utf16_and_a_line_end_as_the_enter_key() {
        let high = KeyCode::TextUnit(0xD83D);
        let low = KeyCode::TextUnit(0xDE00);
        let enter = KeyCode::Virtual(0x0D);

        assert_eq!(strokes_for_text('😀'), [Down(high), Up(high), Down(low), Up(low)]);
        assert_eq!(strokes_for_text('\n'), [Down(enter), Up(enter)]);
    }

    #[test]
    fn navigation_keys_are_extended() {
        for key in [Key::PageUp, Key::Down, Key::Insert, Key::Delete, Key::Meta, Key::Menu] {
            assert!(is_extended(fixed_code(key).unwrap()), "{key}");
        }
        for key in [Key::Enter, Key::Control, Key::Alt, Key::Space, Key::Function(24)] {
            assert!(!is_extended(fixed_code(key).unwrap()), "{key}");
        }
    }
}
