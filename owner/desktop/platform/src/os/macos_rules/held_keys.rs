//! The keys that this program has down, whose modifier flags every event has to carry.
//!
//! A [`Stroke`] is a key's code with the modifier flags of its event. The code names a place on the
//! keyboard, so a character's code depends on the layout.

use super::key_codes::{NO_FLAGS, Stroke, fixed_stroke};
use super::layout::Layouts;
use crate::{Error, ErrorKind, Key, Result};

struct HeldKey {
    key: Key,
    stroke: Stroke,
}

#[derive(Default)]
pub struct HeldKeys {
    keys: Vec<HeldKey>,
}

impl HeldKeys {
    /// Returns the flags of all the modifiers that are down.
    pub fn modifier_flags(&self) -> u64 {
        self.keys
            .iter()
            .filter(|held| held.key.is_modifier())
            .fold(NO_FLAGS, |flags, held| flags | held.stroke.flags)
    }

    /// Records a press, and returns the event to post. Only a character needs `read_layouts`.
    pub fn press(
        &mut self,
        key: Key,
        read_layouts: impl FnOnce() -> Result<Layouts>,
    ) -> Result<Stroke> {
        let stroke = match key {
            Key::Character(character) => read_layouts()?
                .stroke_for_shortcut(character, self.modifier_flags())
                .ok_or_else(|| not_on_layout(character))?,
            _ => fixed_stroke(key).ok_or_else(|| not_on_macos(key))?,
        };

        self.keys.retain(|held| held.key != key);
        self.keys.push(HeldKey { key, stroke });
        Ok(Stroke::new(stroke.code, stroke.flags | self.modifier_flags()))
    }

    /// Records a release, and returns the event to post if the key was down.
    ///
    /// The event is for the very key that was pressed, even if the layout has changed since.
    pub fn release(&mut self, key: Key) -> Option<Stroke> {
        let index = self.keys.iter().position(|held| held.key == key)?;
        let released = self.keys.remove(index);
        // The key's own flags are left out, because the last event's flags stay in force. If an
        // arrow's Fn flag stayed on, the next letter would be a system shortcut.
        Some(Stroke::new(released.stroke.code, self.modifier_flags()))
    }
}

fn not_on_layout(character: char) -> Error {
    Error::new(ErrorKind::Untypeable, format!("the keyboard layout has no key for {character:?}"))
        .with_remedy("Type it as text instead.")
}

fn not_on_macos(key: Key) -> Error {
    Error::new(ErrorKind::Untypeable, format!("macOS has no {key} key"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;
    use crate::os::macos_rules::key_codes::{COMMAND, FUNCTION, KEYPAD, SHIFT};
    use crate::os::macos_rules::layout::{Layout, WITH_COMMAND, WITH_NOTHING};

    const FRENCH_A_KEY: u16 = 12;
    const FRENCH_1_KEY: u16 = 18;
    const DVORAK_C_KEY: u16 = 34;
    const AMERICAN_C_KEY: u16 = 8;
    const RUSSIAN_EF_KEY: u16 = 0;
    const LEFT_ARROW_KEY: u16 = 123;

    fn french() -> Result<Layouts> {
        Ok(Layouts { current: Layout::french(), latin: Layout::french() })
    }

    /// Dvorak's letters, which go back to their American places while Command is down.
    fn dvorak() -> Result<Layouts> {
        let current = Layout::read(|code, modifier_bits| match (code, modifier_bits) {
            (DVORAK_C_KEY, WITH_NOTHING) | (AMERICAN_C_KEY, WITH_COMMAND) => Some('c'),
            _ => None,
        });
        Ok(Layouts { current, latin: Layout::default() })
    }

    fn russian() -> Result<Layouts> {
        let current = Layout::read(|code, modifier_bits| match (code, modifier_bits) {
            (RUSSIAN_EF_KEY, WITH_NOTHING) => Some('ф'),
            _ => None,
        });
        Ok(Layouts { current, latin: Layout::french() })
    }

    /// Presses a modifier and then a character, and returns the character's event.
    fn shortcut(
        modifier: Key,
        character: char,
        layouts: fn() -> Result<Layouts>,
    ) -> Result<Stroke> {
        let mut held = HeldKeys::default();
        held.press(modifier, layouts).unwrap();
        held.press(Key::Character(character), layouts)
    }

    fn any_key() -> impl Strategy<Value = Key> {
        let keys = vec![Key::Meta, Key::Shift, Key::Alt, Key::Left, Key::Character('1')];
        prop_oneof![prop::sample::select(keys), (0..26u8).prop_map(Key::Function)]
    }

    #[test]
    fn a_shortcut_follows_the_layout_and_adds_the_modifiers_that_its_character_needs() {
        assert_eq!(shortcut(Key::Meta, 'a', french), Ok(Stroke::new(FRENCH_A_KEY, COMMAND)));
        assert_eq!(
            shortcut(Key::Meta, '1', french),
            Ok(Stroke::new(FRENCH_1_KEY, COMMAND | SHIFT))
        );
        assert_eq!(shortcut(Key::Meta, '中', french).unwrap_err().kind, ErrorKind::Untypeable);
    }

    #[test]
    fn command_may_move_the_letters() {
        assert_eq!(shortcut(Key::Meta, 'c', dvorak).unwrap().code, AMERICAN_C_KEY);
        assert_eq!(shortcut(Key::Control, 'c', dvorak).unwrap().code, DVORAK_C_KEY);
    }

    #[test]
    fn a_layout_without_latin_letters_falls_back() {
        assert_eq!(shortcut(Key::Control, 'a', russian).unwrap().code, FRENCH_A_KEY);
    }

    #[test]
    fn an_arrow_goes_down_with_fn_and_comes_up_without() {
        let mut held = HeldKeys::default();

        assert_eq!(
            held.press(Key::Left, french),
            Ok(Stroke::new(LEFT_ARROW_KEY, FUNCTION | KEYPAD))
        );
        assert_eq!(held.release(Key::Left), Some(Stroke::new(LEFT_ARROW_KEY, NO_FLAGS)));
    }

    #[test]
    fn insert_is_refused() {
        let error = HeldKeys::default().press(Key::Insert, french).unwrap_err();

        assert_eq!(error.kind, ErrorKind::Untypeable);
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn releasing_everything_leaves_no_modifier(keys in prop::collection::vec(any_key(), 1..8)) {
            let mut held = HeldKeys::default();
            for &key in &keys {
                // macOS has only F1 to F20.
                let is_missing = matches!(key, Key::Function(0 | 21..));
                prop_assert_eq!(held.press(key, french).is_err(), is_missing);
            }

            let mut last_flags = NO_FLAGS;
            for &key in keys.iter().rev() {
                if let Some(stroke) = held.release(key) {
                    last_flags = stroke.flags;
                }
            }

            prop_assert_eq!(last_flags, NO_FLAGS);
            prop_assert!(held.keys.is_empty());
        }
    }
}
