//! Which key types which character, on the owner's keyboard layout.
//!
//! A [`Stroke`] is a key's code, which names its place on the keyboard, with the modifier flags of
//! its event.

use std::ops::RangeInclusive;

use super::key_codes::{COMMAND, NO_FLAGS, OPTION, RETURN, SHIFT, Stroke, TAB};

// These are the modifier bits that `UCKeyTranslate` takes, which differ from an event's flags.
pub const WITH_NOTHING: u32 = 0;
pub const WITH_COMMAND: u32 = 1;
pub const WITH_SHIFT: u32 = 2;
pub const WITH_OPTION: u32 = 8;

/// The combinations of modifiers that are tried, plainest first. Each is given twice: as the bits
/// for `UCKeyTranslate`, and as an event's flags.
const MODIFIER_COMBINATIONS: [(u32, u64); 5] = [
    (WITH_NOTHING, NO_FLAGS),
    (WITH_SHIFT, SHIFT),
    (WITH_OPTION, OPTION),
    (WITH_SHIFT | WITH_OPTION, SHIFT | OPTION),
    (WITH_COMMAND, COMMAND),
];
/// The codes of the main block's keys. The keypad is left out, because applications treat its keys
/// differently from the main block's.
const MAIN_BLOCK_KEYS: RangeInclusive<u16> = 0..=50;
const JAPANESE_EXTRA_KEYS: [u16; 2] = [93, 94];
/// The stroke for a character that no key types. Its event carries the character itself.
const STAND_IN_KEY: Stroke = Stroke::new(0, NO_FLAGS);

/// The layouts in which a shortcut's character is looked up, in this order.
#[derive(Default)]
pub struct Layouts {
    pub current: Layout,
    /// The layout with Latin letters that was last in use.
    pub latin: Layout,
}

impl Layouts {
    /// Finds the stroke for a shortcut's character, given the flags of the modifiers that are down.
    pub fn stroke_for_shortcut(&self, character: char, held_flags: u64) -> Option<Stroke> {
        self.current
            .stroke_for_shortcut(character, held_flags)
            .or_else(|| self.latin.stroke_for_shortcut(character, held_flags))
    }
}

/// How to type one character of a text.
#[derive(Debug, PartialEq, Eq)]
pub struct TextStroke {
    pub stroke: Stroke,
    /// Whether the event must state the character too. Only Return and Tab go as bare keys.
    pub carries_character: bool,
}

/// Each character that the layout can type, with its strokes, plainest first.
#[derive(Default)]
pub struct Layout {
    entries: Vec<(char, Stroke)>,
}

impl Layout {
    /// Reads a layout. `translate` gives the character of a key code under some modifier bits.
    pub fn read(translate: impl Fn(u16, u32) -> Option<char>) -> Self {
        let mut entries = Vec::new();
        for (modifier_bits, flags) in MODIFIER_COMBINATIONS {
            for code in MAIN_BLOCK_KEYS.chain(JAPANESE_EXTRA_KEYS) {
                if let Some(character) = translate(code, modifier_bits) {
                    entries.push((character, Stroke { code, flags }));
                }
            }
        }
        Self { entries }
    }

    pub fn stroke_for_text(&self, character: char) -> TextStroke {
        match character {
            '\n' => TextStroke { stroke: RETURN, carries_character: false },
            '\t' => TextStroke { stroke: TAB, carries_character: false },
            _ => {
                // Text is never typed with Option, which a terminal may take for Meta.
                let stroke = self.find(character, |flags| flags == NO_FLAGS || flags == SHIFT);
                TextStroke { stroke: stroke.unwrap_or(STAND_IN_KEY), carries_character: true }
            }
        }
    }

    fn stroke_for_shortcut(&self, character: char, held_flags: u64) -> Option<Stroke> {
        // Some layouts move their letters while Command is down.
        let is_command_down = held_flags & COMMAND != 0;
        if is_command_down && let Some(moved) = self.find(character, |flags| flags == COMMAND) {
            return Some(moved);
        }
        // Otherwise the character's usual key serves, with Shift or Option if it needs them.
        self.find(character, |flags| flags != COMMAND)
    }

    fn find(&self, wanted: char, accepts_flags: impl Fn(u64) -> bool) -> Option<Stroke> {
        for &(character, stroke) in &self.entries {
            if character == wanted && accepts_flags(stroke.flags) {
                return Some(stroke);
            }
        }
        None
    }
}

#[cfg(test)]
impl Layout {
    /// Makes a few keys of the French layout.
    pub fn french() -> Self {
        Self::read(|code, modifier_bits| match (code, modifier_bits) {
            (12, WITH_NOTHING | WITH_COMMAND) => Some('a'),
            (12, WITH_SHIFT) => Some('A'),
            (18, WITH_NOTHING) => Some('&'),
            (18, WITH_SHIFT) => Some('1'),
            (23, WITH_OPTION) => Some('{'),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_carries_its_characters_except_for_return_and_tab() {
        let layout = Layout::french();
        let carrying = |stroke| TextStroke { stroke, carries_character: true };

        assert_eq!(layout.stroke_for_text('A'), carrying(Stroke::new(12, SHIFT)));
        // This character needs Option, which text never uses, so it goes on the stand-in key 0.
        assert_eq!(layout.stroke_for_text('{'), carrying(Stroke::new(0, NO_FLAGS)));
        assert_eq!(
            layout.stroke_for_text('\n'),
            TextStroke { stroke: RETURN, carries_character: false }
        );
    }
}
